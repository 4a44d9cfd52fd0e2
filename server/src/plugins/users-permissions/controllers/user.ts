import { errors, isRecord, limitedDocuments, type Content, type Core } from 'mortise-cms/internal';
import { serviceOf, USER, type Id, type Member } from '../names.ts';
import { listParams, withId, type UserService } from '../services/user.ts';
import { toMemberId } from '../sessions/member-cache.ts';
import { sanitizeMember } from '../sessions/sign-in.ts';
import { settingOf } from '../settings.ts';
import { defaultRoleId } from './registration.ts';
import { anyText, bodyOf, emailAddress, validate } from './validation.ts';

type Reader = Pick<UserService, 'fetch' | 'fetchAll' | 'count'>;

/** The user service knows no limits, so a role that is limited to its own documents reads past it. */
function readerOf(strapi: Core.Strapi, ctx: Core.Context): Reader {
  if (!ctx.state.auth?.rowLimits) return serviceOf(strapi, 'user');
  const documents = limitedDocuments(strapi, USER);
  return {
    fetch: (id, params) => documents.findFirst(listParams(withId(id, params))),
    fetchAll: (params) => documents.findMany(listParams(params)),
    count: (params) => documents.count(listParams(params)),
  };
}

/** Relations lead to published versions, unless the caller asks for drafts and may read them. */
async function queryOf(strapi: Core.Strapi, { query, state }: Core.Context): Promise<Content.FindParams> {
  const { validate: checks, sanitize } = strapi.contentAPI;
  await checks.query(query, strapi.contentType(USER), { auth: state.auth });
  const route = state.route;
  return {
    status: 'published',
    ...(await sanitize.query(query, strapi.contentType(USER), { auth: state.auth, route })),
  };
}

export async function refuseTaken(
  strapi: Core.Strapi,
  { username, email }: Content.Values,
  ownId: number = 0,
): Promise<void> {
  const isTaken = async (where: Content.Filters): Promise<boolean> =>
    (await strapi.db.query(USER).count({ where: { ...where, id: { $ne: ownId } } })) > 0;
  // A member signs in with either, so a name must not be another member's address.
  if (typeof username === 'string' && (await isTaken({ $or: [{ username }, { email: username.toLowerCase() }] })))
    throw new errors.ApplicationError('Username already taken');
  if (typeof email !== 'string') return;
  const { unique_email } = await settingOf(strapi, 'advanced');
  if (await isTaken({ $or: [{ username: email }, ...(unique_email ? [{ email }] : [])] }))
    throw new errors.ApplicationError('Email already taken');
}

async function changesOf(ctx: Core.Context, member: Member): Promise<Content.Values> {
  const data = { ...bodyOf(ctx) };
  if ('email' in data) data.email = (await validate(data, { email: emailAddress })).email.toLowerCase();
  if ('username' in data) await validate(data, { username: anyText });
  if ('password' in data && !data.password) {
    if (member.provider === 'local') throw new errors.ValidationError('password.notNull');
    delete data.password;
  }
  const { role } = data;
  const count = (links: unknown): number => (Array.isArray(links) ? links.length : 0);
  if (role === null || (isRecord(role) && count(role.disconnect) > 0 && count(role.connect) === 0))
    throw new errors.ValidationError('Cannot remove role');
  return data;
}

/** A new address would count as confirmed, and would get the sign-ins of its real owner at the member's provider. */
async function keepVerifiedAddress(strapi: Core.Strapi, member: Member, { email }: Content.Values): Promise<void> {
  if (email === undefined || email === member.email?.toLowerCase()) return;
  if (member.provider !== 'local' || (await settingOf(strapi, 'advanced')).email_confirmation)
    throw new errors.ForbiddenError('You may not change email, since it has been verified. Ask an admin to change it.');
}

async function edit(
  strapi: Core.Strapi,
  ctx: Core.Context,
  member: Member,
  data: Content.Values,
): Promise<Member | null> {
  const { auth } = ctx.state;
  if (!auth?.rowLimits) return serviceOf(strapi, 'user').edit(member.id, data);
  if (auth.ability.ownedBy?.has(`${USER}.update`)) await keepVerifiedAddress(strapi, member, data);
  await strapi.contentAPI.validate.input(data, strapi.contentType(USER), { auth });
  return limitedDocuments(strapi, USER).update({ documentId: member.documentId, data, populate: ['role'] });
}

export function userController(strapi: Core.Strapi): Core.Controller {
  const fetch = async (ctx: Core.Context, id: Id): Promise<Member> =>
    sanitizeMember(strapi, ctx, await readerOf(strapi, ctx).fetch(id, await queryOf(strapi, ctx)));

  return {
    async find(ctx) {
      ctx.body = await sanitizeMember(strapi, ctx, await readerOf(strapi, ctx).fetchAll(await queryOf(strapi, ctx)));
    },

    async findOne(ctx) {
      ctx.body = await fetch(ctx, ctx.params.id!);
    },

    async me(ctx) {
      if (!ctx.state.user) return ctx.unauthorized();
      ctx.body = await fetch(ctx, ctx.state.user.id);
    },

    async count(ctx) {
      ctx.body = await readerOf(strapi, ctx).count(await queryOf(strapi, ctx));
    },

    async create(ctx) {
      const body = bodyOf(ctx);
      const { email } = await validate(body, { email: emailAddress, username: anyText, password: anyText });
      const role = body.role || (await defaultRoleId(strapi, await settingOf(strapi, 'advanced')));
      const data = { ...body, email: email.toLowerCase(), provider: 'local', role };
      await refuseTaken(strapi, data);
      ctx.created(await sanitizeMember(strapi, ctx, await serviceOf(strapi, 'user').add(data)));
    },

    async update(ctx) {
      const member = await serviceOf(strapi, 'user').fetch(ctx.params.id!);
      if (!member) throw new errors.NotFoundError('User not found');
      const data = await changesOf(ctx, member);
      const changed = Object.entries(data).filter(([name, value]) => value !== member[name]);
      await refuseTaken(strapi, Object.fromEntries(changed), member.id);
      ctx.send(await sanitizeMember(strapi, ctx, await edit(strapi, ctx, member, data)));
    },

    async destroy(ctx) {
      const removed = await serviceOf(strapi, 'user').remove({ id: toMemberId(ctx.params.id) ?? 0 });
      ctx.send(await sanitizeMember(strapi, ctx, removed));
    },
  };
}
