import { z } from 'zod';
import type { Failure, Outcome, Run, Sandbox } from '../../sandbox/index.ts';
import { mcpBuilders } from '../builders.ts';
import { JobStarted } from '../background/tool-jobs.ts';
import { callOf, nestedOptions } from '../dispatch/call-context.ts';
import { ScriptLog, type WrittenCall } from '../dispatch/script-log.ts';
import { callToolInProcess, type Call } from '../dispatch/tool-call.ts';
import { nonGatewayTools } from '../dispatch/tool-list.ts';
import { GATEWAYS } from '../dispatch/tool-partition.ts';
import { CallError, toFailure } from '../failures.ts';
import type { Tool } from '../registry/tool.ts';
import { PlainReply, reply, textOf } from '../results.ts';
import type { McpAnyTool, McpCallResult, McpScriptLimits } from '../types/index.ts';
import { scriptName, unknownInScript } from './describe.ts';
import { takeFitting } from './search.ts';
import { CALLING_TOOL } from './shared.ts';

function valueOf(result: McpCallResult, tool: Tool | undefined): unknown {
  if (result instanceof JobStarted) return result.structuredContent;
  if (result instanceof PlainReply) return result.value;
  const { structuredContent, content } = result;
  if (structuredContent) return tool?.source?.wrapsResult ? structuredContent.result : structuredContent;
  return content.every(({ type }) => type === 'text') ? textOf(result) : content;
}

/** Takes the calls of one script through the gate. */
class ScriptCalls {
  readonly #outer: Call;
  readonly #scriptLog: ScriptLog;
  readonly #stop = new AbortController();
  readonly #writes: Promise<unknown>[] = [];
  #uncounted = 0;

  constructor(outer: Call, scriptLog: ScriptLog) {
    this.#outer = outer;
    this.#scriptLog = scriptLog;
  }

