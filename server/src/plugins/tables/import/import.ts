import { join } from 'node:path';
import { errors, pacer } from 'mortise-cms/internal';
import { displayName } from '../../../shared/content-types.ts';
import { withMemberRules } from '../../../shared/members.ts';
import type { GuardedType } from '../../content-manager/services/guarded-type.ts';
import { withTempDir } from '../../upload/processing/prepare.ts';
import type { ImportOptions } from '../options.ts';
import type { ImportRun } from '../service.ts';
import { BatchPlanner, noting, type PlannedRow } from './plan.ts';
import { reportOn, type Counts, type ImportReport, type Outcome } from './report.ts';
import { Scratch, START, type Position } from './scratch.ts';
import { loadTable, type Table } from './table.ts';

/** A commit costs as much as a dozen rows. The writes of other nodes wait no longer than about this. */
const SLICE_MS = 100;
const EXAMPLES = 5;

interface Checkpoint {
  changeSet: number;
  position: Position;
  counts: Counts;
}

const noCounts = (): Counts => ({ created: 0, updated: 0, unchanged: 0, bad: 0 });

/** Writes the rows of one document. Each row is written whole or not at all. */
async function writeDocument({ type }: Table, rows: PlannedRow[], isCheck: boolean): Promise<void> {
  const { documents, guard, model, strapi } = type;
  let made: string | undefined;
  async function writeRow(planned: PlannedRow): Promise<void> {
    let documentId = planned.documentId ?? made;
    for (const { locale, data: given } of planned.writes) {
      const data = await withMemberRules(strapi, { uid: model.uid, guard, documentId, data: given });
      const params = { data, locale, merge: true, generateSlugs: true, fields: 'id' };
      const written = await (documentId ? documents.update({ documentId, ...params }) : documents.create(params));
      if (!written) throw new errors.ForbiddenError('You may not change this document.');
      documentId = written.documentId;
    }
    made = documentId;
  }
  const { db } = strapi;
  const due = rows.filter(({ problems, writes }) => problems.length === 0 && writes.length > 0);
  async function writeAll(): Promise<void> {
    for (const planned of due) await noting(planned, undefined, () => db.transaction(() => writeRow(planned)));
  }
  if (!isCheck || due.length === 0) return writeAll();
  // A single row needs no savepoint but that of the dry run.
  return due[1] ? db.rehearse(writeAll) : noting(due[0]!, undefined, () => db.rehearse(() => writeRow(due[0]!)));
}

function tally({ scratch }: Table, { counts, examples }: Outcome, rows: PlannedRow[]): void {
  for (const { row, problems, writes, changes } of rows) {
    const result = problems.length > 0 ? 'bad' : !writes[0] ? 'unchanged' : writes[0].isNew ? 'created' : 'updated';
    counts[result]++;
    if (result === 'bad')
      scratch.addBadRow({ row: row.number, cause: problems.join(' ').slice(0, 1000).toWellFormed() });
    else if (result !== 'unchanged' && examples.length < EXAMPLES) {
      const values = Object.entries(changes).map(([title, text]) => [title, text.slice(0, 80).toWellFormed()]);
      examples.push({ row: row.number, result, values: Object.fromEntries(values) });
    }
  }
}

/** Yields the table's documents a batch at a time, each as its planned rows. */
async function* planBatches(table: Table, start: Position, isCheck: boolean): AsyncGenerator<PlannedRow[][]> {
  const pace = pacer();
  for (let rows = table.scratch.batchAfter(start); rows.length > 0; rows = table.scratch.batchAfter(rows.at(-1)!)) {
    const planner = new BatchPlanner(table, isCheck);
    const documents: PlannedRow[][] = [];
    for (const planned of await planner.plan(rows)) {
      await pace();
      await planner.complete(planned);
      const last = documents.at(-1);
      if (planner.isKeyShared && last?.[0]!.row.first === planned.row.first) last.push(planned);
      else documents.push([planned]);
    }
    yield documents;
  }
}

const done = ({ created, updated, unchanged, bad }: Counts): number => created + updated + unchanged + bad;

