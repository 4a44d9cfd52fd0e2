import type { AnyAbility } from '@casl/ability';
import { isRecord } from '../../utils/index.ts';
import type { Filters } from '../query/params.ts';
import { FILE_UID, FOLDER_UID, isPassword, isSecret, type Model } from '../schema/model.ts';
import type { Action, Grant, Guard } from './guard.ts';

/** Strapi's media permissions have no subject, and one action covers both editing and deleting. */
const MEDIA_ACTIONS: Record<Action, string> = {
  read: 'plugin::upload.read',
  create: 'plugin::upload.assets.create',
  update: 'plugin::upload.assets.update',
  delete: 'plugin::upload.assets.update',
  publish: 'plugin::upload.assets.update',
};

export const contentAction = (action: Action): string => `plugin::content-manager.explorer.${action}`;

/** CASL's conditions are MongoDB queries, which differ from filters in a few operators and in dotted keys. */
function toFilters(query: unknown): unknown {
  if (Array.isArray(query)) return query.map(toFilters);
  if (!isRecord(query)) return query;
  const terms = Object.entries(query).map(([key, value]): unknown => {
    if (key === '$elemMatch') return toFilters(value);
    if (key === '$exists') return { $notNull: value };
    if (key === '$nor') return { $not: { $or: toFilters(value) } };
    if (key === '$nin') return { $notIn: value };
    return key.split('.').reduceRight((inner, name) => ({ [name]: inner }), toFilters(value));
  });
  return terms.length === 1 ? terms[0] : { $and: terms };
}

function conjuncts(query: Record<string, unknown>): Record<string, unknown>[] {
  return Object.entries(query).flatMap(([key, value]) =>
    key === '$and' ? (value as Record<string, unknown>[]).flatMap(conjuncts) : [{ [key]: value }],
  );
}

/** A filter drops an empty clause, so "the caller's teams" would allow everything to a caller who has none. */
function hasEmptyClause(query: unknown): boolean {
  if (Array.isArray(query)) return query.some(hasEmptyClause);
  if (!isRecord(query)) return query === undefined;
  return Object.entries(query).some(
    ([key, value]) => (key === '$or' && Array.isArray(value) && value.length === 0) || hasEmptyClause(value),
  );
}

function toGrant(conditions: unknown): Grant {
  if (conditions && hasEmptyClause(conditions)) return { filters: { id: { $in: [] } } };
  let locales: string[] | undefined;
  const others: unknown[] = [];
  for (const term of isRecord(conditions) ? conjuncts(conditions) : []) {
    const listed = isRecord(term.locale) && Object.keys(term.locale).length === 1 && term.locale.$in;
    if (Array.isArray(listed)) locales = (locales ?? (listed as string[])).filter((code) => listed.includes(code));
    else others.push(toFilters(term));
  }
  return { locales, filters: others.length > 0 ? ({ $and: others } as Filters) : undefined };
}

function grantsOf(ability: AnyAbility, action: Action, model: Model): Grant[] {
  if (model.external) return action === 'read' && ability.can(model.external.readAction, 'all') ? [{}] : [];
  const isMedia = model.uid === FILE_UID || model.uid === FOLDER_UID;
  const rules = ability.possibleRulesFor(isMedia ? MEDIA_ACTIONS[action] : contentAction(action), model.uid);
  const denials = rules.filter(({ inverted }) => inverted);
  // A denial's conditions are ignored, which can only deny more.
  if (denials.some(({ fields }) => !fields)) return [];
  const deniedFields = denials.flatMap(({ fields }) => fields ?? []);
  for (const field of model.declared) if (isSecret(field) && !isPassword(field)) deniedFields.push(field.name);
  if (action === 'create' || action === 'update')
    for (const { name, attribute } of model.declared)
      if (attribute.writePermission && !ability.can(attribute.writePermission, 'all')) deniedFields.push(name);
  return rules
    .filter(({ inverted }) => !inverted)
    .map(({ fields, conditions }) => ({ ...toGrant(conditions), fields, deniedFields }));
}

const guards = new WeakMap<AnyAbility, Guard>();

export function abilityGuard(ability: AnyAbility, userId?: number | string): Guard {
  const id = userId === undefined ? undefined : Number(userId);
  const known = guards.get(ability);
  if (known && known.userId === id) return known;
  const guard: Guard = { userId: id, grants: (action, model) => grantsOf(ability, action, model) };
  guards.set(ability, guard);
  return guard;
}
