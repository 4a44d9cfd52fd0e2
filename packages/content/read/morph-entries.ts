// Loads what one polymorphic relation leads to, for all the documents of a level, with a statement for each type.
import type { Database } from '../../database/index.ts';
import { writableLinks } from '../change-sets/sources.ts';
import { maskOf, NO_FIELDS, type Mask } from '../guard/mask.ts';
import type { MorphChild, Selection, Visibility } from '../query/tree.ts';
import type { RelationField } from '../schema/model.ts';
import { splitReference, typedReference } from '../schema/morphs.ts';
import { holdersAt } from '../schema/paths.ts';
import { referencesIn, referenceTo, relationName } from '../storage/links.ts';
import type { ReadBudget } from './budget.ts';
import { enforcePopulated, linkedRows, type Holder } from './linked-rows.ts';
import { maskOfSelected } from './select.ts';

/** An entry is a linked row, or a component that has the file in one of its media fields. */
export interface MorphEntry extends Holder {
  selection: Selection;
  mask: Mask;
}

async function branchesInUse(db: Database, { field }: MorphChild, holders: Holder[]): Promise<RelationField[]> {
  if (!field.system) {
    const uids = holders.flatMap(({ values }) => referencesIn(values, field).map((one) => splitReference(one)[0]));
    return [...new Set(uids)].flatMap((uid) => field.branches.get(uid) ?? []);
  }
  const targets = db.dialect.list(holders.map(({ row }) => row.documentId));
  const relationsIn = (table: string, only: string = ''): Promise<{ relation: string }[]> =>
    db.select(`select distinct relation from ${table} where ${only}${db.dialect.inList('target')}`, [targets]);
  const { table, only } = writableLinks();
  const rows = (await Promise.all([relationsIn('mortise_links'), only ? relationsIn(table, only) : []])).flat();
  const used = new Set(rows.map(({ relation }) => relation));
  return [...field.branches.values()].filter(({ target, owningField }) => used.has(relationName(target, owningField!)));
}

export async function morphEntries(
  db: Database,
  child: MorphChild,
  holders: Holder[],
  visibility: Visibility,
  budget: ReadBudget | undefined,
): Promise<MorphEntry[][]> {
  const { field } = child;
  const lists = holders.map((): MorphEntry[] => []);
  let total = 0;
  for (const branch of await branchesInUse(db, child, holders)) {
    const { query, selection } = child.queryOf(branch) ?? {};
    if (!query || !selection) continue;
    // The app's code asks for a file's `related` to learn whether it is in use, so it gets drafts and published rows.
    const wantsAll = field.system && visibility === 'draft' && query.access.isForCaller === undefined;
    const found = await linkedRows(
      db,
      { field: branch, query, count: false },
      holders,
      wantsAll ? 'any' : visibility,
      budget,
    );
    const components = branch.owningPath?.slice(0, -1) ?? [];
    for (const [index, rows] of found.entries()) {
      enforcePopulated((total += rows.length));
      // A row comes once for each of its components that links to the file.
      for (const row of new Map(rows.map((one) => [one.id, one])).values()) {
        const mask = components.reduce(
          (outer, step) => maskOf(outer, step) ?? NO_FIELDS,
          maskOfSelected(query.access, row),
        );
        for (const values of components.length > 0 ? holdersAt(row, branch.owningPath!) : [row])
          if (values === row || referencesIn(values, branch.owningField!).includes(holders[index]!.row.documentId))
            lists[index]!.push({ model: branch.target, row, values, selection, mask });
      }
    }
  }
  if (field.system) return lists;
  return lists.map((list, index) => {
    const { row, values } = holders[index]!;
    const ranks = new Map(referencesIn(values, field).map((reference, rank) => [reference, rank]));
    const rankOf = (entry: MorphEntry): number =>
      ranks.get(typedReference(entry.model.uid, referenceTo(entry.row, row.locale)))!;
    return list.sort((a, b) => rankOf(a) - rankOf(b)).slice(0, field.many ? undefined : 1);
  });
}
