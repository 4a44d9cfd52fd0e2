import type { Context } from 'koa';
import { z } from 'zod';
import { bearerSecret, hasScope, type Ability, type Access, type Caller } from '../../access/index.ts';
import type { AuthStrategy, MountedRoute, Policy, Service } from '../../kernel/index.ts';
import { errors, runAs } from '../../utils/index.ts';

/** Lets an admin token call routes of the type "admin". A route's domain, for the token's scopes, is its plugin. */
export const adminTokenStrategy = (access: Access): AuthStrategy => ({
  name: 'admin-token',

  async authenticate(ctx) {
    const secret = bearerSecret(ctx.get('authorization'));
    const caller = secret && (await access.authenticate(secret));
    if (!caller) return { authenticated: false };
    Object.assign(ctx.state, { caller, user: caller.user, userAbility: caller.ability });
    return { authenticated: true, credentials: caller.token, ability: caller.ability };
  },

  around(ctx, next) {
    const { caller, route } = ctx.state as { caller: Caller; route: MountedRoute };
    if (caller.token?.isProposer)
      throw new errors.ForbiddenError('This token can only propose changes, which it does through an MCP endpoint.');
    const domain = route.info.pluginName ?? 'app';
    const level = ['GET', 'HEAD'].includes(ctx.method) ? 'read' : 'write';
    if (!hasScope(caller, domain, level))
      throw new errors.ForbiddenError(`The token lacks the scope ${domain}:${level}.`);
    const name = `${route.method} ${route.path}`;
    return runAs({ via: 'admin', userId: caller.user.id, tokenId: caller.token?.id, name }, next);
  },
});

const required = z.union([
  z.string().transform((action) => ({ action, subject: undefined })),
  z.tuple([z.string(), z.string().optional()]).transform(([action, subject]) => ({ action, subject })),
  z.object({ action: z.string(), subject: z.string().optional() }),
]);
const permissionsConfig = z.object({ actions: z.array(required) });

export const adminPolicies: Record<string, Policy> = {
  // A Content API token is authenticated too, but is no admin.
  'admin::isAuthenticatedAdmin': (ctx: Context) => ctx.state.caller !== undefined,
  'admin::hasPermissions': {
    validator(config) {
      if (!permissionsConfig.safeParse(config).success)
        throw new Error('admin::hasPermissions needs a config such as { actions: ["plugin::shop.read"] }.');
    },
    handler(ctx, config) {
      const ability = (ctx.state.caller as Caller | undefined)?.ability;
      const { actions } = permissionsConfig.parse(config);
      return ability !== undefined && actions.every(({ action, subject = 'all' }) => ability.can(action, subject));
    },
  },
};

function permissionService(access: Access): object {
  return {
    actionProvider: access.actions,
    conditionProvider: access.conditions,
    findUserPermissions: (user: { id: number }) => access.permissionsOf(user.id),
    engine: {
      async generateUserAbility(user: { id: number }): Promise<Ability> {
        const caller = await access.callerForUser(user.id);
        if (!caller) throw new errors.UnauthorizedError('This admin is missing, inactive or blocked.');
        return caller.ability;
      },
    },
  };
}

export const adminServices = (access: Access): Record<string, Service> => ({
  user: access.users,
  role: access.roles,
  permission: permissionService(access),
  'api-token-admin': access.tokens,
  'api-token-content-api': access.contentApi.tokens,
  'api-token': access.contentApi.tokens,
});
