import { errors } from '../../utils/index.ts';
import { copyOf } from '../copy.ts';
import { NO_FIELDS } from '../guard/mask.ts';
import { readRevision } from '../revisions/read.ts';
import type { StoredRow, Values } from '../schema/model.ts';
import { SCALARS } from '../schema/scalars.ts';
import { restoreLinkOrder } from '../storage/link-order.ts';
import { markUndoneLinks, type PendingLink } from '../storage/pending-links.ts';
import { lockDocument } from '../storage/rows.ts';
import { sameValue } from '../compare/difference.ts';
import { saveRow } from '../storage/save.ts';
import { permitted, publishedRow, type Call } from '../write/call.ts';
import { withHooks } from '../write/hooks.ts';
import { LinkPublisher } from '../write/inverse-links.ts';
import { changedFields, levelWithDraft, saveAsOwner, valuesOf } from '../write/knock-on.ts';
import { refuse } from '../write/problems.ts';
import { validate } from '../write/validate.ts';
import type { PublishParams, Written } from './params.ts';
import { lockTargets, requireDrafts } from './targets.ts';

/** Shared fields go live in the other published locales too, where the caller may publish. */
async function publishShared(call: Call, live: StoredRow, versions: StoredRow[]): Promise<void> {
  const { engine, model } = call;
  const shared = model.stored.filter((field) => field.shared);
  for (const [index, other] of versions.entries()) {
    if (other._draft || other.locale === live.locale) continue;
    const differing = changedFields(shared, other, live);
    if (differing.length === 0 || !(await permitted(call, 'publish', other))) continue;
    const after = levelWithDraft(model, { ...other, ...valuesOf(differing, live) }, versions);
    versions[index] = await saveRow(engine, model, 'publish', other, after);
  }
}

/** A hook may change the scalars that go live. */
function withHookedValues({ model }: Call, row: StoredRow, data: Values = row): StoredRow {
  const result = { ...row };
  for (const field of model.declared) {
    const value = data[field.name];
    if (field.kind !== 'scalar' || value === undefined || sameValue(value, row[field.name])) continue;
    const { read, expected } = SCALARS[field.type];
    result[field.name] = value === null ? null : (read(value) ?? refuse([field.name], `must be ${expected}`));
  }
  return result;
}

interface LinksToPublish {
  links: LinkPublisher;
  /** The document's pending links, in all locales. */
  pending: readonly PendingLink[];
}

/** Copies a draft over its published row. Apps know a publish by the create hooks, since Strapi makes a new row. */
export function publishRow(
  call: Call,
  draft: StoredRow,
  versions: StoredRow[],
  { links, pending }: LinksToPublish,
): Promise<StoredRow> {
  const { engine, model, guard } = call;
  const live: StoredRow = { ...draft, publishedAt: draft.publishedAt ?? new Date().toISOString(), _draft: false };
  const { documentId, locale, publishedAt } = live;
  const scalars = model.declared.filter(({ kind }) => kind === 'scalar');
  return withHooks(
    call,
    'Create',
    () => ({ data: { ...copyOf(valuesOf(scalars, live)), documentId, publishedAt, ...(locale && { locale }) } }),
    async (hooked) => {
      // A hook may have written the document itself.
      if (hooked) versions.splice(0, Infinity, ...(await lockDocument(engine.db, model, documentId)));
      const before = publishedRow(versions, locale);
      const after = { ...(hooked ? withHookedValues(call, live, hooked.data as Values) : live), id: before?.id ?? 0 };
      const visible = (await permitted(call, 'read', draft)) ?? NO_FIELDS;
      validate(model.declared, after, { complete: true, requireLinks: guard !== undefined, visible });
      const saved = await saveAsOwner(call, 'publish', before, after);
      if (before) versions[versions.indexOf(before)] = saved;
      // A row that was live before, as a restored or unpublished one was, gets its places on inverse sides back.
      if (!draft._draft || (!before && draft._version > 1))
        restoreLinkOrder(engine.db, model, before, saved, draft._version);
      await publishShared(call, saved, versions);
      if (pending.length > 0) {
        await links.publishPending(saved, pending);
        // The document may be one of the owners itself.
        versions.splice(0, Infinity, ...(await lockDocument(engine.db, model, documentId)));
      }
      return saved;
    },
  );
}

async function onceLive({ engine, model, guard }: Call, { documentId, revisionId }: PublishParams): Promise<StoredRow> {
  const found = await readRevision(engine, guard, Number(revisionId));
  if (found?.model !== model || found.snapshot.documentId !== documentId || found.snapshot._draft)
    throw new errors.NotFoundError(`This document has no revision ${revisionId} that was published.`);
  const { _former, ...row } = found.snapshot;
  return row;
}

export async function publish(call: Call, given: PublishParams): Promise<Written> {
  requireDrafts(call);
  const earlier = given.revisionId === undefined ? undefined : await onceLive(call, given);
  const params = earlier ? { ...given, locale: earlier.locale } : given;
  // An earlier revision goes live as it was, without the links that were changed since.
  const links = new LinkPublisher(call, !earlier);
  const { documentId, versions, rows, pending } = await lockTargets(
    call,
    'publish',
    params,
    ({ _draft }) => _draft,
    links.fields,
  );
  const published: StoredRow[] = [];
  for (const draft of rows) {
    const before = publishedRow(versions, draft.locale);
    const live = await publishRow(call, earlier ?? draft, versions, { links, pending });
    // Publishing a link from its inverse side leaves the owner's date as it is, so that is what is being taken back.
    if (earlier && before?.publishedAt === live.publishedAt)
      markUndoneLinks(call.engine.db, call.model, draft, before, live);
    published.push(live);
  }
  return { documentId, rows: published, unpublishedLinks: links.unpublished };
}
