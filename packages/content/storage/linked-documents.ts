import { referencesIn, targetOf } from './links.ts';
import type { Model, StoredRow } from '../schema/model.ts';
import { holdersAt, pathsTo } from '../schema/paths.ts';

/** Lists the documents that a row links to, also from inside its components. */
export function linksIn(model: Model, row: StoredRow): { type: string; documentId: string }[] {
  return pathsTo(model, (field) => field.kind === 'morph' || (field.kind === 'relation' && !field.owningField)).flatMap(
    (path) => {
      const field = path.at(-1)!;
      const branches = field.kind === 'morph' ? [...field.branches.values()] : field.kind === 'relation' ? [field] : [];
      return holdersAt(row, path).flatMap((holder) =>
        branches.flatMap((branch) =>
          referencesIn(holder, branch).map((link) => ({
            type: branch.target.uid,
            documentId: targetOf(link, branch, row.locale).documentId,
          })),
        ),
      );
    },
  );
}
