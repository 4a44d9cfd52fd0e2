// A view is registered with its tool. See https://github.com/modelcontextprotocol/ext-apps for the extension.
import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { isRecord, suggest } from '../../utils/index.ts';
import { STATUS_TOOL } from '../background/tool-jobs.ts';
import { ensure } from '../registry/capability.ts';
import type { Tool } from '../registry/tool.ts';
import type { McpEffects, McpToolFields, McpView } from '../types/index.ts';

export interface View {
  readonly uri: string;
  /** This is undefined where the tool's own `_meta` names a resource that its author has registered. */
  readonly source: { file: string } | { html: string } | undefined;
  readonly tools: readonly string[];
  /** A host reads this as the resource's `_meta.ui`. */
  readonly policy: Pick<McpView, 'csp' | 'permissions' | 'domain' | 'prefersBorder'>;
  readonly page: McpView['page'];
}

// An origin goes into a header, so it can hold no space, quote or semicolon.
const origin = z
  .string()
  .regex(
    /^(https?|wss?):\/\/(\*\.)?[a-z\d-]+(\.[a-z\d-]+)*(:\d{1,5})?(\/[\w./~%@-]*)?$/i,
    'Use an origin, such as "https://cdn.example.com" or "https://*.example.com"',
  );
const origins = z.array(origin).max(50).optional();

export const viewCspSchema = z.strictObject({
  connectDomains: origins,
  resourceDomains: origins,
  frameDomains: origins,
  baseUriDomains: origins,
});

const viewSchema = z.strictObject({
  file: z
    .preprocess(
      (file) => (String(file).startsWith('file:') ? fileURLToPath(String(file)) : file),
      z.string().refine(isAbsolute, "Use an absolute path, or new URL('./view.html', import.meta.url)").optional(),
    )
    .optional(),
  html: z.string().min(1).optional(),
  tools: z.array(z.string()).default([]),
  csp: viewCspSchema.default({}),
  permissions: z
    .partialRecord(z.enum(['camera', 'microphone', 'geolocation', 'clipboardWrite']), z.object({}))
    .optional(),
  domain: z.string().optional(),
  prefersBorder: z.boolean().default(true),
  page: z
    .strictObject({ label: z.string().trim().min(1).max(40), arguments: z.record(z.string(), z.unknown()).optional() })
    .optional(),
});

export const uiOf = (meta: Record<string, unknown> | undefined): Record<string, unknown> =>
  isRecord(meta?.ui) ? meta.ui : {};

/** Says whether a tool's own `_meta` keeps it from the model, or from views. */
export function isHiddenFrom(reader: 'model' | 'app', meta: Record<string, unknown> | undefined): boolean {
  const { visibility } = uiOf(meta);
  return Array.isArray(visibility) && !visibility.includes(reader);
}

export function toView(tool: McpToolFields & McpEffects, owner: string): View | undefined {
  const { name, view, _meta, kind } = tool;
  const ownUri = uiOf(_meta).resourceUri ?? _meta?.['ui/resourceUri'];
  if (view === undefined && ownUri === undefined) return undefined;
  const uri = ownUri ?? `ui://${encodeURIComponent(owner)}/${name}`;
  ensure(
    typeof uri === 'string' && uri.startsWith('ui://') && URL.canParse(uri),
    '"_meta.ui.resourceUri" must be a URI that starts with "ui://".',
  );
  const { data, error } = viewSchema.safeParse(view ?? {});
  if (error) throw new Error(`Its "view" is not valid. ${z.prettifyError(error)}`);
  const { file, html, tools, page, ...policy } = data;
  ensure(
    !page || kind === 'read' || 'actions' in tool,
    'Opening a "view.page" calls its tool, which must be a "read".',
  );
  ensure(!(file && html), 'Its "view" takes "file" or "html", and not both.');
  ensure(
    file ?? html ?? ownUri,
    'Its "view" needs "file" or "html". A file tool finds the .html file of its own name.',
  );
  ensure(!file || statSync(file, { throwIfNoEntry: false })?.isFile(), `Its view ${file} does not exist.`);
  return { uri, source: file ? { file } : html ? { html } : undefined, tools, policy, page };
}

/** Gives the tools that each view may call, by the name of its own tool. Tools that share a view may call each other. */
export function declaredTools(tools: ReadonlyMap<string, Tool>): Map<string, Set<string>> {
  const declared = new Map<string, Set<string>>();
  const withView = [...tools.values()].filter(({ view }) => view);
  for (const { name, info, view } of withView) {
    const about = `The view of the MCP tool "${name}" of "${info.owner}" declares`;
    for (const other of view!.tools) {
      const tool = tools.get(other);
      ensure(tool, `${about} "${other}", which is not a tool. ${suggest(other, [...tools.keys()])}`);
      ensure(
        !tool.isGateway || other === STATUS_TOOL,
        `${about} "${other}", which reaches any tool. Name each tool instead.`,
      );
      ensure(!isHiddenFrom('app', tool._meta), `${about} "${other}", whose visibility leaves out "app".`);
    }
    const sharing = withView.filter((tool) => tool.view!.uri === view!.uri && !isHiddenFrom('app', tool._meta));
    declared.set(name, new Set([...sharing.map((tool) => tool.name), ...view!.tools]));
  }
  return declared;
}
