import type { Command } from 'commander';
import type { Access, AdminToken, ContentApiToken } from '../../../access/index.ts';
import { printJson, printTable, shortTime } from '../../output.ts';
import { withApp } from '../../with-app.ts';
import { loadAccessPackage } from './permission-options.ts';
import { addTokenCreate, printIssued } from './token-create.ts';

// These commands need no plugin's actions, and revoking must work even when a bootstrap is broken.
const WITHOUT_BOOTSTRAP = { bootstrap: false };

async function list(access: Access, { all, json }: { all?: boolean; json?: boolean }): Promise<void> {
  const tokens = (await access.allTokens()).filter(({ revokedAt }) => all || !revokedAt);
  if (json) return printJson(tokens);
  const { tokenLapse } = await loadAccessPackage();
  const owners = new Map((await access.users.findMany()).map((user) => [user.id, user]));
  const row = (token: AdminToken | ContentApiToken): Record<string, string | number> => {
    const owner = owners.get(token.ownerId ?? 0);
    return {
      id: token.id,
      name: token.name,
      for: 'type' in token ? `Content API, ${token.type}` : `MCP, ${token.scopes.join(' ')}`,
      owner: owner?.email ?? '',
      state: tokenLapse(token) ?? (owner && (owner.blocked || !owner.isActive) ? 'owner blocked' : 'active'),
      expires: token.expiresAt ? shortTime(token.expiresAt) : 'never',
      'last used': token.lastUsedAt ? shortTime(token.lastUsedAt) : 'never',
    };
  };
  printTable(tokens.map(row), 'There are no tokens. Run "mortise token create <name>".');
}

async function locate(
  access: Access,
  reference: string,
): Promise<[Access['tokens'] | Access['contentApi']['tokens'], number]> {
  const { kind, id } = await access.getToken(reference);
  return [kind === 'admin' ? access.tokens : access.contentApi.tokens, id];
}

export function addTokenCommands(program: Command): void {
  const token = program.command('token').description('Issue, list and revoke tokens');
  addTokenCreate(token);
  token
    .command('list')
    .description('List tokens, without their secrets')
    .option('--all', 'include revoked ones')
    .option('--json', 'print JSON, with their permissions')
    .action((options: { all?: boolean; json?: boolean }) =>
      withApp(({ access }) => list(access, options), WITHOUT_BOOTSTRAP),
    );
  token
    .command('revoke <token>')
    .description('Stop a token for good, by its id, name or secret')
    .action((reference: string) =>
      withApp(async ({ access }) => {
        const [service, id] = await locate(access, reference);
        console.log(`Revoked token ${id}, "${(await service.revoke(id)).name}".`);
      }, WITHOUT_BOOTSTRAP),
    );
  token
    .command('rotate <token>')
    .description("Replace a token's secret and start its lifespan again")
    .option('--json', 'print JSON, with the secret as accessKey')
    .action((reference: string, { json }: { json?: boolean }) =>
      withApp(async (strapi) => {
        const [service, id] = await locate(strapi.access, reference);
        await printIssued(strapi, await service.regenerate(id), json);
      }, WITHOUT_BOOTSTRAP),
    );
}
