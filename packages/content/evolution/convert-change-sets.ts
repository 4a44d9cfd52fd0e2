// A schema change also converts what change sets hold. Staged rows must convert without loss, as live ones must. The
// states that a set keeps for its merge and its revert convert as revisions do.

import { quoteName, type Database } from '../../database/index.ts';
import { overlayOf } from '../change-sets/overlay.ts';
import { scanStaged, setsStaging } from '../change-sets/upkeep.ts';
import type { Model, StoredRow } from '../schema/model.ts';
import { takeId } from '../storage/ids.ts';
import { linksOf, nextLinkedAt } from '../storage/links.ts';
import { insertAll } from '../storage/rows.ts';
import { addPrefixes, dropPrefixes } from '../storage/sort-prefixes.ts';
import { alterColumns, draftColumns } from './alter-table.ts';
import { convertRevisions, convertSnapshot, OF_TYPE } from './convert-history.ts';
import type { Converter } from './convert.ts';
import type { Layout } from './layout.ts';
import { createOverlay, dropOverlay, overlayLayout } from './overlays.ts';
import type { Step } from './plan.ts';

const BATCH = 100;
const KEPT_STATES = ['base', 'before_merge', 'after_merge'];

const dropStagedLinks = (db: Database, uid: string): void =>
  db.queue(`delete from mortise_change_set_links where ${OF_TYPE}`, [uid, uid]);

/** Removes all that sets hold of a type that is deleted. */
export async function dropFromChangeSets(db: Database, layout: Layout): Promise<void> {
  await dropOverlay(db, layout);
  dropStagedLinks(db, layout.uid);
  db.queue(
    `delete from mortise_revision_chunks where document_id in (
       select change_set || ':' || document_id from mortise_change_set_documents where type = ?)`,
    [layout.uid],
  );
  for (const table of ['mortise_change_set_revisions', 'mortise_change_set_documents'])
    db.queue(`delete from ${table} where type = ?`, [layout.uid]);
}

/** A draft that is added when drafts are turned on takes the id of the live one, if there is one. */
async function newDraftId(db: Database, { table }: Layout, documentId: string, locale: string): Promise<number> {
  const [live] = await db.select<{ id: number }>(
    `select id from ${quoteName(table)} where document_id = ? and locale = ? and _draft = true`,
    [documentId, locale],
  );
  return live?.id ?? takeId(db, table);
}

async function alterStagedDrafts(db: Database, from: Layout, to: Layout): Promise<void> {
  if (from.draftAndPublish === to.draftAndPublish) return;
  const table = overlayOf(to);
  if (!to.draftAndPublish) return db.queue(`delete from ${table} where _draft`);
  const columns = `_set, _changed, ${draftColumns(to)}`;
  const rows = await db.select<{ id: number; document_id: string; locale: string }>(
    `select id, document_id, locale from ${table} order by id`,
  );
  for (const { id, document_id: documentId, locale } of rows)
    db.queue(`insert into ${table} (${columns}, _draft, _row) select ${columns}, true, ? from ${table} where id = ?`, [
      await newDraftId(db, to, documentId, locale),
      id,
    ]);
}

async function convertKeptRows(
  db: Database,
  converter: Converter,
  step: Step,
  rows: StoredRow[],
): Promise<StoredRow[]> {
  const [from, to] = [step.from!, step.to!];
  const kept = rows
    .filter((row) => converter.keepsLocale(step, row.locale) && (to.draftAndPublish || !row._draft))
    .map((row) => convertSnapshot(converter, step, row));
  for (const row of to.draftAndPublish && !from.draftAndPublish ? kept.slice() : [])
    kept.push({ ...row, id: await newDraftId(db, to, row.documentId, row.locale), publishedAt: null, _draft: true });
  return kept;
}

