// Adds members' operations. They call the controllers of users-permissions, within the rate limits of its REST routes.
import { errors, type Core } from 'mortise-cms/internal';
import { nonNull } from 'nexus';
import { asRoute, type Context, type RestCall } from '../content/caller.ts';
import type { Loose } from '../services/extension.ts';
import type { Fields, GeneratedField, SchemaBuilder } from './builder.ts';
import { plain } from './scalars.ts';

export const MEMBERS = 'plugin::users-permissions';

const [ID, TEXT] = [nonNull('ID'), nonNull('String')];
const LOGIN = 'UsersPermissionsLoginPayload';

const typed = (types: Record<string, Loose>): Fields =>
  Object.fromEntries(Object.entries(types).map(([name, type]) => [name, { type }]));

function addTypes(builder: SchemaBuilder): void {
  const flags = { confirmed: 'Boolean', blocked: 'Boolean' };
  const me = { id: ID, documentId: ID, username: TEXT, email: 'String', ...flags, role: 'UsersPermissionsMeRole' };
  builder.object('UsersPermissionsMe', typed(me));
  builder.object('UsersPermissionsMeRole', typed({ id: ID, name: TEXT, description: 'String', type: 'String' }));
  builder.object(LOGIN, typed({ jwt: 'String', user: nonNull('UsersPermissionsMe') }));
  for (const name of ['Password', 'CreateRole', 'UpdateRole', 'DeleteRole'])
    builder.object(`UsersPermissions${name}Payload`, typed({ ok: nonNull('Boolean') }));
  builder.input('UsersPermissionsRegisterInput', { username: TEXT, email: TEXT, password: TEXT });
  builder.input('UsersPermissionsLoginInput', {
    identifier: TEXT,
    password: TEXT,
    provider: { type: TEXT, default: 'local' },
  });
}

/** Calls the action that the scope names. A call with a `path` counts against the rate limit of that route. */
function callAction(strapi: Core.Strapi, context: Context, call: RestCall, ...more: unknown[]): Promise<Loose> {
  const [name, action] = call.scope.split('.').slice(-2) as [string, string];
  return asRoute(context, call, async (ctx) => {
    const run = async (): Promise<unknown> => {
      const result = await (strapi.controller(`${MEMBERS}.${name}`) as Loose)[action](ctx, async () => {}, ...more);
      return (ctx.body ??= result);
    };
    await (call.path ? (strapi.middleware(`${MEMBERS}.rateLimit`) as Loose)({}, { strapi })(ctx, run) : run());
    return ctx.body;
  });
}

/** A member whose token is still attached may do these too, but they are closed once the Public role loses their grant. */
async function demandPublicGrant(strapi: Core.Strapi, { state }: Context, scope: string): Promise<void> {
  if ((await strapi.access.contentApi.authenticate())?.can(scope)) return;
  await strapi.auth.verify(state.auth, { scope: [scope] }).catch(() => {
    throw new errors.ForbiddenError(`This needs the grant ${scope}.`);
  });
}

function accountMutations(strapi: Core.Strapi): Fields {
  function open(action: string, path: string, type: Loose, args: Record<string, Loose>): GeneratedField {
    const scope = `${MEMBERS}.auth.${action}`;
    return {
      type,
      args,
      scope: false,
      async resolve(_parent, given, context) {
        await demandPublicGrant(strapi, context, scope);
        const { provider, ...body } = given.input ?? given;
        const params = provider && provider !== 'local' ? { provider } : {};
        const isConfirmation = action === 'emailConfirmation';
        const call = { method: 'POST', path, scope, params, body, query: isConfirmation ? body : {} };
        return callAction(strapi, context, call, ...(isConfirmation ? [true] : []));
      },
    };
  }
  const newPassword = { password: TEXT, passwordConfirmation: TEXT };
  const change = { method: 'POST', path: '/auth/change-password', scope: `${MEMBERS}.auth.changePassword` };
  return {
    login: open('callback', '/auth/local', nonNull(LOGIN), { input: nonNull('UsersPermissionsLoginInput') }),
    register: open('register', '/auth/local/register', nonNull(LOGIN), {
      input: nonNull('UsersPermissionsRegisterInput'),
    }),
    forgotPassword: open('forgotPassword', '/auth/forgot-password', 'UsersPermissionsPasswordPayload', { email: TEXT }),
    resetPassword: open('resetPassword', '/auth/reset-password', LOGIN, { ...newPassword, code: TEXT }),
    changePassword: {
      type: LOGIN,
      args: { currentPassword: TEXT, ...newPassword },
      scope: change.scope,
      resolve: (_parent, args, context) => callAction(strapi, context, { ...change, body: { ...args } }),
    },
    emailConfirmation: open('emailConfirmation', '/auth/email-confirmation', LOGIN, { confirmation: TEXT }),
  };
}

function recordMutations({ app: { strapi }, shadowCRUD }: SchemaBuilder, kind: 'user' | 'role'): Fields {
  if (shadowCRUD(`${MEMBERS}.${kind}`).isDisabled()) return {};
  const isUser = kind === 'user';
  const type = isUser ? 'UsersPermissionsUser' : 'UsersPermissionsRole';
  const data = nonNull(`${type}Input`);
  function mutation(verb: string, method: string, args: Record<string, Loose>): GeneratedField {
    const action = isUser ? verb.toLowerCase().replace('delete', 'destroy') : `${verb.toLowerCase()}Role`;
    const scope = `${MEMBERS}.${kind}.${action}`;
    return {
      type: isUser ? nonNull(`${type}EntityResponse`) : `UsersPermissions${verb}RolePayload`,
      args,
      scope,
      async resolve(_parent, { id, data: body }, context) {
        const value = await callAction(strapi, context, {
          method,
          scope,
          params: isUser ? { id } : { role: id },
          body: plain(body),
        });
        return isUser ? { value } : { ok: true };
      },
    };
  }
  return {
    [`create${type}`]: mutation('Create', 'POST', { data }),
    [`update${type}`]: mutation('Update', 'PUT', { id: ID, data }),
    [`delete${type}`]: mutation('Delete', 'DELETE', { id: ID }),
  };
}

export function addMembers(builder: SchemaBuilder): void {
  addTypes(builder);
  builder.root('Query', {
    me: {
      type: 'UsersPermissionsMe',
      resolve(_parent, _args, { state }) {
        if (!state.user) throw new errors.UnauthorizedError('Authentication requested');
        return state.user;
      },
    },
  });
  builder.root('Mutation', {
    ...recordMutations(builder, 'role'),
    ...recordMutations(builder, 'user'),
    ...accountMutations(builder.app.strapi),
  });
}
