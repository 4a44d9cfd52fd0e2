import { Option, type Command } from 'commander';
import type { Access, AdminToken, ContentApiToken, Issued, User } from '../../../access/index.ts';
import type { Core } from '../../../host/index.ts';
import { collect, parseTime } from '../../options.ts';
import { printJson, printTable, shortTime } from '../../output.ts';
import { withApp } from '../../with-app.ts';
import {
  addPermissionOptions,
  chosenPermissions,
  completeScopes,
  loadAccessPackage,
  permissionRow,
  type PermissionOptions,
} from './permission-options.ts';

interface Options extends PermissionOptions {
  preset?: string;
  action?: string[];
  scope?: string[];
  owner?: string;
  expires?: Date | 'never';
  description?: string;
  contentApi?: boolean;
  json?: boolean;
}

interface Details {
  name: string;
  description: string | undefined;
  lifespan: number | null;
}

const EXAMPLES = `
Examples:
  mortise token create claude --preset proposer --expires 30d
  mortise token create translator --type guide --action read,update --locales fr
  mortise token create reports --preset read-only --action plugin::store-analytics.read
  mortise token create website --content-api`;

async function findOwner({ access }: Core.Strapi, email: string | undefined): Promise<User> {
  if (email !== undefined) return access.users.getByEmail(email);
  const owner = (await access.users.findMany()).find((await loadAccessPackage()).isActiveSuperAdmin);
  if (!owner)
    throw new Error(
      'A token needs an owner, and there is no super admin. Run "mortise admin:create-user" first, or start the app and open the link that it prints.',
    );
  return owner;
}

async function createAdminToken(strapi: Core.Strapi, details: Details, options: Options): Promise<Issued<AdminToken>> {
  const owner = await findOwner(strapi, options.owner);
  const ability = (await strapi.access.callerForUser(owner.id))?.ability;
  const preset = options.preset ?? (options.action ? undefined : 'read-only');
  const adminPermissions = await chosenPermissions(strapi, { ...options, preset }, ability);
  const token = await strapi.access.tokens.create({ ...details, adminPermissions, scopes: options.scope }, owner);
  if (ability?.cannot((await loadAccessPackage()).MCP_USE, 'all'))
    console.error(`${owner.email} lacks mcp:use, so this token cannot connect until one of their roles is granted it.`);
  return token;
}

async function createContentApiToken(
  { access: { contentApi } }: Core.Strapi,
  details: Details,
  { preset, action }: Options,
): Promise<Issued<ContentApiToken>> {
  if (action && preset) throw new Error('A Content API token takes --preset or --action, not both.');
  if (action) {
    const permissions = await completeScopes(action, contentApi.scopes.list());
    return contentApi.tokens.create({ ...details, type: 'custom', permissions });
  }
  const names = ['read-only', 'full', 'full-access'];
  const name = (await loadAccessPackage()).completeName('Content API preset', preset ?? 'read-only', names);
  return contentApi.tokens.create({ ...details, type: name === 'read-only' ? name : 'full-access' });
}

async function printIssued(
  strapi: Core.Strapi,
  token: Issued<AdminToken | ContentApiToken>,
  json?: boolean,
): Promise<void> {
  if (json) return printJson(token);
  const { id, name, accessKey, expiresAt } = token;
  console.log(`Token ${id}, "${name}", ${expiresAt ? `expires ${shortTime(expiresAt)}` : 'never expires'}.\n`);
  if ('type' in token)
    console.log(`Content API, ${token.type}${token.permissions.map((scope) => `\n  ${scope}`).join('')}`);
  else printTable(token.adminPermissions.map(permissionRow), 'It has no permissions.');
  console.log(`\nThe secret is shown only now:\n\n  ${accessKey}\n`);
  const url = strapi.config.get<string>('server.absoluteUrl');
  if ('type' in token) return console.log(`Send it to ${url}/api in the header "Authorization: Bearer <secret>".`);
  if (!strapi.ai.mcp.isEnabled()) console.log('MCP is off. First set mcp: { enabled: true } in config/server.');
  console.log(`Connect a client:\n\n  ${(await loadAccessPackage()).connectCommand(`${url}/mcp`, accessKey)}`);
}

function addTokenCreate(token: Command): void {
  const create = token
    .command('create <name>')
    .description('Issue a token and print its secret, once')
    .option(
      '--preset <name>',
      'read-only, proposer (writes only into change sets, for review), editor, publisher or full (default: read-only, unless --action is given)',
    )
    .option('--action <actions>', 'more actions, such as publish or plugin::shop.read', collect);
  const adminOnly = ['type', 'fields', 'locales', 'condition', 'scope', 'owner'];
  addPermissionOptions(create)
    .option('--scope <scopes>', 'domain:read or domain:write (default: *)', collect)
    .option('--owner <email>', 'the admin whose permissions bound it (default: the first super admin)')
    .option('--expires <when>', 'such as 12h, 30d or 2030-01-31 (default: never)', (text) =>
      text.toLowerCase() === 'never' ? 'never' : parseTime(text, 1),
    )
    .option('--description <text>', 'what it is for')
    .addOption(
      new Option(
        '--content-api',
        'for /api instead of /mcp: read-only, full, or actions such as article.find',
      ).conflicts(adminOnly),
    )
    .option('--json', 'print JSON, with the secret as accessKey')
    .addHelpText('after', EXAMPLES)
    .action((name: string, options: Options) => {
      const { expires, description } = options;
      const lifespan = expires instanceof Date ? expires.getTime() - Date.now() : null;
      if (lifespan !== null && lifespan <= 0) throw new Error('--expires must be in the future.');
      const issue = options.contentApi ? createContentApiToken : createAdminToken;
      return withApp(async (strapi) =>
        printIssued(strapi, await issue(strapi, { name, description, lifespan }, options), options.json),
      );
    });
}

// These commands need no plugin's actions, and revoking must work even when a bootstrap is broken.
const WITHOUT_BOOTSTRAP = { bootstrap: false };

async function list(access: Access, { all, json }: { all?: boolean; json?: boolean }): Promise<void> {
  const tokens = (await access.allTokens()).filter(({ revokedAt }) => all || !revokedAt);
  if (json) return printJson(tokens);
  const { inactiveReason } = await loadAccessPackage();
  const owners = new Map((await access.users.findMany()).map((user) => [user.id, user]));
  const row = (token: AdminToken | ContentApiToken): Record<string, string | number> => {
    const owner = owners.get(token.ownerId ?? 0);
    return {
      id: token.id,
      name: token.name,
      for: 'type' in token ? `Content API, ${token.type}` : `MCP, ${token.scopes.join(' ')}`,
      owner: owner?.email ?? '',
      state: inactiveReason(token) ?? (owner && (owner.blocked || !owner.isActive) ? 'owner blocked' : 'active'),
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
