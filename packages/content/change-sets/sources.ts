// Inside a change set, a read takes each table from a subquery: the live rows that the set has not replaced, and the
// set's own. Both databases merge such a subquery into its query, and so keep using their indexes, on these terms:
// - PostgreSQL needs the parts of the union to have no WHERE, so the tests stand outside it.
// - SQLite needs each column to have one affinity in all parts, hence the casts. It also needs a query that has no
//   aggregate (see `countable`), and that orders only by its result columns (see `Select.ordered`).
// - SQLite keeps the order of a cross join only in the last part of a union, so the large, live part comes last.

import { PREFIX_COLUMN, quoteName, type Dialect } from '../../database/index.ts';
import { currentChangeSet } from '../../utils/index.ts';
import { tableSource } from '../schema/external.ts';
import type { Model } from '../schema/model.ts';
import { castTo, columnsOf, type Column } from '../storage/columns.ts';
import { hasPrefixIndex } from '../storage/indexes.ts';
import { currentSetId, overlayOf } from './overlay.ts';

const LINK_COLUMNS = 'relation, row_id, item, target, target_locale, linked_at, pending';

const REVISION_COLUMNS = `id, type, document_id, locale, status, action, version, created_at, via, user_id, token_id,
  source, call_id, snapshot`;

/** Every part of a union has `_set` and `_is_live`. The live part claims to be of the set, so one test serves all. */
const livePart = (setId: number, columns: string, table: string): string =>
  `select ${columns}, cast(${setId} as bigint) as _set, true as _is_live from ${table}`;

/** SQLite would take the set for a good key. It is a poor one, but still better than reading the rows of all sets. */
const isOfSet = ({ name }: Dialect, setId: number): string =>
  name === 'sqlite' ? `likelihood(u._set = ${setId}, 0.1)` : `u._set = ${setId}`;

const unionOf = (dialect: Dialect, setId: number, parts: string[], ...tests: string[]): string =>
  `(select * from (${parts.join(' union all ')}) u where ${[isOfSet(dialect, setId), ...tests].join(' and ')})`;

const unlessReplaced = (replacements: string): string => `not exists (select 1 from ${replacements} and u._is_live)`;

/** Gives the id of the current set, unless the set is known to have nothing of this type. */
export function setOver(model: Model): number | undefined {
  const scope = currentChangeSet();
  return model.external || scope?.types?.has(model.uid) === false ? undefined : (scope?.id ?? undefined);
}

/** Gives the FROM and WHERE of a set's documents of one type, as `s`. */
export const stagedDocumentsOf = (setId: number, model: Model, joined: string = ''): string =>
  `mortise_change_set_documents s ${joined} where s.change_set = ${setId} and s.type = '${model.uid}'`;

function columnNames(dialect: Dialect, model: Model, columns: readonly Column[]): string[] {
  const prefixed = dialect.name === 'sqlite' ? model.declared.filter(hasPrefixIndex) : [];
  return [...columns.map(({ sql }) => sql), ...prefixed.map(({ column }) => quoteName(PREFIX_COLUMN + column))];
}

function rowsInSet(
  dialect: Dialect,
  setId: number,
  model: Model,
  columns: readonly Column[],
  live: 'none' | 'few' | 'many',
): string {
  const names = columnNames(dialect, model, columns);
  const isPublishing = currentChangeSet()!.publish && model.draftAndPublish;
  const shownIf = (test: string): string => (isPublishing ? `, ${test} as _is_shown` : '');
  const stagedPart = (isShown: string, replaced: Record<string, string> = {}): string => {
    const values: Record<string, string> = { '"id"': '_row', ...replaced };
    const list = names.map((name) => (values[name] ? `${values[name]} as ${name}` : name));
    return `select ${list.join(', ')}${shownIf(isShown)}, _set, false as _is_live from ${overlayOf(model)} o`;
  };
  const parts = [
    stagedPart(`(o._draft or not exists (select 1 from ${overlayOf(model)} d where d._set = o._set
      and d.document_id = o.document_id and d.locale = o.locale and d._draft and d._changed))`),
  ];
  const tests: string[] = [];
  if (isPublishing) {
    // Each changed draft comes a second time, as the published row. It keeps its id, and so its links.
    const asPublished = {
      _draft: castTo('boolean', 'false', dialect),
      '"published_at"': castTo('datetime', 'updated_at', dialect),
    };
    parts.push(stagedPart('(o._draft and o._changed)', asPublished));
    tests.push('u._is_shown');
  }
  if (live !== 'none') {
    parts.push(livePart(setId, names.join(', ') + shownIf('true'), quoteName(model.table)));
    const documentIds = `select s.document_id from ${stagedDocumentsOf(setId, model)}`;
    // Without the array, PostgreSQL may read the whole table to find these rows.
    const isListed = dialect.name === 'sqlite' ? `in (${documentIds})` : `= any(array(${documentIds}))`;
    const replaced = `${quoteName(model.table)} r where r.document_id ${isListed}`;
    tests.push(
      live === 'many'
        ? `not (u._is_live and u.id in (select r.id from ${replaced}))`
        : unlessReplaced(`${stagedDocumentsOf(setId, model)} and s.document_id = u.document_id`),
    );
  }
  return unionOf(dialect, setId, parts, ...tests);
}

