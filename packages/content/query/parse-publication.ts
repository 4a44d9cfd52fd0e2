import { errors } from '../../utils/index.ts';
import type { Model } from '../schema/model.ts';
import { SCALARS } from '../schema/scalars.ts';
import type { FindParams } from './params.ts';
import { allOf, ALWAYS, fieldIs, type Condition } from './tree.ts';

const has = (draft: boolean, anyLocale: boolean): Condition => ({ type: 'hasVersion', draft, anyLocale });
const not = (term: Condition): Condition => ({ type: 'not', term });

const CONDITIONS = new Map<unknown, (model: Model) => Condition>(
  Object.entries({
    'never-published': () => not(has(false, false)),
    'has-published-version': () => allOf([has(false, false), has(true, false)]),
    'never-published-document': () => not(has(false, true)),
    'has-published-version-document': () => allOf([has(false, true), has(true, true)]),
    modified: (): Condition => ({ type: 'modified', modified: true }),
    unmodified: (): Condition => ({ type: 'modified', modified: false }),
    'published-without-draft': () => not(has(true, false)),
    'published-with-draft': (model: Model) => allOf([not(fieldIs(model, 'publishedAt', null)), has(true, false)]),
  }),
);

export const PUBLICATION_FILTERS = [...CONDITIONS.keys()] as string[];

function publicationFilterOf({ publicationFilter, hasPublishedVersion }: FindParams): unknown {
  if (publicationFilter != null || hasPublishedVersion == null) return publicationFilter;
  const published = SCALARS.boolean.read(hasPublishedVersion);
  if (published === undefined) throw new errors.ValidationError('Invalid hasPublishedVersion. Use true or false.');
  return published ? 'has-published-version-document' : 'never-published-document';
}

export function parsePublication(model: Model, params: FindParams): Condition {
  const name = publicationFilterOf(params);
  if (name == null) return ALWAYS;
  const filter = CONDITIONS.get(name);
  if (!filter)
    throw new errors.ValidationError(`Invalid publicationFilter. Use one of: ${PUBLICATION_FILTERS.join(', ')}.`);
  return model.draftAndPublish ? filter(model) : ALWAYS;
}
