import type { ContentType, Input } from '#api';
import { api } from '../../api/client.ts';
import { DOCUMENT, labelOf, listed } from './naming.tsx';

const EFFECTS = {
  publish: 'also go live in',
  discard: 'also go back to what is published in',
  restore: 'are also reset in',
};

/**
 * Says what a write would change in the other locales, through the fields that all locales share, or gives '' if
 * nothing. `edited` names the shared fields that the write also saves.
 */
export async function effectOnLocales(
  type: ContentType,
  question: Omit<Input<`${typeof DOCUMENT}/shared`>, 'uid'>,
  edited: string[] = [],
): Promise<string> {
  if (type.locales.length < 2) return '';
  const others = await api.get(`${DOCUMENT}/shared`, { uid: type.uid, ...question });
  const changed = others.filter(({ fields }) => fields.length + edited.length > 0);
  if (changed.length === 0) return '';
  const fields = new Set([...changed.flatMap((other) => other.fields), ...edited]);
  const names = changed.map(({ locale }) => type.locales.find(({ code }) => code === locale)?.name ?? locale);
  return `These fields are the same in all locales, so they ${EFFECTS[question.write]} ${listed(names)}: ${listed([...fields].map(labelOf))}.`;
}
