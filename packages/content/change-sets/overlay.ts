// A type's overlay is a table with the same columns, which holds the rows of staged documents for all sets. There,
// `_set` is the set, `_row` is the row's id, and `_changed` marks a draft that a merge with `publish` would publish.

import { quoteName, type Database } from '../../database/index.ts';
import { currentChangeSet } from '../../utils/index.ts';
import { shortName } from '../storage/names.ts';

export const overlayName = (table: string): string => shortName(`mortise_staged_${table}`);

export const overlayOf = ({ table }: { table: string }): string => quoteName(overlayName(table));

/** Gives the id of the set whose documents lie over the site, if there is one. */
export const currentSetId = (): number | undefined => currentChangeSet()?.id ?? undefined;

/** The writes into one set take turns. Each takes this lock before any other, as a merge does. */
export function lockCurrentSet(db: Database): void {
  const scope = currentChangeSet();
  if (scope && !scope.readOnly && db.dialect.forUpdate)
    db.queue('select 1 from mortise_change_sets where id = ? for update', [scope.id]);
}

/**
 * Some tables keep a set's entries beside the live ones, under a key that starts with the set's id. No uid or
 * documentId starts with digits and a colon, so the live site never finds them.
 */
export const keyInSet = (key: string, setId: number | undefined = currentSetId()): string =>
  setId === undefined ? key : `${setId}:${key}`;

/** Tests that a column holds a key of this set. ";" follows ":". */
export const isKeyOfSet = (column: string, setId: number): string =>
  `${column} >= '${setId}:' and ${column} < '${setId};'`;
