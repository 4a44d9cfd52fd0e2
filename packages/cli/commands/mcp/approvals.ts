import type { Command } from 'commander';
import type { Core, McpHeldCall } from '../../../host/index.ts';
import { printable, printableLines, printJson, printTable, shortTime } from '../../output.ts';
import { withApp } from '../../with-app.ts';
import { ask, passwordFromStdin } from '../../prompt.ts';

interface Credentials {
  email?: string;
  passwordStdin?: boolean;
}

async function list({ ai }: Core.Strapi, { json }: { json?: boolean }): Promise<void> {
  const held = await ai.mcp.approvals.pending();
  if (json) return printJson(held);
  const row = ({ id, tool, tokenName, userId, createdAt }: McpHeldCall): Record<string, string> => ({
    id,
    tool,
    caller: tokenName ?? `user ${userId}`,
    since: shortTime(createdAt.toISOString()),
  });
  printTable(held.map(row), 'No call waits for approval.');
}

async function show({ ai }: Core.Strapi, id: string): Promise<void> {
  const held = (await ai.mcp.approvals.pending()).find((each) => each.id === id.trim().toLowerCase());
  if (!held) throw new Error(`No call waits under "${id}". "mortise approvals" lists those that do.`);
  const { tool, endpoint, tokenName, userId, args, change } = held;
  const caller = tokenName === null ? `user ${userId}` : `the token "${tokenName}"`;
  const preview = change === undefined ? 'This tool gives no preview.' : `Change: ${JSON.stringify(change, null, 2)}`;
  console.log(printable(`${tool} at ${endpoint}, by ${caller}`));
  console.log(printableLines(`Arguments: ${JSON.stringify(args, null, 2)}\n${preview}`));
}

async function decide(
  strapi: Core.Strapi,
  id: string,
  decision: 'approved' | 'rejected',
  given: Credentials,
): Promise<void> {
  await show(strapi, id);
  const email = given.email ?? (await ask('--email', 'Your email: '));
  const password = given.passwordStdin
    ? await passwordFromStdin()
    : await ask('--password-stdin', 'Your password: ', { hidden: true });
  const user = await strapi.access.users.checkCredentials(email, password);
  const admin = user && (await strapi.access.callerForUser(user.id));
  if (!admin)
    throw new Error(
      'The email or the password is wrong. The call still waits. An admin who has no password yet gets one with "mortise admin:reset-user-password".',
    );
  const { expiresAt } = await strapi.ai.mcp.approvals.decide(id, decision, admin);
  const until = shortTime(expiresAt.toISOString());
  console.log(decision === 'approved' ? `Approved. The agent can make this call once, until ${until}.` : 'Rejected.');
}

export function addApprovalCommands(program: Command): void {
  const approvals = program.command('approvals').description('See and decide on calls that wait for an admin');
  approvals
    .command('list', { isDefault: true })
    .description('List the calls that wait')
    .option('--json', 'print JSON, with their arguments and changes')
    .action((options: { json?: boolean }) => withApp((strapi) => list(strapi, options)));
  approvals
    .command('show <id>')
    .description("Show a call's arguments and the change that it would make")
    .action((id: string) => withApp((strapi) => show(strapi, id)));
  const decisions = [
    ['approve', 'approved', 'Show a call, and let the agent make it once'],
    ['reject', 'rejected', 'Show a call, and refuse it'],
  ] as const;
  for (const [verb, decision, description] of decisions)
    approvals
      .command(`${verb} <id>`)
      .description(description)
      .option('--email <address>', 'your admin account')
      .option('--password-stdin', 'read your password from standard input')
      .action((id: string, given: Credentials) => withApp((strapi) => decide(strapi, id, decision, given)));
}
