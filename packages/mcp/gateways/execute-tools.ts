import { z } from 'zod';
import { errors } from '../../utils/index.ts';
import { mcpBuilders } from '../builders.ts';
import { callOf, nestedOptions } from '../dispatch/call-context.ts';
import { callToolInProcess, type Call } from '../dispatch/tool-call.ts';
import { GATEWAYS } from '../dispatch/tool-partition.ts';
import { toFailure } from '../failures.ts';
import { InputRequired, jsonResult, reply, Reply, textOf } from '../results.ts';
import type { McpCallContext, McpCallResult, McpContentBlock } from '../types/index.ts';
import { CALLING_TOOL, REPLY_BYTES } from './shared.ts';

const MAX_BATCH = 50;

const name = z.string().describe("The tool's name");
const args = z.record(z.string(), z.unknown()).optional().describe('Its arguments');
const oneCall = z.strictObject({ name, arguments: args });
const input = z.strictObject({
  name: name.optional(),
  arguments: args,
  calls: z.array(oneCall).min(1).max(MAX_BATCH).optional().describe('Or several calls, run in order until one fails'),
});

type Request = z.output<typeof oneCall>;

/** The caller gets what a direct call would give, questions for the user and progress included. */
async function executeOne(call: Call, request: Request): Promise<unknown> {
  const options = { ...call.options, ...(await nestedOptions(call)) };
  const result = await callToolInProcess<InputRequired>(call.callerCtx, request.name, request.arguments, options);
  return result instanceof InputRequired || result instanceof Reply ? result : Object.assign(new Reply(''), result);
}

async function attempt(call: Call, request: Request, isFirst: boolean): Promise<McpCallResult> {
  const { callerCtx } = call;
  try {
    if (!isFirst) await callerCtx.request.countCall?.();
    return await callToolInProcess(callerCtx, request.name, request.arguments, await nestedOptions(call));
  } catch (error) {
    return reply(toFailure(error, callerCtx.endpoint.host.log, 'The call').message, { isError: true });
  }
}

async function executeBatch(call: Call, requests: readonly Request[]): Promise<unknown> {
  const results: object[] = [];
  const attachments: McpContentBlock[] = [];
  let [bytes, hasFailed] = [0, false];
  for (const request of requests) {
    const result = await attempt(call, request, results.length === 0);
    hasFailed = result.isError === true;
    const entry = { name: request.name, [hasFailed ? 'error' : 'result']: result.structuredContent ?? textOf(result) };
    bytes += JSON.stringify(entry).length;
    if (bytes > REPLY_BYTES && results.length > 0 && !hasFailed) {
      // A read can be sent again, but the caller must learn that a write was made.
      if (call.callerCtx.endpoint.catalog.tools.get(request.name)?.info.kind !== 'read')
        results.push({ name: request.name, note: 'It ran, and its result is left out to keep this reply small.' });
      break;
    }
    results.push(entry);
    attachments.push(...result.content.filter(({ type }) => type !== 'text'));
    if (hasFailed || bytes > REPLY_BYTES) break;
  }
  const left = requests.length - results.length;
  const why = hasFailed ? 'because one failed' : 'because the results are large. Send them again';
  const value = { results, ...(left > 0 && { notRun: `The last ${left} of the calls did not run, ${why}.` }) };
  const whole = hasFailed ? reply(JSON.stringify(value), { isError: true }) : jsonResult(value);
  whole.content.push(...attachments);
  return whole;
}

function execute({ name, arguments: given, calls }: z.output<typeof input>, context: McpCallContext): Promise<unknown> {
  const call = callOf(context);
  if (name !== undefined && !calls) return executeOne(call, { name, arguments: given });
  if (name === undefined && calls && !given) return executeBatch(call, calls);
  throw new errors.ValidationError('Give either "name" with its "arguments", or "calls".');
}

export const executeTools = mcpBuilders.defineTool({
  ...CALLING_TOOL,
  name: GATEWAYS.execute,
  title: 'Call tools',
  description: `Calls a tool that ${GATEWAYS.search} finds, or a batch of them. A batch is not undone when a call fails.`,
  inputSchema: input,
  handler: execute,
});

export const executeReadTools = mcpBuilders.defineTool({
  ...CALLING_TOOL,
  name: GATEWAYS.executeRead,
  title: 'Call read-only tools',
  description: `As ${GATEWAYS.execute}, for tools that only read. Prefer it for those: it can change nothing.`,
  kind: 'read',
  inputSchema: input,
  handler(request, context) {
    const call = callOf(context);
    call.options = { ...call.options, readsOnly: true };
    return execute(request, context);
  },
});
