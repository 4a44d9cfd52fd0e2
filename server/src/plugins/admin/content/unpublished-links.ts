import type { Content } from 'mortise-cms/internal';
import { titleField } from '../names.ts';
import type { TypeRequest } from './types.ts';

const MOST_LISTED = 10;

async function ownerName(
  { strapi, guard }: TypeRequest,
  { type, documentId, locale }: Content.UnpublishedLink,
): Promise<string> {
  if (!documentId) return 'a document that you may not read';
  const field = titleField(strapi.content.view(type, guard));
  const owner = await strapi.documents.as(guard)(type).findOne({ documentId, locale, fields: field });
  return `"${String(owner?.[field] ?? documentId)}"`;
}

/** Gives a sentence for each link that a write could not make live. */
export async function describeUnpublishedLinks(
  request: TypeRequest,
  written: Pick<Content.Document, '_state'>,
): Promise<string[] | undefined> {
  const links = written._state?.unpublishedLinks;
  if (!links) return undefined;
  const sentences: string[] = [];
  for (const link of links.slice(0, MOST_LISTED)) {
    const state = link.change === 'added' ? 'is not live' : 'is still live';
    sentences.push(`In ${link.field}, the link to ${await ownerName(request, link)} ${state}. ${link.reason}`);
  }
  return links.length > MOST_LISTED ? [...sentences, `There are ${links.length - MOST_LISTED} more.`] : sentences;
}
