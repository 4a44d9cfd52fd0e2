import { errors } from '../../utils/index.ts';
import type { CallerContext } from '../dispatch/caller-context.ts';
import { readResource } from '../dispatch/prompts-and-resources.ts';
import { callToolInProcess, type CallOptions } from '../dispatch/tool-call.ts';
import { entriesOf, usableTools } from '../dispatch/tool-list.ts';
import { RpcError } from '../failures.ts';
import { runGate } from '../gate/gate.ts';
import { quoted } from '../schemas/issues.ts';
import type { McpOpenView, McpResourceReadResult, McpViewHost, McpViewQuestion } from '../types/index.ts';
import { mayViewCall, VIEW_KEY } from './calls.ts';
import { uiOf, viewCspSchema } from './definition.ts';
import { checkView, VIEW_TYPE } from './resource.ts';

const noView = (name: string): Error => new errors.NotFoundError(`You have no tool ${quoted(name)} with a view.`);

async function open(callerCtx: CallerContext, name: string, options: CallOptions): Promise<McpOpenView> {
  const usable = (await usableTools(callerCtx)).filter(({ tool }) => tool.name === name && tool.view);
  const [entry] = await entriesOf(callerCtx, usable);
  if (!entry) throw noView(name);
  const { uri, page } = entry.view.tool.view!;
  const { contents } = (await readResource(callerCtx, uri, options).catch((error: unknown) => {
    throw error instanceof RpcError ? new errors.ApplicationError(error.message) : error;
  })) as McpResourceReadResult;
  const content = contents.find(({ mimeType }) => mimeType === VIEW_TYPE);
  if (!content) throw new errors.ApplicationError(`${uri} must have the type ${VIEW_TYPE}.`);
  const { data: csp } = viewCspSchema.safeParse(uiOf(content._meta).csp ?? {});
  if (!csp) throw new errors.ApplicationError(`The "csp" of ${uri} must list origins, such as "https://example.com".`);
  const html = 'text' in content ? content.text : Buffer.from(content.blob, 'base64').toString();
  return { tool: entry.listed, html, csp, page };
}

/** Nobody is asked about a call that the gate would refuse anyway. */
async function questionFor(
  callerCtx: CallerContext,
  tool: string,
  args: unknown,
): Promise<McpViewQuestion | undefined> {
  const { operation } = await runGate(callerCtx, tool, args).catch(() => ({ operation: undefined }));
  if (!operation) return undefined;
  const { kind, liveWrite, description } = operation;
  if (kind === 'read' && !callerCtx.endpoint.catalog.asksConfirmation([operation])) return undefined;
  return { tool, description, isLive: kind === 'publish' || liveWrite };
}

export function viewHost(connect: () => Promise<CallerContext>, options: CallOptions): McpViewHost {
  return {
    async pages() {
      const usable = await usableTools(await connect());
      return usable.flatMap(({ tool: { name, view } }) => (view?.page ? { name, label: view.page.label } : []));
    },
    open: async (name) => open(await connect(), name, options),
    async callTool(name, { tool, args, isConfirmed }) {
      const callerCtx = await connect();
      const { catalog } = callerCtx.endpoint;
      const own = catalog.tools.get(name);
      if (!own?.view || (await checkView(callerCtx, own))) throw noView(name);
      const question = !isConfirmed && mayViewCall(catalog, name, tool) && (await questionFor(callerCtx, tool, args));
      if (question) return { question };
      const fromView = { meta: { [VIEW_KEY]: name }, readsOnly: !isConfirmed, isConfirmed, ...options };
      return { result: await callToolInProcess(callerCtx, tool, args, fromView) };
    },
  };
}
