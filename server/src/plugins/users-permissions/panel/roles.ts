import { errors, z, type Content, type Core } from 'mortise-cms/internal';
import { route, type PanelRequest } from '../../admin/route.ts';
import { unlessStale, withVersion } from '../../admin/stale-saves.ts';
import { PLUGIN, ROLE, serviceOf } from '../names.ts';
import { enabledActions, setAction, type ActionTree } from '../roles/action-tree.ts';
import { publicRoleId } from '../roles/role-cache.ts';
import { settingOf } from '../settings.ts';
import { typeOf } from '../roles/ownership.ts';

const ROLES = `plugin::${PLUGIN}.roles`;

export interface MemberRole {
  id: number;
  name: string;
  description: string;
  type: string;
  members: number;
  /** Each granted action has the relation that limits it to a member's own documents, or null. */
  grants: Record<string, string | null>;
  version: string;
}

/** The input is a difference, since an admin must hold only what they add. */
const roleSchema = z.object({
  name: z.string().trim(),
  description: z.string(),
  grant: z.record(z.string(), z.string().nullable()),
  revoke: z.array(z.string()),
});

const knownActions = (strapi: Core.Strapi): string[] => [
  ...enabledActions(serviceOf(strapi, 'users-permissions').getActions({ defaultEnable: true })).keys(),
];

async function editedPartOf(
  strapi: Core.Strapi,
  id: number | string,
): Promise<Pick<MemberRole, 'name' | 'description' | 'grants'>> {
  const { name, description, permissions } = await serviceOf(strapi, 'role').findOne(id);
  const grants = [...enabledActions(permissions)].map(([action, { ownedBy }]) => [action, ownedBy ?? null]);
  return { name, description: description ?? '', grants: Object.fromEntries(grants) };
}

async function describe(strapi: Core.Strapi, { id, type, nb_users }: Content.Document): Promise<MemberRole> {
  return { id, type, members: nb_users, ...withVersion(await editedPartOf(strapi, id)) };
}

async function save({ strapi, caller, params, input }: PanelRequest<z.output<typeof roleSchema>>): Promise<void> {
  const { name, description, grant, revoke } = input;
  const [roles, granted, known] = [serviceOf(strapi, 'role'), Object.keys(grant), new Set(knownActions(strapi))];
  const unknown = granted.find((action) => !known.has(action));
  if (unknown) throw new errors.ValidationError(`There is no action "${unknown}". Reload the page.`);
  if (granted.length > 0) await strapi.access.contentApi.assertMayGrant(granted, caller.user);
  await strapi.db.transaction(async () => {
    strapi.db.lock(PLUGIN);
    const permissions: ActionTree = params.id ? (await roles.findOne(params.id)).permissions : {};
    for (const action of revoke) setAction(permissions, action, { enabled: false });
    for (const action of granted) setAction(permissions, action, { enabled: true, ownedBy: grant[action] });
    if (params.id) await roles.updateRole(params.id, { name, description, permissions });
    else await roles.createRole({ name, description, permissions });
  });
}

export const roleRoutes = [
  route({
    method: 'GET',
    path: '/member-roles',
    permission: `${ROLES}.read`,
    async handle({ strapi }) {
      const service = serviceOf(strapi, 'role');
      const actions = knownActions(strapi);
      const owners = [...new Set(actions.map(typeOf))];
      return {
        roles: await Promise.all((await service.find()).map((role) => describe(strapi, role))),
        actions,
        ownerRelations: Object.fromEntries(owners.map((uid) => [uid, service.ownerRelations(uid)])),
      };
    },
  }),
  route({
    method: 'POST',
    path: '/member-roles',
    permission: `${ROLES}.create`,
    audit: 'member-role.create',
    input: roleSchema,
    handle: save,
  }),
  route({
    method: 'PUT',
    path: '/member-roles/:id(\\d{1,9})',
    permission: `${ROLES}.update`,
    audit: 'member-role.update',
    input: roleSchema,
    handle: (request) =>
      unlessStale(request, {
        read: () => editedPartOf(request.strapi, request.params.id!),
        write: () => save(request),
      }),
  }),
  route({
    method: 'DELETE',
    path: '/member-roles/:id(\\d{1,9})',
    permission: `${ROLES}.delete`,
    audit: 'member-role.delete',
    async handle({ strapi, params }) {
      const role = await strapi.db.query(ROLE).findOne({ where: { id: Number(params.id) } });
      if (role?.type === 'public') throw new errors.ValidationError('The Public role cannot be deleted.');
      if (role?.type === (await settingOf(strapi, 'advanced')).default_role)
        throw new errors.ValidationError('New members get this role. Choose another default role first.');
      await serviceOf(strapi, 'role').deleteRole(params.id!, await publicRoleId(strapi));
    },
  }),
];
