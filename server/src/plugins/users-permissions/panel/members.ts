// Members are read and written under the admin's own content permissions on the user type.
import { errors, z, type Content } from 'mortise-cms/internal';
import { route, type PanelRequest } from '../../admin/route.ts';
import { refuseTaken } from '../controllers/user.ts';
import { newPassword, validate } from '../controllers/validation.ts';
import { PLUGIN, ROLE, USER } from '../names.ts';
import { settingOf } from '../settings.ts';

const PAGE_SIZE = 25;
const permission = `plugin::${PLUGIN}.members.read`;

/** A value is missing where the admin may not read its field. */
export interface ListedMember {
  id: number;
  documentId: string;
  username?: string;
  email?: string;
  provider?: string;
  confirmed?: boolean;
  blocked?: boolean;
  createdAt?: string;
  role?: number;
}

export interface MemberPage {
  members: ListedMember[];
  total: number;
  pageCount: number;
  roles: { id: number; name: string; isDefault: boolean }[];
  can: Record<'create' | 'update' | 'delete', boolean>;
}

const memberSchema = z.object({
  username: z.string().trim(),
  email: z.string().trim().toLowerCase(),
  password: z.string().min(1),
  confirmed: z.boolean(),
  blocked: z.boolean(),
  role: z.int(),
});

const listSchema = z.object({ q: z.string().trim().optional(), page: z.coerce.number().int().min(1).default(1) });

const noSuchMember = (): Error => new errors.NotFoundError('There is no such member.');

function toListed(member: Content.Document): ListedMember {
  const { id, documentId, username, email, provider, confirmed, blocked, createdAt, role } = member;
  return { id, documentId, username, email, provider, confirmed, blocked, createdAt, role: role?.id };
}

async function list({ strapi, guard, input }: PanelRequest<z.output<typeof listSchema>>): Promise<MemberPage> {
  const { content, db } = strapi;
  const may = (action: Content.Action, uid: string = USER): boolean => content.access(uid, action, guard).allowed;
  if (!may('read')) throw new errors.ForbiddenError(`This needs permission to read the content type ${USER}.`);
  const visible = new Set(
    content
      .view(USER, guard)
      .visibleFields()
      .map(({ name }) => name),
  );
  const populate = visible.has('role') && may('read', ROLE) ? { role: { fields: ['id'] } } : undefined;
  const window = { start: (input.page - 1) * PAGE_SIZE, limit: PAGE_SIZE };
  const params = { _q: input.q || undefined, populate, sort: 'id:desc', ...window };
  const [members, total] = await content.findAndCount(USER, params, guard);
  const roles = populate ? await db.query(ROLE).findMany({ select: ['id', 'name', 'type'] }) : [];
  const { default_role } = await settingOf(strapi, 'advanced');
  return {
    members: members.map(toListed),
    total,
    pageCount: Math.ceil(total / PAGE_SIZE),
    roles: roles.map(({ id, name, type }) => ({ id, name: name as string, isDefault: type === default_role })),
    can: { create: may('create'), update: may('update'), delete: may('delete') },
  };
}

/** No transaction spans the checks and the write, since hashing a password inside one would hold up other writers. */
async function save({
  strapi,
  guard,
  documents,
  params: { documentId },
  input,
}: PanelRequest<Partial<z.output<typeof memberSchema>>>): Promise<{ documentId: string }> {
  const action = documentId ? 'update' : 'create';
  if (!strapi.content.access(USER, action, guard).allowed)
    throw new errors.ForbiddenError(`This needs permission to ${action} the content type ${USER}.`);
  const existing = documentId ? await documents(USER).findOne({ documentId, fields: 'id' }) : undefined;
  if (existing === null) throw noSuchMember();
  if (input.password) await validate(input, { password: newPassword(strapi) });
  await refuseTaken(strapi, input, existing?.id);
  const saved = documentId
    ? await documents(USER).update({ documentId, data: input })
    : await documents(USER).create({ data: { ...input, provider: 'local' } });
  if (!saved) throw noSuchMember();
  return { documentId: saved.documentId };
}

export const memberRoutes = [
  route({ method: 'GET', path: '/members', permission, input: listSchema, handle: list }),
  route({
    method: 'POST',
    path: '/members',
    permission,
    audit: 'member.create',
    input: memberSchema.partial({ role: true }),
    handle: save,
  }),
  route({
    method: 'PUT',
    path: '/members/:documentId',
    permission,
    audit: 'member.update',
    input: memberSchema.partial(),
    handle: save,
  }),
  route({
    method: 'DELETE',
    path: '/members/:documentId',
    permission,
    audit: 'member.delete',
    async handle({ documents, params }) {
      const { entries } = await documents(USER).delete({ documentId: params.documentId! });
      if (entries.length === 0) throw noSuchMember();
    },
  }),
];