async function convertKeptStates(db: Database, converter: Converter, step: Step): Promise<void> {
  const assignments = ['type', ...KEPT_STATES].map((column) => `${column} = ?`).join(', ');
  for (let last: number | undefined = 0; last !== undefined;) {
    const documents: ({ id: number } & Record<string, string | null>)[] = await db.select(
      `select id, ${KEPT_STATES.join(', ')} from mortise_change_set_documents where id > ? and type = ? order by id limit ${BATCH}`,
      [last, step.from!.uid],
    );
    for (const document of documents) {
      const states: (string | null)[] = [];
      for (const json of KEPT_STATES.map((column) => document[column] ?? null))
        states.push(
          json && JSON.stringify(await convertKeptRows(db, converter, step, JSON.parse(json) as StoredRow[])),
        );
      db.queue(`update mortise_change_set_documents set ${assignments} where id = ?`, [
        step.to!.uid,
        ...states,
        document.id,
      ]);
    }
    last = documents[BATCH - 1]?.id;
  }
}

interface LinkMark {
  key: string;
  linkedAt: number;
  draftPending: number;
  livePending: number;
}

/** Reads by document when each staged link was made and whether it is pending, so that the rebuilt index keeps both. */
async function readLinkMarks(db: Database, from: Layout): Promise<Map<string, LinkMark>> {
  const marks = await db.select<LinkMark>(
    `select t._set || ' ' || t.document_id || ' ' || l.target as key, min(l.linked_at) as "linkedAt",
       max(case when t._draft then l.pending else 0 end) as "draftPending",
       max(case when t._draft then 0 else l.pending end) as "livePending"
     from mortise_change_set_links l cross join ${overlayOf(from)} t
     where t._set = l.change_set and t._row = l.row_id and ${OF_TYPE.replaceAll('relation', 'l.relation')}
     group by t._set, t.document_id, l.target`,
    [from.uid, from.uid],
  );
  return new Map(marks.map((mark) => [mark.key, mark]));
}

async function rebuildStagedLinks(db: Database, model: Model, marks: Map<string, LinkMark>): Promise<void> {
  const into =
    'mortise_change_set_links (relation, item, target, target_locale, change_set, row_id, linked_at, pending)';
  for (const setId of await setsStaging(db, model.uid))
    for await (const row of scanStaged(db, setId, model)) {
      const links = [...linksOf(model, row).values()].map((link) => {
        const mark = marks.get(`${setId} ${row.documentId} ${link[2]}`);
        const pending = row._draft ? mark?.draftPending : mark?.livePending;
        return [...link, setId, row.id, mark?.linkedAt ?? nextLinkedAt(), pending ?? 0];
      });
      insertAll(db, into, links);
    }
}

/** Call it once the type's own table has been changed. */
export async function alterChangeSets(
  db: Database,
  converter: Converter,
  step: Step,
  rewrites: boolean,
): Promise<void> {
  if (!step.to!.hasOverlay) return;
  if (!step.from?.hasOverlay) return createOverlay(db, step.to!);
  const [from, to] = [overlayLayout(step.from), overlayLayout(step.to!)];
  const isKept = (name: string): boolean => !rewrites && from.indexes[name] === to.indexes[name];
  // A retired type's links are indexed again when it returns.
  const marks = rewrites && step.model && (await readLinkMarks(db, step.from));

  for (const name of Object.keys(from.indexes))
    if (!isKept(name)) await db.write(`drop index if exists ${quoteName(name)}`);
  await dropPrefixes(db, from, to, rewrites);
  await alterColumns(db, converter, { ...step, from, to }, rewrites);
  await alterStagedDrafts(db, step.from, step.to!);
  await addPrefixes(db, from, to, rewrites);
  for (const [name, sql] of Object.entries(to.indexes)) if (!isKept(name)) await db.write(sql);
  if (!rewrites) return;

  await convertKeptStates(db, converter, step);
  await convertRevisions(db, converter, step, 'mortise_change_set_revisions');
  if (!marks) return;
  dropStagedLinks(db, from.uid);
  await rebuildStagedLinks(db, step.model!, marks);
}
