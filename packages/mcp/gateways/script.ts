import { z } from 'zod';
import type { Failure, Outcome, Run, Sandbox } from '../../sandbox/index.ts';
import { mcpBuilders } from '../builders.ts';
import { GATEWAYS } from '../dispatch/arrangement.ts';
import { callOf } from '../dispatch/call-context.ts';
import type { Call } from '../dispatch/call.ts';
import { Journal, type Written } from '../dispatch/journal.ts';
import { workingTools } from '../dispatch/tool-list.ts';
import { reply } from '../results.ts';
import type { McpAnyTool, McpCallResult, McpScriptLimits } from '../types/index.ts';
import { scriptName } from './describe.ts';
import { ScriptCalls } from './script-calls.ts';
import { fitting } from './search.ts';
import { CALLS_OTHERS } from './shared.ts';

const ATOMIC_MS = 2000;
const REPORT_BYTES = 50_000;

const input = z.strictObject({
  code: z
    .string()
    .describe('E.g. const { results } = await tools.listPost({ fields: ["title"] }); return results.length'),
  atomic: z.boolean().optional().describe('Keep all its changes or, if it fails, none. It must be quick'),
  dryRun: z.boolean().optional().describe('Report its changes, then undo them. It must be quick'),
});

type Request = z.output<typeof input>;
type Ending = Outcome & { written: Written[] };

class Rollback extends Error {}

/** Gives the script's ending, with its changes as they stood just before any rollback. */
async function inTransaction(
  call: Call,
  journal: Journal,
  run: () => Promise<Ending>,
  rehearsal: boolean,
): Promise<Ending> {
  const { db } = call.visit.endpoint.host;
  let ending: Ending | undefined;
  async function attempt(): Promise<void> {
    journal.restart();
    ending = await run();
    if (!ending.ok) throw new Rollback();
  }
  try {
    await (rehearsal ? db.rehearse(attempt, { isolated: true }) : db.transaction(attempt, { isolated: true }));
    journal.close(rehearsal ? 'rolledBack' : 'committed');
  } catch (error) {
    journal.close('rolledBack');
    if (!(error instanceof Rollback)) throw error;
  }
  return ending as Ending;
}

async function runScript(sandbox: Sandbox, limits: McpScriptLimits, call: Call, request: Request): Promise<Ending> {
  const { visit, signal } = call;
  const { code, atomic = false, dryRun = false } = request;
  const journal = new Journal(visit.endpoint.host.db, atomic || dryRun);
  let lastCalls: ScriptCalls | undefined;
  const names = (await workingTools(visit)).map((offer) => scriptName(visit, offer));
  // A transaction has one connection, so its calls take turns.
  const held = journal.isTransactional
    ? { ...limits, totalMs: limits.atomicMs ?? ATOMIC_MS, parallelCalls: 1 }
    : limits;

  async function runOn(run: Run): Promise<Ending> {
    const calls = (lastCalls = new ScriptCalls(call, journal));
    const answer = (member: string, args: unknown): Promise<unknown> => calls.call(member, args);
    const outcome = await run({ code, names, signal, call: answer, limits: held }).finally(() => calls.finish());
    const isReported = dryRun ? outcome.ok : !outcome.ok && !atomic;
    return { ...outcome, written: isReported ? journal.written(visit.caller) : [] };
  }

  try {
    return await sandbox.reserve(
      (run) => (journal.isTransactional ? inTransaction(call, journal, () => runOn(run), dryRun) : runOn(run)),
      signal,
    );
  } finally {
    await lastCalls?.settleRate();
  }
}

function listWritten(written: readonly Written[]): string[] {
  if (written.length === 0) return ['Nothing was written.'];
  const shown = fitting(written, REPORT_BYTES).map((each) => JSON.stringify(each));
  const rest = written.length > shown.length ? [`… and ${written.length - shown.length} more.`] : [];
  return [
    `Calls that had already written (${written.length}). Their changes stay, so do not repeat them:`,
    ...shown,
    ...rest,
  ];
}

function explainFailure({ code, atomic, dryRun }: Request, error: Failure, { written, logs }: Ending): McpCallResult {
  const source =
    error.line &&
    code
      .split(/\r\n?|\n/)
      [error.line - 1]?.trim()
      .slice(0, 200);
  const advice = error.kind === 'time' ? ' An atomic or dryRun script holds locks, so its time is short.' : '';
  const lines = [
    `The script failed${error.line ? ` at line ${error.line}` : ''}: ${error.message}`,
    ...(source ? [`${error.line} | ${source}`] : []),
    ...(atomic || dryRun ? [`Everything was rolled back, so nothing was written.${advice}`] : listWritten(written)),
    ...(logs.length > 0 ? ['Console:', ...logs] : []),
  ];
  return reply(lines.join('\n'), { isError: true });
}

function dryRunReport(written: readonly Written[]): object {
  const changes = fitting(written, REPORT_BYTES);
  const note = 'Nothing was written. Documents that it created get other ids in a real run.';
  return { dryRun: true, note, writes: written.length, changes };
}

export const executeTool = (sandbox: Sandbox, limits: McpScriptLimits): McpAnyTool =>
  mcpBuilders.defineTool({
    ...CALLS_OTHERS,
    name: GATEWAYS.script,
    title: 'Run a script',
    description:
      'Runs JavaScript or TypeScript as the body of an async function, and gives what it returns. Use it for bulk ' +
      'changes, totals and chains of calls. In it, await tools.camelCaseName(args) calls any of your tools and gives ' +
      `its result or throws; ${GATEWAYS.describe} has the types. It has no network, imports or memory of earlier runs.`,
    inputSchema: input,
    async handler(request, context) {
      const ending = await runScript(sandbox, limits, callOf(context), request);
      context.recordDetail({ calls: ending.calls });
      if (!ending.ok) return explainFailure(request, ending.error, ending);
      const { value = null, logs, written } = ending;
      return { result: value, ...(logs.length > 0 && { logs }), ...(request.dryRun && dryRunReport(written)) };
    },
  });