/** Gives what stands for a type's table in a FROM. It needs an alias. */
export function rowSource(dialect: Dialect, model: Model, columns?: readonly Column[]): string {
  const setId = setOver(model);
  if (setId === undefined) return tableSource(model);
  return rowsInSet(dialect, setId, model, columns ?? columnsOf(model), 'few');
}

/** Like `rowSource`, for passing over many rows. It lists the replaced ids first, so that an index alone can be read. */
export const skippedRowSource = (dialect: Dialect, setId: number, model: Model): string =>
  rowsInSet(dialect, setId, model, columnsOf(model), 'many');

/** Gives only the rows that a set adds to `rowSource`. */
export const stagedRowSource = (dialect: Dialect, setId: number, model: Model): string =>
  rowsInSet(dialect, setId, model, columnsOf(model), 'none');

const linkParts = (setId: number): string[] => [
  `select ${LINK_COLUMNS}, change_set as _set, false as _is_live from mortise_change_set_links`,
  livePart(setId, LINK_COLUMNS, 'mortise_links'),
];

/**
 * Gives what stands for `mortise_links`, for the links that one type holds. The links of a live row that the set has
 * deleted stay in it, since they join no row.
 */
export function linkSource(dialect: Dialect, owner: Model): string {
  const setId = setOver(owner);
  if (owner.external?.links) return `(${owner.external.links})`;
  if (setId === undefined) return 'mortise_links';
  const replaced = `${overlayOf(owner)} s where s._set = ${setId} and s._row = u.row_id`;
  return unionOf(dialect, setId, linkParts(setId), unlessReplaced(replaced));
}

/**
 * Like `linkSource`, for links as `l` that are joined to their rows as `t`. Staged rows have only staged links, and live
 * rows only live ones. Saying so keeps the database from going through all links for the other two combinations.
 */
export function linksOfRows(dialect: Dialect, owner: Model): { links: string; isOfRow: string } {
  const setId = setOver(owner);
  return setId === undefined
    ? { links: linkSource(dialect, owner), isOfRow: 't.id = l.row_id' }
    : { links: unionOf(dialect, setId, linkParts(setId)), isOfRow: 't.id = l.row_id and t._is_live = l._is_live' };
}

/** Gives what stands for `mortise_revisions`. A staged document's live history ends where the set copied it. */
export function revisionSource(dialect: Dialect): string {
  const setId = currentSetId();
  if (setId === undefined) return 'mortise_revisions';
  const parts = [
    livePart(setId, `${REVISION_COLUMNS}, merged_from`, 'mortise_revisions'),
    `select ${REVISION_COLUMNS}, cast(null as text), change_set, false from mortise_change_set_revisions`,
  ];
  const later = `mortise_change_set_documents s where s.change_set = ${setId} and s.type = u.type
    and s.document_id = u.document_id and s.last_revision < u.id`;
  return `${unionOf(dialect, setId, parts, unlessReplaced(later))} revisions`;
}

/** Makes a SELECT a subquery that an aggregate can read. The limit keeps SQLite from merging the two. */
export const countable = (dialect: Dialect, select: string): string =>
  `(${select}${dialect.name === 'sqlite' ? ' limit -1' : ''})`;

/** Says where links are written. `only` starts a WHERE, and keeps it to the current set. */
export function writableLinks(): { table: string; only: string } {
  const setId = currentSetId();
  return setId === undefined
    ? { table: 'mortise_links', only: '' }
    : { table: 'mortise_change_set_links', only: `change_set = ${setId} and ` };
}
