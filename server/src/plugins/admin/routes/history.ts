import { z, type Content } from 'mortise-cms/internal';
import { valuesAt } from '../changes.ts';
import { addressOf, assertLocaleIsNew, documentNotFound } from '../content/open.ts';
import { typeRoute, type TypeRequest } from '../content/types.ts';
import { Differences } from '../difference/fields.ts';
import { documentName, setName, tokenNames, userNames } from '../names.ts';
import type { Comparison, Deletion, HistoryEntry, HistoryPage } from '../shapes/content.ts';
import { DOCUMENT, inLocale } from './content.ts';

const PAGE_SIZE = 30;

const id = z.coerce.number().int();
const paged = inLocale.extend({ before: id.optional() });
const restoreSchema = z.object({ revisionId: z.int(), expectedVersion: z.int().nullable() });

/** Gives the status of the version that edits are written to. */
const editedStatus = ({ model }: TypeRequest): Content.Status => (model.draftAndPublish ? 'draft' : 'published');

const revisionsOf = (
  { strapi, model, guard }: TypeRequest,
  filter: Content.RevisionFilter,
): Promise<Content.ListedRevision[]> =>
  strapi.content.revisions.list({ type: model.uid, limit: PAGE_SIZE, ...filter }, guard);

async function pageOf(request: TypeRequest, revisions: Content.ListedRevision[]): Promise<HistoryPage> {
  const { strapi } = request;
  const authors = revisions.flatMap((revision) => [revision, revision.author ?? revision]);
  const [users, tokens] = await Promise.all([userNames(strapi), tokenNames(strapi, authors)]);
  const entries = revisions.map(async (revision): Promise<HistoryEntry> => {
    const { revisionId: id, createdAt: at, via, previousId, documentId, locale, action, changedFields } = revision;
    const nameOf = ({ userId, tokenId }: (typeof authors)[number]): string =>
      tokenId === null ? (users.get(userId) ?? via) : `Token ${tokens.get(tokenId) ?? tokenId}`;
    const set = await setName(request, revision.changeSet);
    const merge = set && { set, by: nameOf(revision), isRevert: revision.isRevert === true };
    return {
      id,
      at,
      by: nameOf(revision.author ?? revision),
      merge,
      previousId,
      documentId,
      locale,
      action,
      changedFields,
    };
  });
  return { entries: await Promise.all(entries), next: revisions[PAGE_SIZE - 1]?.revisionId };
}

async function compare(request: TypeRequest, from?: number | null, to?: number): Promise<Comparison> {
  const { strapi, guard, model } = request;
  async function at(revisionId: number | null | undefined): Promise<Content.Values | null> {
    const found = revisionId && (await strapi.content.revisions.get(revisionId, { fields: 'id' }, guard));
    return found && found.type === model.uid ? valuesAt(strapi, guard, model.uid, revisionId, 'before') : null;
  }
  return { fields: await new Differences(request).ofDocuments(model.uid, await at(from), await at(to)) };
}

async function restore(request: TypeRequest<z.output<typeof restoreSchema>>): Promise<void> {
  const { strapi, guard, service } = request;
  const documentId = request.params.documentId!;
  const { revisionId, expectedVersion } = request.input;
  const revision = await strapi.content.revisions.get(revisionId, { fields: 'id' }, guard);
  if (expectedVersion === null) await assertLocaleIsNew(request, { documentId, locale: revision?.locale ?? undefined });
  await service.restore({ documentId, revisionId, expectedVersion: expectedVersion ?? undefined, fields: 'id' });
}

export const historyRoutes = [
  typeRoute({
    method: 'GET',
    path: `${DOCUMENT}/history`,
    input: paged,
    async handle(request) {
      const address = await addressOf(request);
      if (!address.documentId) throw documentNotFound();
      const [latest] = await revisionsOf(request, { ...address, status: editedStatus(request), limit: 1 });
      const revisions = await revisionsOf(request, { ...address, before: request.input.before });
      const { entries, next } = await pageOf(request, revisions);
      // A delete has a revision for the published version too, which would show as a second one.
      const isDuplicateDelete = ({ action, status }: Content.Revision): boolean =>
        action === 'delete' && status !== editedStatus(request);
      const isDeleted = latest?.action === 'delete';
      const [lastLive] = isDeleted ? await revisionsOf(request, { ...address, status: 'published', limit: 1 }) : [];
      const name = latest && (await documentName(request.strapi, request.guard, latest.type, latest.revisionId));
      return {
        entries: entries.filter((_entry, index) => !isDuplicateDelete(revisions[index]!)),
        next,
        title: name?.title ?? address.documentId,
        /** The document was published when it was deleted. */
        wasLive: lastLive?.action === 'delete' && lastLive.callId === latest?.callId,
        current: latest && latest.action !== 'delete' ? { id: latest.revisionId, version: latest.version } : null,
      };
    },
  }),
  typeRoute({
    method: 'GET',
    path: `${DOCUMENT}/changes`,
    input: inLocale.extend({ since: id.default(-1) }),
    async handle(request) {
      const address = await addressOf(request);
      if (!address.documentId) throw documentNotFound();
      const newer: Content.ListedRevision[] = [];
      for (let full = 0; newer.length === full; full += PAGE_SIZE) {
        const filter = { ...address, status: editedStatus(request), before: newer.at(-1)?.revisionId };
        newer.push(...(await revisionsOf(request, filter)).filter(({ version }) => version > request.input.since));
      }
      const by = [...new Set((await pageOf(request, newer)).entries.map((entry) => entry.by))];
      return { ...(await compare(request, newer.at(-1)?.previousId, newer[0]?.revisionId)), by };
    },
  }),
  typeRoute({
    method: 'GET',
    path: '/content/:uid/comparison',
    input: z.object({ from: id.optional(), to: id.optional() }),
    handle: (request) => compare(request, request.input.from, request.input.to),
  }),
  typeRoute({
    method: 'GET',
    path: '/content/:uid/deleted',
    input: paged,
    async handle(request): Promise<HistoryPage<Deletion>> {
      const status = editedStatus(request);
      const { revisions, nextBefore } = await request.strapi.content.revisions.page(
        { type: request.model.uid, action: 'delete', status, before: request.input.before, limit: PAGE_SIZE },
        request.guard,
      );
      const page = await pageOf(request, revisions);
      const entries: Deletion[] = [];
      for (const entry of page.entries) {
        const filter = { documentId: entry.documentId, locale: entry.locale ?? undefined, status, limit: 1 };
        // A later revision means that the document has been restored.
        if ((await revisionsOf(request, filter))[0]?.revisionId !== entry.id) continue;
        const name = await documentName(request.strapi, request.guard, request.model.uid, entry.id);
        entries.push({ ...entry, title: name?.title ?? entry.documentId });
      }
      return { entries, next: nextBefore };
    },
  }),
  typeRoute({
    method: 'POST',
    path: `${DOCUMENT}/restore`,
    audit: 'content.restore',
    input: restoreSchema,
    handle: (request) => request.strapi.db.transaction(() => restore(request), { short: true }),
  }),
];
