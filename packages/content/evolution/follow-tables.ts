// An app's own migration may change a content table with SQL. The stored layouts must then follow, or the next schema
// change would start from tables that no longer exist.
import { listTables, quoteName, shapeOf, type Database } from '../../database/index.ts';
import { overlayName } from '../change-sets/overlay.ts';
import type { Engine } from '../engine.ts';
import { castTo, sqlType } from '../storage/columns.ts';
import { dropPrefixes } from '../storage/sort-prefixes.ts';
import { dropFromChangeSets } from './convert-change-sets.ts';
import { dropLinks, dropRevisions } from './convert-history.ts';
import { layoutOf, readLayouts, storageOfLayout, writeLayouts, type FieldLayout, type Layout } from './layout.ts';
import { overlayLayout } from './overlays.ts';

/** Gives the columns of each table, in order. */
async function columnsByTable(db: Database): Promise<Map<string, string[]>> {
  const tables = new Map<string, string[]>();
  for (const table of await listTables(db)) tables.set(table, (await shapeOf(db, table)).columns);
  return tables;
}

const alter = (db: Database, table: string, change: string): Promise<unknown> =>
  db.write(`alter table ${quoteName(table)} ${change}`);

/** The schema change that follows makes the indexes again. Their triggers are named after the table's old name. */
async function dropIndexes(db: Database, layout: Layout, table: string): Promise<void> {
  for (const name of Object.keys(layout.indexes)) await db.write(`drop index if exists ${quoteName(name)}`);
  if (table !== layout.table) await alter(db, table, `rename to ${quoteName(layout.table)}`);
  await dropPrefixes(db, layout, layout, true);
  if (table !== layout.table) await alter(db, layout.table, `rename to ${quoteName(table)}`);
  layout.indexes = {};
}

/** Gives a column that was added by hand the type that its attribute needs. */
async function retype(db: Database, table: string, field: FieldLayout): Promise<void> {
  const [column, storage] = [quoteName(field.column), storageOfLayout(field)];
  await alter(db, table, `rename column ${column} to _added`);
  await alter(db, table, `add column ${column} ${sqlType(storage, db.dialect)}`);
  await db.write(`update ${quoteName(table)} set ${column} = ${castTo(storage, '_added', db.dialect)}`);
  await alter(db, table, 'drop column _added');
}

/** Only the statements can tell a renamed column from one that was dropped while another was added. */
function renamedColumns(before: string[], after: string[], statements: readonly string[]): Map<string, string> {
  const isRenamed = (from: string, to: string): boolean =>
    statements.some((sql) => new RegExp(`rename\\s+(column\\s+)?\\W?${from}\\W?\\s+to\\s+\\W?${to}\\b`, 'i').test(sql));
  const added = after.filter((column) => !before.includes(column) && /^\w+$/.test(column));
  return new Map(before.flatMap((from) => added.filter((to) => isRenamed(from, to)).map((to) => [from, to])));
}

async function followColumns(
  { db, models }: Engine,
  layout: Layout,
  renamed: Map<string, string>,
  before: string[],
  after: string[],
): Promise<void> {
  for (const [name, field] of Object.entries(layout.fields)) {
    field.column = renamed.get(field.column) ?? field.column;
    if (after.includes(field.column)) continue;
    delete layout.fields[name];
    db.queue('delete from mortise_links where relation = ?', [`${layout.uid}/${name}`]);
  }
  const model = models.get(layout.uid);
  const known = [...before, ...renamed.values()];
  for (const [name, field] of Object.entries(model ? layoutOf(model, db.dialect).fields : {})) {
    if (field.kind !== 'scalar' || known.includes(field.column) || !after.includes(field.column)) continue;
    await retype(db, layout.table, field);
    layout.fields[name] = { ...field, unique: false };
  }
}

/** Gives a type's overlay the name and the columns that its table now has. */
async function followInOverlay(db: Database, overlay: Layout, layout: Layout): Promise<void> {
  await dropIndexes(db, overlay, overlay.table);
  const table = overlayName(layout.table);
  if (table !== overlay.table) await alter(db, overlay.table, `rename to ${quoteName(table)}`);
  for (const [name, { column }] of Object.entries(overlay.fields)) {
    const now = layout.fields[name]?.column;
    if (now === undefined) await alter(db, table, `drop column ${quoteName(column)}`);
    else if (now !== column) await alter(db, table, `rename column ${quoteName(column)} to ${quoteName(now)}`);
  }
  for (const [name, field] of Object.entries(layout.fields))
    if (!overlay.fields[name])
      await alter(db, table, `add column ${quoteName(field.column)} ${sqlType(storageOfLayout(field), db.dialect)}`);
}

/** Runs `change`, which gives the SQL that it ran, and brings the layouts in line with it. Call it in a transaction. */
export async function followTables(engine: Engine, change: () => Promise<string[]>): Promise<void> {
  const { db } = engine;
  const before = await columnsByTable(db);
  const statements = await change();
  const after = await columnsByTable(db);
  const layouts = await readLayouts(db);
  for (const layout of layouts.values()) {
    const name = new RegExp(`\\b${layout.table}\\b`, 'i');
    const ran = statements.filter((sql) => name.test(sql) && !/^\s*(select|pragma)\b/i.test(sql));
    if (layout.kind === 'component' || ran.length === 0) continue;
    const isNewName = (table: string): boolean =>
      !before.has(table) && after.get(table)!.includes('_draft') && ran.some((sql) => sql.includes(table));
    const table = after.has(layout.table) ? layout.table : [...after.keys()].find(isNewName);
    if (!table) {
      layouts.delete(layout.uid);
      dropLinks(db, layout.uid);
      await dropRevisions(db, layout.uid);
      await dropFromChangeSets(db, layout);
      continue;
    }
    // This makes search index the rows again.
    layout.rewrites++;
    if (!ran.some((sql) => /\balter\s+table\b/i.test(sql))) continue;
    const [old, now] = [before.get(layout.table)!, after.get(table)!];
    const overlay = layout.hasOverlay && structuredClone(overlayLayout(layout));
    await dropIndexes(db, layout, table);
    layout.table = table;
    await followColumns(engine, layout, renamedColumns(old, now, ran), old, now);
    if (overlay) await followInOverlay(db, overlay, layout);
  }
  writeLayouts(db, [...layouts.values()]);
  db.queue('update mortise_layout_version set version = version + 1');
}
