// The owners of a relation hold its links, so editing, publishing or discarding its inverse side writes to them.
import { setImmediate } from 'node:timers/promises';
import { currentActor, remember } from '../../utils/index.ts';
import type { WriteOptions } from '../operations/params.ts';
import { LIMITS } from '../query/limits.ts';
import type { UnpublishedLink } from '../query/params.ts';
import type { RelationField, StoredRow } from '../schema/model.ts';
import { lockOwners, lockPendingRelations } from '../storage/link-locks.ts';
import { moveLinkToEnd, restoreLinkOrder } from '../storage/link-order.ts';
import { otherOwnersOf, referencesIn, referenceTo, targetOf, type Target } from '../storage/links.ts';
import {
  draftedInverseFields,
  markLink,
  pendingLinks,
  type InverseLink,
  type PendingLink,
} from '../storage/pending-links.ts';
import { lockDocument } from '../storage/rows.ts';
import type { InverseEdit } from './apply-data.ts';
import { editableRow, linkContext, publishedRow, type Call } from './call.ts';
import { editLinks, inverseReferences, linkDifference } from './edit-links.ts';
import { permittedFields } from './permissions.ts';
import { refuse } from './problems.ts';
import { mayRelink, relinkDraft, relinkPublished } from './related-rows.ts';

const LINKS_PER_TURN = 25;
const NOT_PUBLISHED = 'It is not published itself. The link goes live when it is.';
const NOT_PERMITTED = 'You may not publish it.';

interface LinkChange extends InverseLink {
  /** This says whether the owner should have the link. When it is left out, the owner's draft decides. */
  isLinked?: boolean;
  wasAdded?: boolean;
}

const changesOf = (
  field: RelationField,
  row: StoredRow,
  edit: Pick<InverseEdit, 'added' | 'removed'>,
): LinkChange[] => [
  ...edit.removed.map((reference) => ({ field, owner: targetOf(reference, field, row.locale), isLinked: false })),
  ...edit.added.map((reference) => ({ field, owner: targetOf(reference, field, row.locale), isLinked: true })),
];

/** Adds a link to an owner's list, in the place that it has in `order`, or else at the end. */
function withLink(field: RelationField, links: string[], link: string, order: readonly string[] = []): string[] {
  if (!field.many) return [link];
  if (links.includes(link)) return links;
  const later = new Set(order.includes(link) ? order.slice(order.indexOf(link)) : []);
  const index = links.findIndex((other) => later.has(other));
  return links.toSpliced(index < 0 ? links.length : index, 0, link);
}

const without = (links: string[], link: string): string[] => links.filter((other) => other !== link);

/** Locks the owners and yields the links. It pauses in a long list so that other requests can run. */
async function* lockingOwners<Link extends InverseLink>(call: Call, links: readonly Link[]): AsyncGenerator<Link> {
  lockOwners(call.engine.db, links);
  for (const [index, link] of links.entries()) {
    if (index > 0 && index % LINKS_PER_TURN === 0) await setImmediate();
    yield link;
  }
}

/** Locks a document and reads its pending links, in one round trip. */
export async function lockWithPendingLinks(
  call: Call,
  documentId: string,
  fields: RelationField[],
): Promise<[versions: StoredRow[], pending: PendingLink[]]> {
  const { db } = call.engine;
  if (fields.length === 0) return [await lockDocument(db, call.model, documentId), []];
  lockPendingRelations(db, fields, documentId);
  return Promise.all([lockDocument(db, call.model, documentId), pendingLinks(db, fields, documentId)]);
}

/** Each owner is a write of its own, made while other writers wait. Only the app's code outside a request has no limit. */
export function checkInverseEditLimit({ guard }: Call, edits: readonly InverseEdit[]): void {
  const owners = edits.reduce((sum, { added, removed }) => sum + added.length + removed.length, 0);
  if (owners <= LIMITS.owners || (!guard && ['code', 'cli'].includes(currentActor().via))) return;
  const { field } = edits.find(({ added, removed }) => added.length + removed.length > 0)!;
  refuse(
    [field.name],
    `is stored in the linked documents, and this write would change ${owners} of them. The limit is ${LIMITS.owners}. ` +
      `Nothing was written. Make several writes, each with at most ${LIMITS.owners} documentIds under "connect" or "disconnect"`,
  );
}

