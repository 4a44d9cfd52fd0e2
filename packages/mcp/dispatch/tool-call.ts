import { errors } from '../../utils/index.ts';
import { Missing, RPC, RpcError } from '../failures.ts';
import { admit } from '../gate/admit.ts';
import { checkApproval } from '../gate/approval.ts';
import { checkEnclosure } from '../gate/enclosure.ts';
import { InputRequired, textOf } from '../results.ts';
import type { McpCallContext, McpCallResult } from '../types/index.ts';
import { CallContext } from './call-context.ts';
import { Call, type Exchange } from './call.ts';
import { checkResult } from './tool-result.ts';
import type { Visit } from './visit.ts';

const failed = (text: string): McpCallResult => ({ content: [{ type: 'text', text }], isError: true });

export const contextOf = (call: Call): McpCallContext => new CallContext(call, callToolInProcess);

export function checkQuestion({ exchange }: Call, question: InputRequired): InputRequired {
  if (exchange.clientCapabilities) return question;
  throw new errors.ApplicationError(
    'This needs an answer from the client, which can be asked only in a direct call on MCP 2026-07-28 that needs no approval.',
  );
}

async function run(call: Call, context: McpCallContext): Promise<McpCallResult | InputRequired> {
  const { visit, record } = call;
  const admitted = await admit(visit, record.name, record.args, call.exchange.requestBytes);
  const { tool, operation, schemas, args } = admitted;
  call.operation = operation;
  checkEnclosure(call.exchange, operation);
  const level = visit.endpoint.catalog.approvalLevels.get(operation);
  const question = level && (await checkApproval(call, context, admitted, level));
  if (question) {
    Object.assign(record, { outcome: 'forbidden', step: 'approval', message: 'The user was asked to confirm.' });
    return question;
  }
  call.assertWanted();
  call.mayHaveWritten = operation.kind !== 'read' && args.dryRun !== true;
  const result = await visit.handler(tool, operation)(args, context);
  return result instanceof InputRequired ? checkQuestion(call, result) : checkResult(result, schemas.output);
}

/** The one path of a tool call: gate, handler, check of the result, audit. Only an unknown tool makes it throw. */
export async function callTool(
  visit: Visit,
  name: string,
  args: unknown,
  exchange: Exchange,
): Promise<McpCallResult | InputRequired> {
  const call = new Call(visit, 'tool', name, args, exchange);
  const context = contextOf(call);
  try {
    const result = await call.run(context, () => run(call, context), visit.endpoint.catalog.tools.get(name)?.timeoutMs);
    if ('isError' in result && result.isError)
      Object.assign(call.record, { outcome: 'error', message: textOf(result) });
    return result;
  } catch (error) {
    const { message } = call.fail(error);
    if (error instanceof Missing) throw new RpcError(RPC.invalidParams, message);
    return failed(message);
  } finally {
    call.end();
  }
}

/** For callers with no client to put a question to, and for whom an unknown tool is a failure like any other. */
export async function callToolInProcess<Result = McpCallResult>(
  visit: Visit,
  name: string,
  args: unknown,
  exchange: Exchange,
): Promise<Result | McpCallResult> {
  try {
    return (await callTool(visit, name, args, exchange)) as Result;
  } catch (error) {
    if (error instanceof RpcError) return failed(error.message);
    throw error;
  }
}
