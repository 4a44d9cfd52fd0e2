// Overlays are made with the first change set, so a site that has none pays nothing for them.

import { quoteName, type Database } from '../../database/index.ts';
import { overlayName, overlayOf } from '../change-sets/overlay.ts';
import { sqlType } from '../storage/columns.ts';
import { indexName } from '../storage/names.ts';
import { addPrefixes } from '../storage/sort-prefixes.ts';
import { createTable } from './alter-table.ts';
import { readLayouts, writeLayouts, type Layout } from './layout.ts';

/** Describes a type's overlay, so that the code which changes the type's table can change it too. */
export function overlayLayout(layout: Layout): Layout {
  const table = overlayName(layout.table);
  const indexes: Record<string, string> = {};
  const add = (purpose: string, kind: string, columns: string): void => {
    const name = indexName(table, purpose);
    indexes[name] = `create ${kind} ${quoteName(name)} on ${quoteName(table)} (${columns})`;
  };
  // A restored layout has no indexes until the next start.
  if (Object.keys(layout.indexes).length > 0) {
    // SQLite has no statistics. It prefers these only if they start with the key and have all that the others do.
    add('_document', 'unique index', 'document_id, _set, locale, _draft');
    add('_row', 'unique index', '_row, _set, _draft, locale');
  }
  for (const [name, sql] of Object.entries(layout.indexes)) {
    const columns = /^create index .*? \((_draft, locale, .*)\)$/.exec(sql)?.[1];
    if (columns) add(name, 'index', `_set, ${columns.replace(/, id(?=,|$)/, ', _row')}`);
  }
  return { ...layout, table, indexes };
}

export function createOverlayTable(db: Database, layout: Layout): Promise<void> {
  const [integer, boolean] = [sqlType('integer', db.dialect), sqlType('boolean', db.dialect)];
  const own = [`_set ${integer} not null`, `_row ${integer} not null`, `_changed ${boolean} not null`];
  return createTable(db, overlayLayout(layout), own);
}

export async function createOverlay(db: Database, layout: Layout): Promise<void> {
  const overlay = overlayLayout(layout);
  await createOverlayTable(db, layout);
  await addPrefixes(db, undefined, overlay, false);
  for (const sql of Object.values(overlay.indexes)) await db.write(sql);
}

export const dropOverlay = (db: Database, layout: Layout): Promise<unknown> =>
  db.write(`drop table if exists ${overlayOf(layout)}`);

const lacksOverlay = ({ kind, hasOverlay }: Layout): boolean => kind !== 'component' && !hasOverlay;

/** Gives every type an overlay. From then on, schema changes keep them in line. Call it in a transaction. */
export async function createOverlays(db: Database): Promise<void> {
  if (![...(await readLayouts(db)).values()].some(lacksOverlay)) return;
  db.lock('mortise:migrations');
  // Another node may have been first.
  const layouts = [...(await readLayouts(db)).values()];
  for (const layout of layouts.filter(lacksOverlay)) {
    await createOverlay(db, layout);
    layout.hasOverlay = true;
  }
  writeLayouts(db, layouts);
}
