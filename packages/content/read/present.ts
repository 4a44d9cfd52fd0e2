import { merged } from '../../utils/index.ts';
import type { Engine } from '../engine.ts';
import { NO_FIELDS, type Mask } from '../guard/mask.ts';
import type { Document } from '../query/params.ts';
import type { Query, Visibility } from '../query/tree.ts';
import type { StoredRow } from '../schema/model.ts';
import { ReadBudget } from './budget.ts';
import { Presenter } from './presenter.ts';
import { maskForRow } from './row-checks.ts';
import { maskOfSelected } from './select.ts';
import { statesOf } from './state.ts';

export interface Presentation {
  query: Query;
  visibility: Visibility;
  withState?: boolean;
  /** The documents are known to have no other rows. */
  isSole?: boolean;
}

export async function presentMasked(
  engine: Engine,
  { query, visibility, withState, isSole }: Presentation,
  rows: readonly StoredRow[],
  masks: readonly Mask[],
): Promise<Document[]> {
  const presenter = new Presenter(engine, visibility, ReadBudget.of(query.access));
  const [states, documents] = await Promise.all([
    withState && statesOf(engine.db, query.access, rows, isSole),
    presenter.present(query.selection, rows, masks),
  ]);
  return states
    ? documents.map((document, index) => merged(document, { _state: states[index] }) as Document)
    : documents;
}

/** For rows that the query itself selected. */
export const presentSelected = (engine: Engine, how: Presentation, rows: readonly StoredRow[]): Promise<Document[]> =>
  presentMasked(
    engine,
    how,
    rows,
    rows.map((row) => maskOfSelected(how.query.access, row)),
  );

/** For whole rows in memory. Of a row that the caller may write but not read, it gives only ids and times. */
export async function presentWhole(engine: Engine, how: Presentation, rows: readonly StoredRow[]): Promise<Document[]> {
  const masks: Mask[] = [];
  for (const row of rows) masks.push((await maskForRow(engine.db, how.query.access, row)) ?? NO_FIELDS);
  return presentMasked(engine, how, rows, masks);
}
