import { CONTENT_VERBS, contentAction } from './actions.ts';
import { MCP_USE } from './caller.ts';
import type { Catalog } from './catalog.ts';
import { ANY, describePermission, parsePermissions, withoutRepeats, type PermissionInput } from './permissions.ts';
import { matchRole, readRoles, SUPER_ADMIN_CODE } from './records.ts';
import { assertFitsRole } from './roles.ts';
import type { Store } from './store.ts';

/** Permissions by role, as in `{ editor: ['inventory:read'] }`. */
export type DefaultGrants = Readonly<Record<string, readonly PermissionInput[]>>;

const ROLES = [
  { code: SUPER_ADMIN_CODE, name: 'Super Admin', description: 'Holds every permission.' },
  { code: 'strapi-editor', name: 'Editor', description: 'Writes and publishes content, and connects AI clients.' },
  { code: 'viewer', name: 'Viewer', description: 'Reads content.' },
];

const onEveryType = (verb: string): PermissionInput => ({ action: contentAction(verb), subject: ANY });

export const BUILT_IN_GRANTS: DefaultGrants = {
  editor: [MCP_USE, ...CONTENT_VERBS.map(onEveryType)],
  viewer: [onEveryType('read')],
};

/** Runs each step once in the life of a database, so that what an admin has removed stays removed. */
async function applyOnce(store: Store, steps: ReadonlyMap<string, () => Promise<unknown>>): Promise<void> {
  const pending = async (): Promise<string[]> => {
    const applied = await store.db.select<{ name: string }>('select name from mortise_applied_defaults');
    return [...steps.keys()].filter((name) => !applied.some((row) => row.name === name));
  };
  if ((await pending()).length === 0) return;
  await store.change(async () => {
    // Read again under the lock: another node may have been first.
    for (const name of await pending()) {
      await steps.get(name)!();
      await store.db.write('insert into mortise_applied_defaults (name) values (?)', [name]);
    }
  });
}

export async function createBuiltInRoles(store: Store): Promise<void> {
  const steps = ROLES.map(
    (role) => [`role ${role.code}`, () => store.insert('mortise_roles', { ...role, permissions: '[]' })] as const,
  );
  await applyOnce(store, new Map(steps));
  await applyDefaultGrants(store, BUILT_IN_GRANTS);
}

/** A role that does not exist yet is skipped. */
export async function applyDefaultGrants(store: Store, defaults: DefaultGrants): Promise<void> {
  const roles = await readRoles(store.db);
  const steps = new Map<string, () => Promise<void>>();
  for (const [reference, inputs] of Object.entries(defaults)) {
    const role = matchRole(roles, reference);
    if (!role || role.code === SUPER_ADMIN_CODE) continue;
    const permissions = parsePermissions(inputs);
    for (const name of permissions.map(describePermission))
      steps.set(`grant ${role.code} ${name}`, async () => {
        const held = matchRole(await readRoles(store.db), role.id)?.permissions ?? [];
        const added = permissions.filter((permission) => describePermission(permission) === name);
        await store.update('mortise_roles', role.id, {
          permissions: JSON.stringify(withoutRepeats([...held, ...added])),
        });
      });
  }
  await applyOnce(store, steps);
}

export function assertDefaultsFit(catalog: Catalog, defaults: DefaultGrants): void {
  for (const permission of parsePermissions(Object.values(defaults).flat())) assertFitsRole(catalog, permission);
}
