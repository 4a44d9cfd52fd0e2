// Members are read and written under the admin's own content permissions on the user type.
import { errors, z, type Content } from 'mortise-cms/internal';
import { route, type PanelRequest } from '../../admin/route.ts';
import { unlessStale, withVersion } from '../../admin/stale-saves.ts';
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
  members: (ListedMember & { version: string })[];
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

/** Populates the role if the admin may read it. */
function populateFor({ strapi: { content }, guard }: PanelRequest): { role: { fields: string[] } } | undefined {
  const visible = content.view(USER, guard).visibleFields();
  const showsRole = visible.some(({ name }) => name === 'role') && content.access(ROLE, 'read', guard).allowed;
  return showsRole ? { role: { fields: ['id'] } } : undefined;
}

async function list(request: PanelRequest<z.output<typeof listSchema>>): Promise<MemberPage> {
  const { strapi, guard, input } = request;
  const { content, db } = strapi;
  const may = (action: Content.Action): boolean => content.access(USER, action, guard).allowed;
  if (!may('read')) throw new errors.ForbiddenError(`This needs permission to read the content type ${USER}.`);
  const populate = populateFor(request);
  const window = { start: (input.page - 1) * PAGE_SIZE, limit: PAGE_SIZE };
  const params = { _q: input.q || undefined, populate, sort: 'id:desc', ...window };
  const [members, total] = await content.findAndCount(USER, params, guard);
  const roles = populate ? await db.query(ROLE).findMany({ select: ['id', 'name', 'type'] }) : [];
  const { default_role } = await settingOf(strapi, 'advanced');
  return {
    members: members.map(toListed).map(withVersion),
    total,
    pageCount: Math.ceil(total / PAGE_SIZE),
    roles: roles.map(({ id, name, type }) => ({ id, name: name as string, isDefault: type === default_role })),
    can: { create: may('create'), update: may('update'), delete: may('delete') },
  };
}

async function findListed(request: PanelRequest): Promise<ListedMember | null> {
  const { strapi, guard, documents, params } = request;
  if (!strapi.content.access(USER, 'read', guard).allowed) return null;
  const member = await documents(USER).findOne({ documentId: params.documentId!, populate: populateFor(request) });
  return member && toListed(member);
}

/** This opens no transaction, since hashing a password inside one would hold up other writers. */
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
    handle: (request) =>
      unlessStale(request, {
        read: () => findListed(request),
        write: () => save(request),
        hashesPassword: request.input.password !== undefined,
      }),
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
