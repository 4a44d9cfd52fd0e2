import { errors, type Content } from 'mortise-cms/internal';

const TITLE_NAMES = ['title', 'name', 'headline', 'label'];

/** A longer text would crowd a list. */
export const LONGEST_TITLE = 200;

/** Gives a value as a title, if it is text. */
export const asTitle = (value: unknown): string | undefined =>
  typeof value === 'string' ? value.slice(0, LONGEST_TITLE).toWellFormed() : undefined;

/** Picks the field that names a document: one called "title" or the like, or else the first short text. */
export function titleAmong(fields: readonly Content.Field[]): Content.ScalarField | undefined {
  const strings = fields
    .filter((field) => field.kind === 'scalar')
    .filter(({ type, system }) => type === 'string' && !system);
  const named = TITLE_NAMES.flatMap((wanted) => strings.filter(({ name }) => name.toLowerCase() === wanted));
  return named[0] ?? strings[0];
}

/** Reads a document as any read would, so that the app's middlewares can hide its title, or it, which gives undefined. */
export async function readTitle(
  documents: Content.DocumentService,
  view: Content.View,
  version: { documentId: string; locale: string | undefined; status?: Content.Status },
): Promise<{ title: string | undefined } | undefined> {
  const field = titleAmong(view.visibleFields())?.name ?? 'id';
  const found = await documents.findOne({ ...version, fields: [field] }).catch((error) => {
    if (error instanceof errors.ApplicationError) return null;
    throw error;
  });
  return found ? { title: asTitle(found[field]) } : undefined;
}

export const fullName = (person: { firstname?: unknown; lastname?: unknown } | null | undefined): string =>
  [person?.firstname, person?.lastname].filter(Boolean).join(' ');
