import { currentActor, differenceOf, errors, type Content } from 'mortise-cms/internal';
import { slugOf } from '../../../shared/content-types.ts';
import { convertBlocks } from '../../../shared/markdown/index.ts';
import type { Row } from '../../../shared/result-size.ts';
import { approvalDigest } from './approval-digest.ts';
import { readVersion } from './reads.ts';
import type { DocumentReply } from './replies.ts';
import type { SelectArgs } from './selection.ts';
import type { PlannedWrite } from './writes.ts';

const MOST_OTHERS = 50;

/** A write may also change another document, or another locale of this one. */
export interface OtherChange {
  type: string;
  documentId: string;
  locale: string | undefined;
  status: Content.Status;
  action: Content.ChangeAction;
  changedFields: string[];
}

export interface DryRun {
  reply: DocumentReply;
  changes: Content.Difference[];
  /** This lists only what the caller may read, and is undefined if that is nothing. */
  alsoChanges: OtherChange[] | undefined;
  /** There are more than `alsoChanges` lists. */
  andMore: true | undefined;
  /** This is the draft's version before the write. */
  version: number | undefined;
  digest: string;
}

/** These are read inside the transaction that is rolled back. */
interface DryRunReads extends Pick<DryRun, 'reply' | 'version'> {
  before: Row | undefined;
  after: Row | undefined;
  others: Pick<DryRun, 'alsoChanges' | 'andMore'>;
  rows: Record<'before' | 'after', Content.StoredRow[]>;
}

const lockRows = async ({ type, documentId }: PlannedWrite): Promise<Content.StoredRow[]> =>
  documentId === undefined ? [] : type.strapi.content.storage.lock(type.model, documentId);

/** Every change leaves a revision under its call's id: those to shared fields, to the owners of links, and by hooks. */
async function othersChanged(
  { type, locale }: PlannedWrite,
  documentId: unknown,
  callId: string,
): Promise<Pick<DryRun, 'alsoChanges' | 'andMore'>> {
  const limit = 2 * MOST_OTHERS;
  const revisions = await type.strapi.content.revisions.list({ callId, limit }, type.guard);
  const others = revisions
    .filter((one) => one.type !== type.model.uid || one.documentId !== documentId || one.locale !== (locale ?? null))
    .map((one) => ({
      type: slugOf(one.type),
      documentId: one.documentId,
      locale: one.locale ?? undefined,
      status: one.status,
      action: one.action,
      changedFields: one.changedFields,
    }));
  return {
    alsoChanges: others.length > 0 ? others.slice(0, MOST_OTHERS).reverse() : undefined,
    andMore: others.length > MOST_OTHERS || revisions.length === limit || undefined,
  };
}

/** Makes the change, with every check and before hook of the real one, and rolls it back. */
export async function dryRun(write: PlannedWrite, { richText }: SelectArgs, callId: string): Promise<DryRun> {
  const { type, locale, changedStatus: status } = write;
  const fields = type
    .view()
    .visibleFields()
    .map(({ name }) => name);
  const read = async (documentId: unknown): Promise<Row | undefined> =>
    typeof documentId === 'string'
      ? (await readVersion(type, documentId, { locale, status, fields }))?.data
      : undefined;

  async function attempt(): Promise<DryRunReads> {
    const { documentId } = write;
    const rowsBefore = await lockRows(write);
    const draft = documentId === undefined ? undefined : await readVersion(type, documentId, { locale, fields: 'id' });
    const before = await read(documentId);
    const reply = await write.run('blocks');
    const written = documentId ?? reply.data.documentId;
    const after = await read(written);
    const others = await othersChanged(write, written, callId);
    const rows = { before: rowsBefore, after: await lockRows(write) };
    return { reply, before, after, others, rows, version: draft?.meta?.version };
  }

  const { reply, before, after, others, rows, version } = await type.strapi.db.rehearse(attempt, { short: true });
  // Markdown is made after the rollback, so that other writers do not wait for it.
  if (richText === 'markdown')
    for (const row of [before, after, reply.data]) if (row) await convertBlocks(type.model, [row]);
  const changes = differenceOf(type.model, before, after);
  return { reply, changes, ...others, version, digest: approvalDigest(write, { ...rows, changes, ...others }) };
}

/** Makes the change only if it is still the one that the preview with this digest showed. */
export function runIfUnchanged(write: PlannedWrite, digest: string): Promise<DocumentReply> {
  async function run(): Promise<DocumentReply> {
    // A lock that the dry run takes ends with its rollback.
    await lockRows(write);
    const current = await dryRun(write, {}, currentActor().callId!);
    if (current.digest === digest) return write.run();
    throw new errors.ConflictError('The document changed after this call was approved. Nothing was written.');
  }
  return write.type.strapi.db.transaction(run, { short: true });
}
