import { remember } from '../../utils/index.ts';
import type { Engine } from '../engine.ts';
import { accessOf, surelyAllows, type Access } from '../guard/access.ts';
import type { Guard } from '../guard/guard.ts';
import { mayHoldUrls } from '../images/rich-text.ts';
import { groupBy } from '../read/linked-rows.ts';
import { maskForRow } from '../read/row-checks.ts';
import { readableRows, scanReadable, type ScanOptions } from '../read/scan.ts';
import { selectRevisions } from '../revisions/read.ts';
import { FILE_UID, type Model, type StoredRow } from '../schema/model.ts';
import type { Target } from '../storage/links.ts';
import { fieldsHolding, linksInRow, placeOf, relationsOf, type FoundLink, type LinkPlace } from './places.ts';

export interface BrokenLink extends LinkPlace {
  /** Only a link of a published version counts as `unpublished`. */
  problem: 'deleted' | 'unpublished' | 'missing file';
  target?: { type: string; documentId: string; locale: string | null };
}

type Problems = Map<FoundLink, Pick<BrokenLink, 'problem' | 'target'>>;

async function rowsById({ db }: Engine, access: Access, ids: readonly string[]): Promise<Map<string, StoredRow[]>> {
  const found = await readableRows(db, {
    access,
    visibility: 'any',
    where: (sql) => sql.inList('t.document_id', [...new Set(ids)]),
  });
  return groupBy(
    found.map(({ row }) => row),
    (row) => row.documentId,
  );
}

/** A link to a hidden document does not show, and deleting that document must not make it show. */
async function isKnownDeleted({ db }: Engine, access: Access, { documentId, locale }: Target): Promise<boolean> {
  if (surelyAllows(access, [], locale)) return true;
  const where = 'document_id = ? and type = ? and locale = ?';
  const [last] = await selectRevisions(db, where, [documentId, access.model.uid, locale], 1);
  return last?.action === 'delete' && (await maskForRow(db, access, last.snapshot)) !== undefined;
}

async function checkRelations(engine: Engine, holder: Access, links: FoundLink[], problems: Problems): Promise<void> {
  const byAccess = new Map<Access, (FoundLink & { target: Target })[]>();
  for (const link of links) if (link.field) remember(byAccess, holder.through(link.field), () => []).push(link);
  for (const [access, own] of byAccess) {
    const { model } = access;
    if (!access.allowed || model.external) continue;
    const targets = await rowsById(
      engine,
      access,
      own.map(({ target }) => target.documentId),
    );
    for (const link of own) {
      const { documentId, locale } = link.target;
      const rows = targets.get(documentId)?.filter((row) => row.locale === locale) ?? [];
      const target = { type: model.uid, documentId, locale: locale || null };
      if (rows.length > 0) {
        if (!link.row._draft && rows.every((row) => row._draft)) problems.set(link, { problem: 'unpublished', target });
      } else if (await isKnownDeleted(engine, access, link.target))
        problems.set(link, { problem: model.uid === FILE_UID ? 'missing file' : 'deleted', target });
    }
  }
}

async function checkFileUrls(engine: Engine, links: FoundLink[], problems: Problems): Promise<void> {
  const { db, images, models } = engine;
  const urls = links.flatMap((link) => (link.field ? [] : { link, address: images.addressOf(link.written) ?? '' }));
  if (urls.length === 0 || !images.isPrepared) return;
  const known = await db.select<{ address: string; id: string }>(
    `select address, document_id as id from mortise_file_addresses where ${db.dialect.inList('address')}`,
    [db.dialect.list([...new Set(urls.map(({ address }) => address))])],
  );
  const files = await rowsById(
    engine,
    accessOf(undefined, 'read', models.get(FILE_UID)!),
    known.map(({ id }) => id),
  );
  const owners = groupBy(known, ({ address }) => address);
  for (const { link, address } of urls) {
    const isLocal = images.addressOf({ url: link.written.url })?.startsWith('/uploads/');
    if (owners.get(address)?.every(({ id }) => !files.has(id)) ?? isLocal)
      problems.set(link, { problem: 'missing file' });
  }
}

/** Yields the broken links of one document after another of a type. */
export async function* brokenLinks(
  engine: Engine,
  holder: Model,
  options: ScanOptions,
  guard: Guard | undefined,
): AsyncGenerator<BrokenLink[]> {
  const access = accessOf(guard, 'read', holder);
  const fields = fieldsHolding(holder, (field) => mayHoldUrls(field) || relationsOf(field).length > 0);
  for await (const rows of scanReadable(engine.db, { access, visibility: 'any', fields }, options)) {
    const links = rows.flatMap((row) => linksInRow(access, row));
    const problems: Problems = new Map();
    await checkRelations(engine, access, links, problems);
    await checkFileUrls(engine, links, problems);
    const broken = links
      .filter((link) => problems.has(link))
      .map((link) => ({ ...placeOf(link), ...problems.get(link)! }));
    yield* groupBy(broken, ({ documentId }) => documentId).values();
  }
}