  /** It rejects only with a message that the script may read. */
  async call(member: string, args: unknown): Promise<unknown> {
    try {
      return await this.#run(member, args);
    } catch (error) {
      throw new Error(toFailure(error, this.#outer.callerCtx.endpoint.host.log, 'The call').message);
    }
  }

  /** Starts no further call, and waits for running writes so that the log is complete. */
  async finish(): Promise<void> {
    this.#stop.abort();
    await Promise.allSettled(this.#writes);
  }

  /** Rate limits are counted in the database, so a transactional script's calls are counted after it ends. */
  async countDeferredCalls(): Promise<void> {
    try {
      while (this.#uncounted-- > 0) await this.#outer.callerCtx.request.countCall?.();
    } catch {
      // The limit is used up, which the caller's next request is told.
    }
  }

  async #run(member: string, args: unknown): Promise<unknown> {
    const { callerCtx } = this.#outer;
    const { catalog, host } = callerCtx.endpoint;
    if (this.#scriptLog.isTransactional) this.#uncounted++;
    else await callerCtx.request.countCall?.();
    const options = { ...(await nestedOptions(this.#outer)), scriptLog: this.#scriptLog, signal: this.#stop.signal };
    if (this.#stop.signal.aborted) throw new CallError('The script has ended.', 'error');

    const name = catalog.scriptNames.toolFor(member);
    const tool = catalog.tools.get(name);
    const attempt = async (): Promise<unknown> => {
      const result = await callToolInProcess(callerCtx, name, args, options);
      if (result.isError) throw new CallError(await this.#hideForbidden(textOf(result), member, name), 'error');
      return valueOf(result, tool);
    };
    if (!tool || tool.info.kind === 'read') return attempt();
    // The savepoint undoes a write that fails halfway, which the script may catch and carry on from.
    const write = this.#scriptLog.isTransactional ? host.db.transaction(attempt) : attempt();
    this.#writes.push(write);
    return write;
  }

  /** The gate's message has the registered name, which would reveal that a forbidden tool exists. */
  async #hideForbidden(message: string, member: string, name: string): Promise<string> {
    if (!message.startsWith('Unknown tool ')) return message;
    const { callerCtx } = this.#outer;
    const views = await nonGatewayTools(callerCtx);
    return views.some(({ tool }) => tool.name === name) ? message : unknownInScript(callerCtx, views, member);
  }
}

const ATOMIC_MS = 2000;
const REPORT_BYTES = 50_000;
const BULK_ADVICE =
  'An atomic or dryRun script holds locks, so its time is short. For bulk work, call create_change_set and run the script ' +
  'with that "changeSet" instead: get_change_set then shows every change, and the merge is all or nothing.';

const inputSchema = z.strictObject({
  code: z
    .string()
    .describe('E.g. const { results } = await tools.listPost({ fields: ["title"] }); return results.length'),
  input: z.unknown().optional().describe('Any JSON, which the script reads as input'),
  atomic: z.boolean().optional().describe('Keep all its changes or, if it fails, none. It must be quick'),
  dryRun: z.boolean().optional().describe('Report its changes, then undo them. For many edits use changeSet'),
});

type Request = z.output<typeof inputSchema>;
type ScriptResult = Outcome & { written: WrittenCall[]; changeSet: number | undefined };

class Rollback extends Error {}

/** Returns the script's result, with its changes as they were before any rollback. */
async function inTransaction(
  call: Call,
  scriptLog: ScriptLog,
  run: () => Promise<ScriptResult>,
  dryRun: boolean,
): Promise<ScriptResult> {
  const { db } = call.callerCtx.endpoint.host;
  let result: ScriptResult | undefined;
  async function attempt(): Promise<void> {
    scriptLog.restart();
    result = await run();
    if (!result.ok) throw new Rollback();
  }
  try {
    await (dryRun ? db.rehearse(attempt, { isolated: true }) : db.transaction(attempt, { isolated: true }));
    scriptLog.close(dryRun ? 'rolledBack' : 'committed');
  } catch (error) {
    scriptLog.close('rolledBack');
    if (!(error instanceof Rollback)) throw error;
  }
  return result as ScriptResult;
}

async function runScript(
  sandbox: Sandbox,
  limits: McpScriptLimits,
  call: Call,
  request: Request,
): Promise<ScriptResult> {
  const { callerCtx, signal } = call;
  const { code, input, atomic = false, dryRun = false } = request;
  const scriptLog = new ScriptLog(callerCtx.endpoint.host.db, atomic || dryRun);
  let lastCalls: ScriptCalls | undefined;
  const names = (await nonGatewayTools(callerCtx)).map((view) => scriptName(callerCtx, view));
  // A transaction has one connection, so its calls take turns.
  const runLimits = scriptLog.isTransactional
    ? { ...limits, totalMs: limits.atomicMs ?? ATOMIC_MS, parallelCalls: 1 }
    : limits;

  function isQuery(member: string): boolean {
    const { catalog, host } = callerCtx.endpoint;
    const info = catalog.tools.get(catalog.scriptNames.toolFor(member))?.info;
    return info?.kind === 'read' && host.isBuiltIn(info.owner);
  }

  async function runOn(run: Run): Promise<ScriptResult> {
    const calls = (lastCalls = new ScriptCalls(call, scriptLog));
    const answer = (member: string, args: unknown): Promise<unknown> => calls.call(member, args);
    const outcome = await run({ code, input, names, signal, call: answer, isQuery, limits: runLimits }).finally(() =>
      calls.finish(),
    );
    const isReported = dryRun ? outcome.ok : !outcome.ok && !atomic;
    return {
      ...outcome,
      written: isReported ? scriptLog.written(callerCtx.caller) : [],
      changeSet: dryRun ? undefined : scriptLog.changeSet,
    };
  }

  try {
    return await sandbox.reserve(
      (run) => (scriptLog.isTransactional ? inTransaction(call, scriptLog, () => runOn(run), dryRun) : runOn(run)),
      signal,
    );
  } finally {
    await lastCalls?.countDeferredCalls();
  }
}

function listWritten(written: readonly WrittenCall[]): string[] {
  if (written.length === 0) return ['Nothing was written.'];
  const shown = takeFitting(written, REPORT_BYTES).map((each) => JSON.stringify(each));
  const rest = written.length > shown.length ? [`… and ${written.length - shown.length} more.`] : [];
  return [
    `Calls that had already written (${written.length}). Their changes stay, so do not repeat them:`,
    ...shown,
    ...rest,
  ];
}

function explainFailure(
  { code, atomic, dryRun }: Request,
  error: Failure,
  { written, logs }: ScriptResult,
): McpCallResult {
  const source =
    error.line &&
    code
      .split(/\r\n?|\n/)
      [error.line - 1]?.trim()
      .slice(0, 200);
  const advice = error.kind === 'time' ? ` ${BULK_ADVICE}` : '';
  const lines = [
    `The script failed${error.line ? ` at line ${error.line}` : ''}: ${error.message}`,
    ...(source ? [`${error.line} | ${source}`] : []),
    ...(atomic || dryRun ? [`Everything was rolled back, so nothing was written.${advice}`] : listWritten(written)),
    ...(logs.length > 0 ? ['Console:', ...logs] : []),
  ];
  return reply(lines.join('\n'), { isError: true });
}

function dryRunReport(written: readonly WrittenCall[]): object {
  const changes = takeFitting(written, REPORT_BYTES);
  const note = 'Nothing was written. Documents that it created get other ids in a real run.';
  return { dryRun: true, note, writes: written.length, changes };
}

export const executeTool = (sandbox: Sandbox, limits: McpScriptLimits): McpAnyTool =>
  mcpBuilders.defineTool({
    ...CALLING_TOOL,
    name: GATEWAYS.script,
    title: 'Run a script',
    description:
      'Runs JavaScript or TypeScript as the body of an async function, and gives what it returns. Use it for bulk ' +
      'changes, totals and chains of calls. In it, await tools.camelCaseName(args) calls any of your tools and gives ' +
      `its result or throws; ${GATEWAYS.describe} has the types. It has no network, imports or memory of earlier runs.`,
    inputSchema,
    async handler(request, context) {
      const result = await runScript(sandbox, limits, callOf(context), request);
      context.recordDetail({ calls: result.calls });
      if (!result.ok) return explainFailure(request, result.error, result);
      const { value = null, logs, written, changeSet } = result;
      return {
        result: value,
        ...(changeSet !== undefined && { changeSet }),
        ...(logs.length > 0 && { logs }),
        ...(request.dryRun && dryRunReport(written)),
      };
    },
  });
