import type { ActionChoice, Catalog, Permission } from '#api';

export const EVERY = '*';
/** A token with this among its permissions writes only into change sets. */
export const PROPOSE_ONLY = 'mcp:propose-only';

export const isLimited = ({ properties, conditions }: Permission): boolean =>
  Boolean(properties.fields ?? properties.locales) || conditions.length > 0;

/** Finds the permissions that give an action on a subject, including one for every type. */
export const granting = (permissions: readonly Permission[], action: ActionChoice, subject: string): Permission[] =>
  permissions.filter(
    (each) =>
      each.action === action.id &&
      (each.subject === subject || (each.subject === EVERY && !action.outsideEvery.includes(subject))),
  );

export const grant = (permissions: readonly Permission[], action: string, subject: string | null): Permission[] => [
  ...permissions,
  { action, subject, properties: {}, conditions: [] },
];

/** Taking one type out of "every type" leaves a permission for each of the others. The types' own permissions stay. */
export function withdraw(
  { types }: Catalog,
  permissions: readonly Permission[],
  action: ActionChoice,
  subject: string,
): Permission[] {
  const others = types
    .map(({ uid }) => uid)
    .filter((uid) => uid !== subject && action.subjects?.includes(uid) && !action.outsideEvery.includes(uid));
  const removed = granting(permissions, action, subject);
  return permissions.flatMap((each) => {
    if (!removed.includes(each)) return each;
    return each.subject === subject ? [] : others.map((uid) => ({ ...each, subject: uid }));
  });
}

export function presetOf({ presets }: Catalog, permissions: readonly Permission[]): string | undefined {
  const spell = (list: readonly Permission[]): string =>
    list
      .map(({ action, subject }) => `${action} ${subject}`)
      .sort()
      .join();
  if (permissions.some(isLimited)) return undefined;
  return Object.entries(presets).find(([, preset]) => spell(preset) === spell(permissions))?.[0];
}
