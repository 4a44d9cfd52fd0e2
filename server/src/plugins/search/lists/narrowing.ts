// The search index narrows the panel's lists by adding a condition to the engine's own query, under the same guard.
import { currentChangeSet, type Content, type Core } from 'mortise-cms/internal';

/** Up to this many rows are looked up by their ids. More are common enough to be found by reading a list in order. */
export const FEW = 1500;

export interface ListScope {
  strapi: Core.Strapi;
  uid: string;
  guard: Content.Guard;
  locale: string | undefined;
}

export interface Narrowing {
  where: Content.Condition;
  /** If `where` keeps many rows, this keeps some of them and is quick to count. */
  sample?: Content.Condition;
}

export const allOf = (terms: Content.Condition[]): Content.Condition => ({ type: 'and', terms });
export const anyOf = (terms: Content.Condition[]): Content.Condition => ({ type: 'or', terms });

export function idIn(model: Content.Model, ids: readonly number[], negated: boolean = false): Content.Condition {
  const field = model.fields.get('id') as Content.ScalarField;
  return { type: 'test', field, comparison: 'in', value: ids, ignoreCase: false, negated };
}

export const refined = (conditions: Content.Condition[], countUpTo?: number): Pick<Content.FindParams, '_refine'> => ({
  _refine: () => ({ where: allOf(conditions), countUpTo }),
});

/** Gives the locale as the rows that a list reads have it stored. */
export async function storedLocale({ strapi, uid, guard, locale }: ListScope): Promise<string> {
  const access = strapi.content.access(uid, 'read', guard);
  return access.model.localized ? locale || access.defaultLocale(await strapi.content.locales()) : '';
}

/** Lists the documents that the change set in force has written. The index knows only their live versions. */
export async function stagedIds({ strapi, uid }: ListScope): Promise<string[]> {
  const set = currentChangeSet()?.id;
  const staged = set ? await strapi.content.changeSets.stagedKeys(set, { type: uid }) : [];
  return staged.map(({ documentId }) => documentId);
}
