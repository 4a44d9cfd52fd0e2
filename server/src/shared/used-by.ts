import { remember, type Content, type Core } from 'mortise-cms/internal';
import { slugOf } from './content-types.ts';
import { readTitle } from './titles.ts';
import type { UsedBy, UsingDocument } from './used-by-types.ts';

export type { UsedBy };

const MOST_DOCUMENTS = 20;
/** A document has a use for each of its fields, and for its draft and its live version. */
const MOST_USES = 5 * MOST_DOCUMENTS;

export interface UsedTarget {
  uid: string;
  documentIds: readonly string[];
  locale?: string;
}

async function describe(
  strapi: Core.Strapi,
  uses: readonly Content.Use[],
  guard: Content.Guard | undefined,
): Promise<UsingDocument | undefined> {
  const { type, documentId, status } = uses[0]!;
  const locale = uses[0]!.locale ?? undefined;
  const documents = guard ? strapi.documents.as(guard)(type) : strapi.documents(type);
  const found = await readTitle(documents, strapi.content.view(type, guard), { documentId, locale, status });
  if (!found) return undefined;
  return {
    type: slugOf(type),
    documentId,
    locale,
    title: found.title,
    fields: [...new Set(uses.map(({ field }) => field))],
    live: uses.some((use) => use.status === 'published'),
  };
}

/** Finds the documents that would lose something if these were deleted, or undefined if the caller can read none. */
export async function usedBy(
  strapi: Core.Strapi,
  { uid, documentIds, locale }: UsedTarget,
  guard: Content.Guard | undefined,
): Promise<UsedBy | undefined> {
  const uses = await strapi.content.findUses(uid, { documentIds, locale, limit: MOST_USES }, guard);
  const byDocument = new Map<string, Content.Use[]>();
  for (const use of uses)
    if (use.type !== uid || !documentIds.includes(use.documentId))
      remember(byDocument, `${use.type} ${use.documentId} ${use.locale}`, () => []).push(use);
  const documents: UsingDocument[] = [];
  for (const group of [...byDocument.values()].slice(0, MOST_DOCUMENTS)) {
    const document = await describe(strapi, group, guard);
    if (document) documents.push(document);
  }
  const hasMore = byDocument.size > MOST_DOCUMENTS || uses.length === MOST_USES;
  return documents.length > 0 ? { documents, andMore: hasMore || undefined } : undefined;
}
