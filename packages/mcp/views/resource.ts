import { readFile } from 'node:fs/promises';
import type { CallerContext } from '../dispatch/caller-context.ts';
import { checkUsable, type Denial } from '../gate/permissions.ts';
import type { Tool } from '../registry/tool.ts';
import type { McpResourceReadResult } from '../types/index.ts';

export const VIEW_TYPE = 'text/html;profile=mcp-app';

/** The script must come before the author's own, and after the tags that open a document. */
const OPENING = /^(\s|<!--[^]*?-->|<(!doctype|html|head|meta charset)\b[^>]*>)*/i;

/** A caller may read a view if they may use its tool, or any action of it. */
export async function checkView(callerCtx: CallerContext, { operations, info }: Tool): Promise<Denial | undefined> {
  const granted = operations.find((operation) => !callerCtx.denial(operation));
  return checkUsable(callerCtx, granted ?? operations[0]!, info);
}

export async function listViews(callerCtx: CallerContext): Promise<object[]> {
  const entries = [];
  for (const tool of callerCtx.endpoint.catalog.views.values()) {
    const { name, info, view } = tool;
    const description = `Shows the result of ${name}, in a client that has MCP Apps.`;
    const entry = { name, uri: view!.uri, title: info.title, description, mimeType: VIEW_TYPE };
    if (!(await checkView(callerCtx, tool))) entries.push({ ...entry, _meta: { ui: view!.policy } });
  }
  return entries;
}

/** The file is read each time, so that an author sees an edit without a restart. */
export async function readView({ name, view }: Tool): Promise<McpResourceReadResult> {
  const { uri, source, policy } = view!;
  const client = await readFile(new URL('client.html', import.meta.url), 'utf8');
  const html = 'file' in source! ? await readFile(source.file, 'utf8') : source!.html;
  const text = html.trimStart().replace(OPENING, (opening) => {
    const doctype = /<!doctype/i.test(opening) ? '' : '<!doctype html>';
    return doctype + opening + client.replace('data-tool=""', `data-tool="${name}"`);
  });
  return { contents: [{ uri, mimeType: VIEW_TYPE, text, _meta: { ui: policy } }] };
}