/** Writes edits of inverse sides to the owners' drafts, and marks the links that then differ from what is live. */
export async function applyInverseEdits(call: Call, row: StoredRow, edits: readonly InverseEdit[]): Promise<void> {
  const changes = edits.flatMap((edit) => changesOf(edit.field, row, edit));
  for await (const { field, owner, isLinked } of lockingOwners(call, changes)) {
    const owning = field.owningField!;
    const link = referenceTo(row, owner.locale);
    const versions = await relinkDraft(call, owning, owner, (links) =>
      isLinked ? withLink(owning, links, link) : without(links, link),
    );
    const [draft, live] = [editableRow(field.target, versions, owner.locale), publishedRow(versions, owner.locale)];
    if (!draft?._draft) continue;
    if (live && referencesIn(live, owning).includes(link)) markLink(call.engine.db, owning, live.id, row, !isLinked);
    else if (isLinked) markLink(call.engine.db, owning, draft.id, row, true);
  }
}

/** Works out what an edit would change in the live links, which is how Strapi treats a write that publishes. */
async function liveChanges(call: Call, row: StoredRow, { field, input }: InverseEdit): Promise<LinkChange[]> {
  const context = linkContext(call, row.locale);
  const current = await inverseReferences(context, field, row, 'published');
  // A position may be beside a document that is not published.
  const unplaced = { ...input, connect: input.connect.map(({ target }) => ({ target })) };
  const wanted = await editLinks(context, field, current, unplaced, [field.name]);
  return changesOf(field, row, linkDifference(current, wanted));
}

type OwnerRows = Record<'draft' | 'live', StoredRow | undefined>;

async function rowsOf(call: Call, owner: Target): Promise<OwnerRows> {
  const versions = await lockDocument(call.engine.db, call.model, owner.documentId);
  return { draft: editableRow(call.model, versions, owner.locale), live: publishedRow(versions, owner.locale) };
}

/** Says why the caller cannot change what is live of an owner, if they cannot. */
async function reasonNotToPublish(call: Call, rows: OwnerRows): Promise<string | undefined> {
  for (const row of [rows.draft, rows.live])
    if (row && !(await permittedFields(call, 'publish', row))) return NOT_PERMITTED;
  for (const check of call.engine.linkPublishChecks) {
    const reason = await check({ uid: call.model.uid, documentId: rows.live!.documentId });
    if (reason) return reason;
  }
  return undefined;
}

/** Adding a link to a target that can have only one owner also changes the published row that has it. */
async function reasonNotToTakeTarget(
  call: Call,
  field: RelationField,
  live: StoredRow,
  target: Target,
): Promise<string | undefined> {
  for (const otherOwner of field.exclusive ? await otherOwnersOf(call.engine.db, field, live, target) : []) {
    const reason = await reasonNotToPublish(call, await rowsOf(call, otherOwner));
    if (reason) return `Another published ${call.model.uid} still has this link. ${reason}`;
  }
  return undefined;
}

/** Makes one link live, and nothing else of its owner. It gives the link back if that cannot be done. */
async function publishLink(outer: Call, row: StoredRow, change: LinkChange): Promise<UnpublishedLink | undefined> {
  const { field, owner } = change;
  const owning = field.owningField!;
  const call = { ...outer, model: field.target };
  const { db } = call.engine;
  const { draft, live } = await rowsOf(call, owner);
  const link = referenceTo(row, owner.locale);
  const isLinked = change.isLinked ?? referencesIn(draft, owning).includes(link);
  const differs = isLinked !== referencesIn(live, owning).includes(link);

  let reason = differs && !live ? NOT_PUBLISHED : undefined;
  if (differs && live) {
    reason = await reasonNotToPublish(call, { draft, live });
    if (!reason && isLinked) reason = await reasonNotToTakeTarget(call, owning, live, row);
    const relinked = (links: string[]): string[] =>
      isLinked ? withLink(owning, links, link, referencesIn(draft, owning)) : without(links, link);
    if (!reason) await relinkPublished(call, owning, owner, relinked, draft ? [draft, live] : [live]);
  }
  if (!differs && isLinked && live) {
    // An owner that went live with the link earlier takes its turn now, so that the live list has the draft's order.
    if (change.wasAdded) moveLinkToEnd(db, owning, live.id, row);
    markLink(db, owning, live.id, row, false);
  }
  if (draft && isLinked && !(reason && live)) markLink(db, owning, draft.id, row, false);
  if (!reason) return undefined;
  const isReadable = await permittedFields(call, 'read', (draft ?? live)!);
  return {
    field: field.name,
    type: call.model.uid,
    ...(isReadable && { documentId: owner.documentId, ...(owner.locale && { locale: owner.locale }) }),
    change: isLinked ? 'added' : 'removed',
    reason,
  };
}

