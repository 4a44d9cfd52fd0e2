// These rules say what a view may call. The server applies them to each call that names its view, and tells other hosts.
import type { CallOptions } from '../dispatch/tool-call.ts';
import { CallError } from '../failures.ts';
import type { Catalog } from '../registry/catalog.ts';
import type { Tool } from '../registry/tool.ts';
import { quoted } from '../schemas/issues.ts';
import { uiOf } from './definition.ts';

/** A call from a view has the name of the view's tool under this key of its `_meta`. */
export const VIEW_KEY = 'mortise/view';

export const isFromView = ({ meta }: CallOptions): boolean => meta?.[VIEW_KEY] !== undefined;

export const mayViewCall = ({ viewTools }: Catalog, view: string, tool: string): boolean =>
  viewTools.get(view)?.has(tool) === true;

/** What a declared tool calls in turn is up to its own code. */
export function assertDeclared(catalog: Catalog, { meta, depth }: CallOptions, tool: string): void {
  const view = String(meta?.[VIEW_KEY]);
  if (depth || mayViewCall(catalog, view, tool)) return;
  const message = `The view of ${quoted(view)} may not call ${quoted(tool)}. Its author must add it to "view.tools".`;
  throw new CallError(message, 'forbidden', 'permission');
}

/**
 * Gives the `_meta` that clients see. A host lets a view call any tool unless its visibility says otherwise, so a tool
 * is kept from views if none declares it, or if a view could answer the request to confirm it.
 */
export function listedMeta(
  catalog: Catalog,
  { name, view, operations, _meta }: Tool,
): Record<string, unknown> | undefined {
  const ui = { ...uiOf(_meta), ...(view && { resourceUri: view.uri }) } as Record<string, unknown>;
  const isDeclared = [...catalog.viewTools.values()].some((tools) => tools.has(name));
  if (catalog.asksConfirmation(operations))
    ui.visibility = Array.isArray(ui.visibility) ? ui.visibility.filter((reader) => reader !== 'app') : ['model'];
  else if (!isDeclared) ui.visibility ??= ['model'];
  return Object.keys(ui).length > 0 ? { ..._meta, ui } : _meta;
}