/** Takes as many documents off the list as fit into one transaction, writes them, and gives the last row. */
async function writeSlice(
  table: Table,
  documents: PlannedRow[][],
  outcome: Outcome,
  isCheck: boolean,
): Promise<PlannedRow> {
  const { db } = table.type.strapi;
  const end = performance.now() + SLICE_MS;
  for (const pace = pacer(); ;) {
    const rows = documents.shift()!;
    await writeDocument(table, rows, isCheck);
    tally(table, outcome, rows);
    if (documents.length === 0) return rows.at(-1)!;
    const turn = pace();
    if (!turn) continue;
    // Other requests get their turn, and the transaction ends if one of them waits to write.
    await turn;
    if (db.waiting.writes > 0 || performance.now() > end) return rows.at(-1)!;
  }
}

/** Tries each document's writes and rolls them back, so that validation, permissions and hooks all have their say. */
async function check(table: Table, run: ImportRun): Promise<Outcome> {
  const outcome: Outcome = { counts: noCounts(), examples: [] };
  // Writing into the same set finds the same bad rows. If those are skipped, it only matters that some row is written.
  const endsEarly = run.changeSet !== undefined && table.options.skipBadRows && !table.options.dryRun;
  for await (const documents of planBatches(table, START, true))
    while (documents.length > 0) {
      await table.type.strapi.db.rehearse(() => writeSlice(table, documents, outcome, true));
      await run.progress?.(done(outcome.counts), table.rows, 'Checking');
      if (endsEarly && outcome.counts.created + outcome.counts.updated > 0) return outcome;
    }
  return outcome;
}

/** Each transaction saves the checkpoint with its rows, so a restart writes no row twice. */
async function stage(table: Table, { changeSet, position, counts }: Checkpoint, run: ImportRun): Promise<Outcome> {
  const { db, content } = table.type.strapi;
  const outcome: Outcome = { counts, examples: [], changeSet };
  async function stageSlice(documents: PlannedRow[][]): Promise<void> {
    // This throws if the set has been merged or discarded meanwhile, which is no fault of a row.
    await content.changeSets.update(changeSet, {});
    const { wave, first, number } = (await writeSlice(table, documents, outcome, false)).row;
    await run.saveCheckpoint?.({ changeSet, position: { wave, first, number }, counts } satisfies Checkpoint);
  }
  await content.changeSets.run(changeSet, async () => {
    for await (const documents of planBatches(table, position, false))
      while (documents.length > 0) {
        await db.transaction(() => stageSlice(documents));
        await run.progress?.(done(counts), table.rows, 'Writing');
      }
  });
  return outcome;
}

async function checkAndStage(table: Table, fileName: string, run: ImportRun): Promise<Outcome> {
  const { type, options } = table;
  const { db, content } = type.strapi;
  const subject = `${displayName(type.model)} from ${fileName}`.slice(0, 150).toWellFormed();
  let checkpoint = run.checkpoint as Checkpoint | undefined;
  if (checkpoint?.counts.bad)
    table.notes.add('The import went on after a restart, and lists only the bad rows since. A dry run lists all.');
  if (!checkpoint) {
    const checked = await check(table, run);
    const { created, updated, bad } = checked.counts;
    if (options.dryRun || created + updated === 0 || (bad > 0 && !options.skipBadRows)) return checked;
    checkpoint = await db.transaction(async () => {
      // The title warns reviewers if the import is cancelled or fails.
      const changeSet = run.changeSet ?? (await run.openSet(`Unfinished import: ${subject}`));
      const first = { changeSet, position: START, counts: noCounts() };
      await run.saveCheckpoint?.(first);
      return first;
    });
  }
  const outcome = await stage(table, checkpoint, run);
  if (run.changeSet === undefined)
    await content.changeSets.update(checkpoint.changeSet, { title: `Import: ${subject}` });
  return outcome;
}

/** Checks every row of a file, and then writes them into a change set. */
export function importTable(
  type: GuardedType,
  file: { path: string; name: string },
  options: ImportOptions,
  run: ImportRun,
): Promise<ImportReport> {
  return withTempDir(async (dir) => {
    const scratch = new Scratch(join(dir, 'table.db'));
    try {
      const table = await loadTable(type, file.path, scratch, options, run);
      return await reportOn(table, await checkAndStage(table, file.name, run), run);
    } finally {
      scratch.close();
    }
  });
}
