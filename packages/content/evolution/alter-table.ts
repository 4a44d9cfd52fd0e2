import { quoteName, type Database } from '../../database/index.ts';
import type { Storage } from '../schema/scalars.ts';
import { encode, sqlType, type Column } from '../storage/columns.ts';
import { sameValue } from '../compare/difference.ts';
import { fieldColumns, scanLayout, type Converter } from './convert.ts';
import type { Layout } from './layout.ts';
import type { Step } from './plan.ts';

const SYSTEM_COLUMNS: [name: string, storage: Storage, rule?: string][] = [
  ['_draft', 'boolean', 'not null'],
  ['_version', 'integer', 'not null'],
  ['document_id', 'text', 'not null'],
  ['locale', 'text', 'not null'],
  ['created_at', 'datetime', 'not null'],
  ['updated_at', 'datetime', 'not null'],
  ['published_at', 'datetime'],
  ['created_by_id', 'integer'],
  ['updated_by_id', 'integer'],
];

export async function createTable(db: Database, layout: Layout, ownColumns: string[] = []): Promise<void> {
  const { dialect } = db;
  if (await db.hasTable(layout.table))
    throw new Error(
      `${layout.uid}: the table "${layout.table}" exists and belongs to something else. Choose another "collectionName".`,
    );
  // SQLite reads a row from its start, so the small columns that filters use come before the long ones.
  const rank = ({ name, storage }: Column): number => {
    const field = layout.fields[name]!;
    return storage === 'json'
      ? 2
      : Number(field.kind === 'scalar' && (field.type === 'text' || field.type === 'richtext'));
  };
  const columns = [
    `id ${dialect.serialKey}`,
    ...ownColumns,
    ...SYSTEM_COLUMNS.map(([name, storage, rule = '']) => `${name} ${sqlType(storage, dialect)} ${rule}`),
    ...fieldColumns(layout)
      .sort((a, b) => rank(a) - rank(b))
      .map(({ sql, storage }) => `${sql} ${sqlType(storage, dialect)}`),
  ];
  await db.write(`create table ${quoteName(layout.table)} (${columns.join(', ')})`);
}

async function convertRows(
  db: Database,
  converter: Converter,
  step: Step,
  old: Column[],
  added: readonly Column[],
): Promise<void> {
  const { table } = step.to!;
  const columns = [...fieldColumns(step.to!), { name: 'locale', sql: 'locale', storage: 'text' } as const];
  const isAdded = new Set(added.map(({ name }) => name));
  for await (const rows of scanLayout(db, table, old))
    for (const row of rows) {
      const converted = converter.row(step, row, (_name, _value, reason) => {
        throw new Error(`${step.to!.uid}: document ${row.documentId} changed during the conversion, and ${reason}.`);
      });
      const changed = columns.filter(({ name }) => !sameValue(isAdded.has(name) ? null : row[name], converted[name]));
      if (changed.length === 0) continue;
      db.queue(`update ${quoteName(table)} set ${changed.map(({ sql }) => `${sql} = ?`).join(', ')} where id = ?`, [
        ...changed.map(({ name, storage }) => encode(storage, converted[name])),
        row.id,
      ]);
    }
}

/** A column whose name or type changes is set aside, and dropped once its replacement is filled. */
export async function alterColumns(db: Database, converter: Converter, step: Step, rewrites: boolean): Promise<void> {
  const [from, to] = [step.from!, step.to!];
  const alter = (change: string, table: string = to.table): Promise<unknown> =>
    db.write(`alter table ${quoteName(table)} ${change}`);
  if (from.table !== to.table) await alter(`rename to ${quoteName(to.table)}`, from.table);
  const [old, wanted] = [fieldColumns(from), fieldColumns(to)];
  const stays = (column: Column, among: Column[]): boolean =>
    step.sources.get(column.name) === column.name && among.some((other) => sameValue(other, column));
  const added = wanted.filter((column) => !stays(column, old));
  const replaced = old.filter((column) => !stays(column, wanted));
  for (const [index, column] of replaced.entries()) {
    await alter(`rename column ${column.sql} to _old${index}`);
    column.sql = `_old${index}`;
  }
  for (const { sql, storage } of added) await alter(`add column ${sql} ${sqlType(storage, db.dialect)}`);
  if (rewrites) await convertRows(db, converter, step, old, added);
  for (const { sql } of replaced) await alter(`drop column ${sql}`);
}

/** Lists the columns that a new draft copies from its published row. */
export function draftColumns(layout: Layout): string {
  const system = SYSTEM_COLUMNS.map(([name]) => name).filter((name) => name !== '_draft' && name !== 'published_at');
  return [...system, ...fieldColumns(layout).map(({ sql }) => sql)].join(', ');
}

/** Turning drafts on gives each document a draft equal to it. Turning them off drops drafts, which are known to be equal. */
export async function alterDrafts(db: Database, from: Layout, to: Layout): Promise<void> {
  if (from.draftAndPublish === to.draftAndPublish) return;
  const table = quoteName(to.table);
  if (!to.draftAndPublish) {
    await db.write(`delete from ${table} where _draft`);
    return;
  }
  const columns = draftColumns(to);
  await db.write(`insert into ${table} (${columns}, _draft) select ${columns}, true from ${table} order by id`);
}
