import { z } from 'zod';
import { errors } from '../utils/index.ts';
import type { Catalog } from './catalog.ts';
import { label, parse, unknownName } from './input.ts';

/** This matches every action or subject, including those that are added later. */
export const ANY = '*';

const names = z.array(label).max(10_000);

const permissionSchema = z.strictObject({
  action: label,
  subject: label.nullable().default(null),
  /** A list that is absent or null allows all. An empty one allows none. */
  properties: z.strictObject({ fields: names.nullish(), locales: names.nullish() }).default({}),
  /** One of them must hold. */
  conditions: names.default([]),
});

export type Permission = z.output<typeof permissionSchema>;
export type PermissionInput = string | z.input<typeof permissionSchema>;

/** Strapi's records have these keys too. Any other is refused, since ignoring a typo could grant too much. */
const RECORD_KEYS = ['id', 'documentId', 'actionParameters', 'role', 'createdAt', 'updatedAt'];

const listSchema = z
  .array(
    z.preprocess((input: object | string) => {
      if (typeof input === 'string') return { action: input };
      const entries = Object.entries(input ?? {});
      return Object.fromEntries(entries.filter(([key, value]) => value != null && !RECORD_KEYS.includes(key)));
    }, permissionSchema),
  )
  .max(10_000);

export const parsePermissions = (input: readonly PermissionInput[]): Permission[] =>
  withoutRepeats(parse('permissions', listSchema, input));

const permissionKey = ({ action, subject, properties, conditions }: Permission): string =>
  JSON.stringify([action, subject, properties.fields, properties.locales, conditions]);

export const withoutRepeats = (permissions: readonly Permission[]): Permission[] => [
  ...new Map(permissions.map((permission) => [permissionKey(permission), permission])).values(),
];

/** Only added permissions are validated, so that an action that is no longer registered blocks no change. */
export function addedTo(before: readonly Permission[], after: readonly Permission[]): Permission[] {
  const had = new Set(before.map(permissionKey));
  return after.filter((permission) => !had.has(permissionKey(permission)));
}

export const describePermission = ({ action, subject }: Permission): string =>
  subject ? `${action} on ${subject}` : action;

/** Refuses an action, subject or condition that is not registered. */
export function assertKnown(catalog: Catalog, { action, subject, conditions }: Permission): void {
  for (const id of conditions)
    if (!catalog.conditions.has(id)) throw unknownName('condition', id, catalog.conditions.keys());
  if (action === ANY) return;
  const known = catalog.actions.get(action);
  if (!known) throw unknownName('action', action, catalog.actions.keys());
  if (!known.subjects || subject === ANY) return;
  if (subject === null)
    throw new errors.ValidationError(`"${action}" needs a subject: a content type's uid, or "${ANY}" for every type.`);
  if (!known.subjects.includes(subject)) throw unknownName(`subject of ${action}`, subject, known.subjects);
}
