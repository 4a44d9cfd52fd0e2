import { isRecord, suggest } from '../../utils/index.ts';
import type { CallerContext } from '../dispatch/caller-context.ts';
import { CallError } from '../failures.ts';
import type { Operation, Tool } from '../registry/tool.ts';
import { quoted } from '../schemas/issues.ts';
import type { McpGateReport, McpGateStep } from '../types/index.ts';
import { runGate } from './gate.ts';
import { checkUsable, formatPermissions, type Denial } from './permissions.ts';

const APPROVAL = {
  admin: 'Each call is held until an admin approves it.',
  confirm: "Each call needs the confirmation of the client's user.",
  none: 'None is asked.',
};

async function checkArguments(callerCtx: CallerContext, tool: Tool, args: unknown): Promise<Denial | undefined> {
  try {
    await runGate(callerCtx, tool.name, args);
    return undefined;
  } catch (error) {
    if (!(error instanceof CallError)) throw error;
    return { step: error.step ?? 'arguments', reason: typeof error.cause === 'string' ? error.cause : error.message };
  }
}

async function explainOperation(
  callerCtx: CallerContext,
  tool: Tool,
  operation: Operation,
  args: unknown,
): Promise<McpGateReport> {
  const { domain, kind, access, action, isGateway } = operation;
  const approval = callerCtx.endpoint.catalog.approvalLevels.get(operation);
  const needed = formatPermissions(access.permissions, access.needs === 'any' ? 'or' : 'and');
  const passes: [McpGateStep, string][] = [
    ['enabled', `The domain "${domain}" is enabled.`],
    [
      'scope',
      isGateway ? 'It needs none.' : `The token's scopes cover ${domain}:${kind === 'read' ? 'read' : 'write'}.`,
    ],
    ['policy', 'No resource policy stands against it.'],
    ['permission', needed ? `The caller holds ${needed}.` : 'It needs none.'],
    ['available', 'Neither isAvailable nor toolFilter hides it.'],
    ['arguments', args === undefined ? 'None were given to check.' : 'They are valid.'],
    ['approval', APPROVAL[approval ?? 'none']],
  ];
  const denial =
    (await checkUsable(callerCtx, operation, tool.info)) ??
    (args === undefined ? undefined : await checkArguments(callerCtx, tool, args));
  const steps = passes.map(([step, reason]) => ({ step, reason, passed: true }));
  if (denial)
    steps.splice(
      steps.findIndex(({ step }) => step === denial.step),
      Infinity,
      { ...denial, passed: false },
    );
  return { steps, allowed: !denial, action: tool.isRouter ? action : undefined, approval };
}

/** Takes a call through the gate's own checks, without running it or holding it. */
export async function explain(callerCtx: CallerContext, name: string, args: unknown): Promise<McpGateReport[]> {
  const { tools } = callerCtx.endpoint.catalog;
  const tool = tools.get(name);
  if (!tool) {
    const reason = `No tool is called ${quoted(name)}. ${suggest(name, [...tools.keys()])}`;
    return [{ steps: [{ step: 'enabled', passed: false, reason }], allowed: false }];
  }
  const chosen = tool.operations.filter(({ action }) => tool.isRouter && isRecord(args) && args.action === action);
  const operations = chosen.length > 0 ? chosen : tool.operations;
  return Promise.all(operations.map((operation) => explainOperation(callerCtx, tool, operation, args)));
}
