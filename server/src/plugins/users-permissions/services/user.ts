import { bcryptCompare, bcryptHash, type Content, type Core } from 'mortise-cms/internal';
import { issueCode } from '../codes.ts';
import { sendTemplate } from '../mail.ts';
import { apiUrlOf, builtIn, USER, type Id, type Member } from '../names.ts';
import { endSessions } from '../sessions/credentials.ts';
import { memberCacheOf, toMemberId } from '../sessions/member-cache.ts';

type Params = Content.FindParams;

export interface UserService {
  add(values: Content.Values): Promise<Member>;
  /** Gives null if there is no such member. */
  edit(id: Id, values?: Content.Values): Promise<Member | null>;
  fetch(id: Id, params?: Params): Promise<Member | null>;
  fetchAll(params?: Params): Promise<Member[]>;
  /** Gives what becomes `ctx.state.user`. */
  fetchAuthenticatedUser: (id: Id) => Promise<Member | null>;
  count(params?: Params): Promise<number>;
  remove(where: Content.Filters): Promise<Member | null>;
  /** Replaces each password in `values` with its hash, for `strapi.db.query`. */
  ensureHashedPasswords(values: Content.Values): Promise<Content.Values>;
  validatePassword(password: string, hash: string | null | undefined): Promise<boolean>;
  sendConfirmationEmail(member: Member): Promise<void>;
  /** Signs a member out everywhere. */
  endSessions(id: Id): Promise<void>;
}

/** Keeps the parameters that Strapi's service acts on, which has no pages. */
export const listParams = ({ filters, sort, fields, populate, start, limit, _q, status }: Params = {}): Params => ({
  filters,
  sort,
  fields,
  populate,
  start,
  limit,
  _q,
  status,
});

export function withId(id: Id, params: Params = {}): Params {
  const ofId = { id: toMemberId(id) ?? 0 };
  return { ...params, filters: params.filters ? { $and: [ofId, params.filters] } : ofId };
}

export function userService({ strapi }: { strapi: Core.Strapi }): UserService {
  const rows = (): Content.EntityQuery => strapi.db.query(USER);
  const findRow = (id: Id): Promise<Member | null> =>
    rows().findOne({ where: { id: toMemberId(id) ?? 0 }, select: 'id' });

  /** With a status, relations lead only to versions of that status. Without one they lead to both, as in Strapi. */
  function read(params: Params | undefined): Promise<Member[]> {
    const { fields, sort, start, status, ...rest } = listParams(params ?? {});
    if (status) return strapi.content.documents(USER).findMany({ ...rest, fields, sort, start, status });
    return rows().findMany({ ...rest, select: fields, orderBy: sort, offset: start } as object);
  }

  return {
    add: (data) => strapi.content.documents(USER).create({ data, populate: ['role'] }),

    async edit(id, data = {}) {
      const member = await findRow(id);
      return (
        member && strapi.content.documents(USER).update({ documentId: member.documentId, data, populate: ['role'] })
      );
    },

    fetch: async (id, params) => (await read(withId(id, params ?? {})))[0] ?? null,
    fetchAll: read,
    fetchAuthenticatedUser: builtIn((id) => rows().findOne({ where: { id }, populate: ['role'] })),

    count(params) {
      const { filters, _q, status } = params ?? {};
      return status
        ? strapi.content.documents(USER).count({ filters, _q, status })
        : rows().count({ filters: filters as Content.Filters, _q });
    },

    remove: (where) => rows().delete({ where }),

    async ensureHashedPasswords(values) {
      for (const [name, { type, encryption }] of Object.entries(strapi.contentType(USER)!.attributes))
        if (type === 'password' && typeof values[name] === 'string')
          values[name] = await bcryptHash(values[name], Number(encryption?.rounds) || undefined);
      return values;
    },

    validatePassword: async (password, hash) => typeof password === 'string' && bcryptCompare(password, hash),

    async sendConfirmationEmail(member) {
      const url = apiUrlOf(strapi, 'auth/email-confirmation');
      const code = await issueCode(strapi, member, 'confirmationToken');
      await sendTemplate(strapi, 'email_confirmation', member, { URL: url, CODE: code });
    },

    async endSessions(id) {
      const member = await findRow(id);
      if (!member) return;
      await endSessions(strapi, member);
      memberCacheOf(strapi).forget(member.id);
    },
  };
}
