import { quoteName, type Database } from '../../database/index.ts';
import type { StoredRow } from '../schema/model.ts';
import type { Column } from '../storage/columns.ts';
import { scanTable } from '../storage/rows.ts';
import { storageOfLayout, type Layout } from './layout.ts';

const IDENTITY: Column[] = [
  { name: 'id', sql: 'id', storage: 'integer' },
  { name: 'documentId', sql: 'document_id', storage: 'text' },
  { name: 'locale', sql: 'locale', storage: 'text' },
  { name: '_draft', sql: '_draft', storage: 'boolean' },
];

export const fieldColumns = (layout: Layout): Column[] =>
  Object.entries(layout.fields).map(([name, field]) => ({
    name,
    sql: quoteName(field.column),
    storage: storageOfLayout(field),
  }));

/** A table's rows as a layout describes them, which need not be as any schema does. */
export const scanLayout = (db: Database, table: string, columns: readonly Column[]): AsyncGenerator<StoredRow[]> =>
  scanTable(db, table, [...IDENTITY, ...columns]);
