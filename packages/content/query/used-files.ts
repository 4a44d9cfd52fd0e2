import { currentSetId, keyInSet, overlayOf } from '../change-sets/overlay.ts';
import { linkSource } from '../change-sets/sources.ts';
import type { Model } from '../schema/model.ts';
import type { Sql } from './sql.ts';

/** Tests whether a document of any of these types links to the file in `row`, or has its URL in a text. */
export function compileUsedFile(sql: Sql, row: string, types: readonly Model[]): string {
  const linksIn = (from: string, test: string): string =>
    `exists (select 1 from ${from} where used.target = ${row}.document_id and ${test})`;
  const imagesOf = (test: string): string =>
    `exists (select 1 from mortise_file_addresses own cross join mortise_images shown
      where own.document_id = ${row}.document_id and shown.address = own.address and ${test})`;
  const setId = currentSetId();
  // The images of staged rows are indexed under a type that starts with the set's id.
  const live = [linksIn('mortise_links used', 'true'), imagesOf(`substr(shown.type, 1, 1) not between '0' and '9'`)];
  if (setId === undefined) return `(${live.join(' or ')})`;

  // The index still lists the live rows that a set has changed or deleted, so each use has to find its row.
  const tests = types.flatMap((type) => {
    const hasRow = (id: string): string => `exists (select 1 from ${sql.rows(type)} holder where holder.id = ${id})`;
    const isStaged = `exists (select 1 from ${overlayOf(type)} s where s._set = ${setId} and s._row = shown.row_id)`;
    const ofType = `used.relation >= '${type.uid}/' and used.relation < '${type.uid}0'`;
    return [
      linksIn(`${linkSource(sql.dialect, type)} used`, `${ofType} and ${hasRow('used.row_id')}`),
      imagesOf(
        `(shown.type = '${keyInSet(type.uid)}' or shown.type = '${type.uid}' and not ${isStaged} and ${hasRow('shown.row_id')})`,
      ),
    ];
  });
  return `(${tests.join(' or ')})`;
}
