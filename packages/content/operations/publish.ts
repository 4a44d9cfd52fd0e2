import { errors } from '../../utils/index.ts';
import { changedFields } from '../compare/difference.ts';
import { NO_FIELDS } from '../guard/mask.ts';
import { readRevision } from '../revisions/read.ts';
import type { StoredRow } from '../schema/model.ts';
import { restoreLinkOrder } from '../storage/link-order.ts';
import { markUndoneLinks, type PendingLink } from '../storage/pending-links.ts';
import { lockDocument } from '../storage/rows.ts';
import { saveRow } from '../storage/save.ts';
import { beforePublish } from '../strapi-compat/write-hooks.ts';
import { publishedRow, sharedFields, valuesOf, type Call } from '../write/call.ts';
import { LinkPublisher } from '../write/inverse-links.ts';
import { permittedFields } from '../write/permissions.ts';
import { saveAsOwner, withDraftTimeIfEqual } from '../write/related-rows.ts';
import { validate } from '../write/validate.ts';
import type { PublishParams, Written, WrittenRow } from './params.ts';
import { lockTargets, requireDrafts } from './targets.ts';

/** Shared fields go live in the other published locales too, where the caller may publish. */
async function publishShared(call: Call, live: StoredRow, versions: StoredRow[]): Promise<void> {
  const { engine, model } = call;
  const shared = sharedFields(model);
  for (const [index, other] of versions.entries()) {
    if (other._draft || other.locale === live.locale) continue;
    const differing = changedFields(shared, other, live);
    if (differing.length === 0 || !(await permittedFields(call, 'publish', other))) continue;
    const after = withDraftTimeIfEqual(model, { ...other, ...valuesOf(differing, live) }, versions);
    versions[index] = await saveRow(engine, model, 'publish', other, after);
  }
}

interface LinksToPublish {
  links: LinkPublisher;
  /** These are the document's pending links in all locales. */
  pending: readonly PendingLink[];
}

/** Copies a draft over its published row. It keeps `versions` up to date, for the next locale of the same call. */
export async function publishRow(
  call: Call,
  draft: StoredRow,
  versions: StoredRow[],
  { links, pending }: LinksToPublish,
): Promise<WrittenRow> {
  const { engine, model, guard } = call;
  const reloadVersions = async (): Promise<unknown> =>
    versions.splice(0, Infinity, ...(await lockDocument(engine.db, model, draft.documentId)));
  const live: StoredRow = { ...draft, publishedAt: draft.publishedAt ?? new Date().toISOString(), _draft: false };

  const hooks = await beforePublish(call, live);
  // A hook may have written the document itself.
  if (hooks) await reloadVersions();
  const before = publishedRow(versions, live.locale);
  const after = { ...(hooks?.live ?? live), id: before?.id ?? 0 };

  const visible = (await permittedFields(call, 'read', draft)) ?? NO_FIELDS;
  validate(model.declared, after, { complete: true, requireLinks: guard !== undefined, visible });

  const row = await saveAsOwner(call, 'publish', before, after, versions);
  if (before) versions[versions.indexOf(before)] = row;
  // A row that was live before, as a restored or unpublished one was, gets its places on inverse sides back.
  if (!draft._draft || (!before && draft._version > 1)) restoreLinkOrder(engine.db, model, before, row, draft._version);
  await publishShared(call, row, versions);
  if (pending.length > 0) {
    await links.publishPending(row, pending);
    // The document may be one of the owners itself.
    await reloadVersions();
  }
  return { row, hookResult: hooks && (await hooks.after(row)), unpublishedLinks: links.unpublished.get(row.locale) };
}

async function publishedRevision(
  { engine, model, guard }: Call,
  { documentId, revisionId }: PublishParams,
): Promise<StoredRow> {
  const found = await readRevision(engine, guard, Number(revisionId));
  if (found?.model !== model || found.snapshot.documentId !== documentId || found.snapshot._draft)
    throw new errors.NotFoundError(`This document has no revision ${revisionId} that was published.`);
  const { _former, ...row } = found.snapshot;
  return row;
}

export async function publish(call: Call, given: PublishParams): Promise<Written> {
  requireDrafts(call);
  const earlier = given.revisionId === undefined ? undefined : await publishedRevision(call, given);
  const params = earlier ? { ...given, locale: earlier.locale } : given;
  // An earlier revision goes live as it was, without the links that were changed since.
  const links = new LinkPublisher(call, !earlier);
  const isDraft = (row: StoredRow): boolean => row._draft;
  const { documentId, versions, rows, pending } = await lockTargets(call, 'publish', params, isDraft, links.fields);
  const published: WrittenRow[] = [];
  for (const draft of rows) {
    const before = publishedRow(versions, draft.locale);
    const live = await publishRow(call, earlier ?? draft, versions, { links, pending });
    // An unchanged date means that this takes back links that were published from their inverse side.
    if (earlier && before?.publishedAt === live.row.publishedAt)
      markUndoneLinks(call.engine.db, call.model, draft, before, live.row);
    published.push(live);
  }
  return { documentId, rows: published, versions };
}
