import type { AdminToken, Content, ContentApiToken, Core } from 'mortise-cms/internal';
import { displayName } from '../../shared/content-types.ts';
import { asTitle, fullName, titleAmong } from '../../shared/titles.ts';
import { changeSetsOf } from '../change-sets/index.ts';
import type { PanelRequest } from './route.ts';
import type { DocumentName, SetName } from './shapes/activity.ts';

export async function userNames({ access }: Core.Strapi): Promise<Map<number | null, string>> {
  const users = await access.users.findMany();
  return new Map(users.map((user) => [user.id, fullName(user) || user.email]));
}

/** Finds a token of either kind, even a revoked one. */
export const findToken = async (
  { access }: Core.Strapi,
  id: number,
): Promise<AdminToken | ContentApiToken | undefined> =>
  (await access.tokens.find(id)) ?? access.contentApi.tokens.find(id);

/** Looks up only the tokens that the records name, since a site can have thousands. */
export async function tokenNames(
  strapi: Core.Strapi,
  records: readonly { tokenId: number | null }[],
): Promise<Map<number | null, string | undefined>> {
  const ids = [...new Set(records.flatMap(({ tokenId }) => tokenId ?? []))];
  return new Map(await Promise.all(ids.map(async (id) => [id, (await findToken(strapi, id))?.name] as const)));
}

interface Author {
  userId: number | null;
  tokenId: number | null;
}

/** Gives a function that names who wrote any of these records: their token or else their user. */
export async function authorNames(
  strapi: Core.Strapi,
  records: readonly Author[],
): Promise<(author: Author) => string> {
  const [users, tokens] = [await userNames(strapi), await tokenNames(strapi, records)];
  return ({ userId, tokenId }) => tokens.get(tokenId) ?? users.get(userId) ?? (userId ? 'a deleted user' : 'Mortise');
}

/** Names a change set. One that the admin may not see has no title. */
export async function setName(
  { strapi, caller }: Pick<PanelRequest, 'strapi' | 'caller'>,
  id: unknown,
): Promise<SetName | undefined> {
  if (typeof id !== 'number') return undefined;
  const set = await changeSetsOf(strapi)
    .get(caller, id)
    .catch(() => undefined);
  return { id, title: set?.title };
}

/** Picks the field that serves as a document's title, among those that the view shows. */
export const titleField = (view: Content.View): string => titleAmong(view.visibleFields())?.name ?? 'id';

export const titleOf = (view: Content.View, document: Content.Values): string | undefined =>
  asTitle(document[titleField(view)]) || undefined;

/** Names a document as it was at a revision, or gives undefined if the guard hides it. */
export async function documentName(
  { content }: Core.Strapi,
  guard: Content.Guard,
  uid: string,
  revisionId: number,
): Promise<DocumentName | undefined> {
  if (!content.models.has(uid)) return undefined;
  const view = content.view(uid, guard);
  const revision = await content.revisions.get(revisionId, { fields: titleField(view) }, guard);
  if (!revision) return undefined;
  const { documentId, document } = revision;
  return { uid, typeName: displayName(view.model), documentId, title: titleOf(view, document) ?? documentId };
}

/**
 * Names a document by its newest title in the locale that was changed first. A change to a shared field then reaches the
 * other locales, whose titles would mislead.
 */
export async function changedDocumentName(
  strapi: Core.Strapi,
  guard: Content.Guard,
  { type, documentId, revisionIds }: Content.ChangedDocument,
): Promise<DocumentName | undefined> {
  const { revisions } = strapi.content;
  for (const id of revisionIds) {
    const first = await revisions.get(id, { fields: 'id' }, guard);
    if (!first) continue;
    const later = { type, documentId, locale: first.locale ?? undefined, before: revisionIds.at(-1)! + 1, limit: 1 };
    const [last = first] = revisionIds.length > 1 ? await revisions.list(later, guard) : [];
    return documentName(strapi, guard, type, last.revisionId);
  }
  return undefined;
}
