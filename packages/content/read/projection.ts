import { remember } from '../../utils/index.ts';
import type { Row } from '../../database/index.ts';
import type { Selection } from '../query/tree.ts';
import { columnsOf, selectList, type Column } from '../storage/columns.ts';

const ALWAYS_READ = ['id', 'documentId', 'locale', 'updatedAt', '_draft', '_version'];
/** About what a short value and its punctuation take in JSON, besides the field's name. */
const SHORT_VALUE_BYTES = 16;
/** Stands for a value that was too long to load before its size was known. Text that equals it only costs a statement. */
const TOO_LONG = '(too long)';

const projections = new WeakMap<Selection, Projection>();

const narrows = ({ children }: Selection): boolean =>
  children.some(
    (child) =>
      'items' in child && (child.narrowed || [...child.items.values()].some(({ selection }) => narrows(selection))),
  );

const bytesIn = (value: string): string => `octet_length(cast(${value} as text))`;

/** The columns of `t` that a selection needs, and the size of a row of them. */
export class Projection {
  readonly columns: Column[];
  readonly list: string;
  /** The columns whose values can have any length. */
  readonly long: Column[];
  /** The size of a row apart from those values. */
  readonly fixedBytes: number;
  readonly #capped = new Map<string, string>();

  private constructor(selection: Selection) {
    const { model, scalars, children } = selection;
    const fields = [...scalars, ...children.map(({ field }) => field)];
    const names = new Set([...ALWAYS_READ, ...fields.map(({ name }) => name)]);
    // Filtering items may have to check a grant's condition, which can be about any column.
    this.columns = columnsOf(model).filter(({ name }) => names.has(name) || narrows(selection));
    this.list = selectList(this.columns, 't');
    this.long = this.columns.filter(
      ({ name, storage }) => (storage === 'text' || storage === 'json') && !ALWAYS_READ.includes(name),
    );
    this.fixedBytes = fields.reduce((sum, { name }) => sum + name.length + SHORT_VALUE_BYTES, SHORT_VALUE_BYTES);
  }

  static of(selection: Selection): Projection {
    return remember(projections, selection, () => new Projection(selection));
  }

  /** SQL for the size of a row's long values. SQLite knows the length of a bare column without loading it. */
  longBytes(isSqlite: boolean): string {
    const sizes = this.long.map(
      ({ sql }) => `coalesce(${isSqlite ? `octet_length(t.${sql})` : bytesIn(`t.${sql}`)}, 0)`,
    );
    return sizes.join(' + ') || '0';
  }

  /** Like `list`, with a marker for each value over `cap` bytes. On PostgreSQL, `t` is a subquery that selects `list`. */
  capped(cap: number, isSqlite: boolean): string {
    const entryFor = (column: Column): string => {
      const name = `"${column.name}"`;
      if (!this.long.includes(column)) return isSqlite ? selectList([column], 't') : `t.${name}`;
      const value = isSqlite ? `t.${column.sql}` : `cast(t.${name} as text)`;
      return `case when octet_length(${value}) > ${cap} then '${TOO_LONG}' else ${value} end as ${name}`;
    };
    return remember(this.#capped, `${cap} ${isSqlite}`, () => this.columns.map(entryFor).join(', '));
  }

  hasMarker(rows: readonly Row[]): boolean {
    return this.long.some(({ name }) => rows.some((row) => row[name] === TOO_LONG));
  }

  /** For a row as the driver gave it, in which JSON is still text. */
  sizeOf(row: Row): number {
    let bytes = this.fixedBytes;
    for (const { name } of this.long) bytes += (row[name] as string | null)?.length ?? 0;
    return bytes;
  }
}