/** Publishes the links of one call's rows, and collects those that stay unpublished. */
export class LinkPublisher {
  /** The key is the locale of the row on the inverse side. */
  readonly unpublished = new Map<string, UnpublishedLink[]>();
  /** The call may change the owners of these inverse sides. */
  readonly fields: RelationField[];
  readonly #call: Call;

  constructor(call: Call, relinksLive: WriteOptions['relinksLive'] = true) {
    this.#call = call;
    this.fields = draftedInverseFields(call.model).filter(({ name }) =>
      Array.isArray(relinksLive) ? relinksLive.includes(name) : relinksLive !== false,
    );
  }

  /** Makes live those of a document's pending links that belong to this row. */
  publishPending(row: StoredRow, pending: readonly PendingLink[]): Promise<void> {
    const ofRow = pending.filter(({ locale }) => locale === row.locale);
    return this.#publish(row, ofRow);
  }

  /**
   * Publishes the links of a write that goes live at once. If the type has drafts, its publish takes the pending ones.
   */
  async publishEdits(row: StoredRow, allEdits: readonly InverseEdit[]): Promise<void> {
    const call = this.#call;
    const edits = allEdits.filter(({ field }) => this.fields.includes(field));
    if (!call.model.draftAndPublish) {
      const fields = edits.map(({ field }) => field);
      await this.publishPending(row, await pendingLinks(call.engine.db, fields, row.documentId));
    }
    // The app's own code gets the links that it names, even where an owner's draft had the change already.
    if (!call.guard) for (const edit of edits) await this.#publish(row, await liveChanges(call, row, edit));
  }

  async #publish(row: StoredRow, changes: readonly LinkChange[]): Promise<void> {
    for await (const change of lockingOwners(this.#call, changes)) {
      const link = await publishLink(this.#call, row, change);
      if (link) remember(this.unpublished, row.locale, () => []).push(link);
    }
  }
}

/** Sets pending links back to what is live, in each owner that the caller can update. */
export async function discardLinks(outer: Call, row: StoredRow, allPending: readonly PendingLink[]): Promise<void> {
  const { db } = outer.engine;
  const pending = allPending.filter(({ locale }) => locale === row.locale);
  for await (const { field, owner } of lockingOwners(outer, pending)) {
    const owning = field.owningField!;
    const call = { ...outer, model: field.target };
    const { draft, live } = await rowsOf(call, owner);
    const link = referenceTo(row, owner.locale);
    const liveLinks = referencesIn(live, owning);
    const draftLinks = referencesIn(draft, owning);
    if (draftLinks.includes(link) === liveLinks.includes(link)) continue;
    // An owner that was taken from another document goes back to it. One that has moved on since keeps its new link.
    if (!owning.many && draftLinks.length > 0 && draftLinks[0] !== link) continue;
    const reverted = liveLinks.includes(link)
      ? withLink(owning, draftLinks, link, liveLinks)
      : without(draftLinks, link);
    if (!draft || !(await mayRelink(call, owning, draft))) continue;
    await relinkDraft(call, owning, owner, () => (owning.many ? reverted : liveLinks));
    const restored = { ...draft, [owning.name]: owning.many ? reverted : liveLinks };
    restoreLinkOrder(db, call.model, draft, restored, live?._version ?? 0);
    if (live) markLink(db, owning, live.id, row, false);
  }
}
