import type { Content } from 'mortise-cms/internal';

const TITLE_NAMES = ['title', 'name', 'headline', 'label'];

/** A longer text would crowd a list. */
export const LONGEST_TITLE = 200;

/** Picks the field that names a document: one called "title" or the like, or else the first short text. */
export function titleAmong(fields: readonly Content.Field[]): Content.ScalarField | undefined {
  const strings = fields
    .filter((field) => field.kind === 'scalar')
    .filter(({ type, system }) => type === 'string' && !system);
  const named = TITLE_NAMES.flatMap((wanted) => strings.filter(({ name }) => name.toLowerCase() === wanted));
  return named[0] ?? strings[0];
}
