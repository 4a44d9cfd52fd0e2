import { quoteName, type Database } from '../../database/index.ts';
import { outsideChangeSet } from '../../utils/index.ts';

async function takeFromSqlite(db: Database, table: string): Promise<{ id: number }[]> {
  const taken = await db.write<{ id: number }>(
    'update sqlite_sequence set seq = seq + 1 where name = ? returning seq as id',
    [table],
  );
  if (taken.length > 0) return taken;
  // A table has no counter until its first insert.
  return db.write('insert into sqlite_sequence (name, seq) values (?, 1) returning seq as id', [table]);
}

/** Takes the id that a table would give its next row, which it then gives to no other. Call it in a transaction. */
export async function takeId(db: Database, table: string): Promise<number> {
  const [row] = await (db.dialect.name === 'sqlite'
    ? outsideChangeSet(() => takeFromSqlite(db, table))
    : db.write<{ id: number }>(`select nextval(pg_get_serial_sequence(?, 'id')) as id`, [quoteName(table)]));
  return row!.id;
}
