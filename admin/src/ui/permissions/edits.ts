import type { ActionChoice, Catalog, Permission } from '#api';

export const EVERY = '*';
/** A token with this among its permissions writes only into change sets. */
export const PROPOSE_ONLY = 'mcp:propose-only';

export const isLimited = ({ properties, conditions }: Permission): boolean =>
  Boolean(properties.fields ?? properties.locales) || conditions.length > 0;

/** Finds the permissions that give an action on a subject, including one for every type. */
export const granting = (permissions: readonly Permission[], action: string, subject: string): Permission[] =>
  permissions.filter((each) => each.action === action && (each.subject === subject || each.subject === EVERY));

export const grant = (permissions: readonly Permission[], action: string, subject: string | null): Permission[] => [
  ...permissions,
  { action, subject, properties: {}, conditions: [] },
];

/** Taking one type out of "every type" leaves a permission for each of the others. */
export function withdraw(
  { types }: Catalog,
  permissions: readonly Permission[],
  action: ActionChoice,
  subject: string,
): Permission[] {
  const others = types.map(({ uid }) => uid).filter((uid) => uid !== subject && action.subjects?.includes(uid));
  return permissions.flatMap((each) => {
    if (each.action !== action.id) return each;
    if (subject === EVERY || each.subject === subject) return [];
    return each.subject === EVERY ? others.map((uid) => ({ ...each, subject: uid })) : each;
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
