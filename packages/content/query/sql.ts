import { LRUCache } from 'lru-cache';
import { quoteName, type Database, type Dialect, type Row, type SqlValue } from '../../database/index.ts';
import { currentRequest, remember } from '../../utils/index.ts';
import { linkSource, rowSource, setOver } from '../change-sets/sources.ts';
import type { ComponentField, CreatorField, Model, RelationField, ScalarField } from '../schema/model.ts';
import { castTo, storageOfField } from '../storage/columns.ts';
import { relationName } from '../storage/links.ts';
import type { JoinField, Visibility, Window } from './tree.ts';

/** Where a field is looked up: in a row, or in a component inside one of its JSON columns. */
export interface Scope {
  root: Model;
  row: string;
  json?: { source: string; path: readonly string[] };
  /** The condition is tested on the whole table, and not on a few rows that were found by a key. */
  isScanned?: boolean;
  /** A row that fails the condition may still be kept, since it is under an "or" or a "not". */
  isOptional?: boolean;
  /** The row is made of parameters, so it has none of the columns that only indexes use. */
  isInMemory?: boolean;
}

export interface Range {
  from: string;
  where: string;
  scope: Scope;
}

/** A relation's links with the rows that they lead to. A link belongs to the holder whose `key` equals its `linkKey`. */
export interface Links extends Range {
  key: string;
  linkKey: string;
  /** Gives a FROM and WHERE that start at the targets which pass a test, and go from there to their links. */
  fromTargets: (test: string) => string;
}

interface Shape {
  sql: string;
  valueIndexes: number[];
}

const PLACEHOLDER = /\?(\d+)/g;
const shapes = new LRUCache<string, Shape>({ maxSize: 1_000_000, sizeCalculation: ({ sql }) => sql.length });

const shapeOf = (text: string): Shape => ({
  sql: text.replace(PLACEHOLDER, '?'),
  valueIndexes: Array.from(text.matchAll(PLACEHOLDER), ([, place]) => Number(place)),
});

/** Collects one statement's parameters, so that its text depends on the query's shape alone and is prepared once. */
export class Sql {
  readonly dialect: Dialect;
  readonly visibility: Visibility;
  readonly #db: Database;
  readonly #values: SqlValue[] = [];
  #aliases = 0;

  constructor(db: Database, visibility: Visibility) {
    this.#db = db;
    this.dialect = db.dialect;
    this.visibility = visibility;
  }

  /** A placeholder that may be used anywhere in the text, any number of times. */
  bind(value: SqlValue): string {
    return `?${this.#values.push(value) - 1}`;
  }

  select(text: string): Promise<Row[]> {
    const { sql, params } = this.#statement(text);
    return this.#db.select(sql, params, { mayBeSlow: true });
  }

  /** Gives the `total` that the statement selects. */
  count(text: string): Promise<number> {
    const { sql, params } = this.#statement(text);
    return this.#db.count(sql, params);
  }

  /** Gives a type's table, as the current change set would leave it. `documentId` says that only that one is read. */
  rows(model: Model, documentId?: string): string {
    const reads = currentRequest.get()?.reads;
    reads?.add(model.uid, documentId);
    if (reads && model.draftAndPublish && this.visibility === 'draft') reads.hasDrafts = true;
    return rowSource(this.dialect, model);
  }

  window({ limit, offset }: Window): string {
    if (limit === undefined && offset === 0) return '';
    // SQLite plans a statement again at each run if its limit is a bare parameter.
    const whole = (value: number): string => `cast(${this.bind(value)} as bigint)`;
    return ` limit ${whole(limit ?? Number.MAX_SAFE_INTEGER)} offset ${whole(offset)}`;
  }

  inList(expression: string, values: readonly (string | number)[]): string {
    return this.dialect.inList(expression, this.bind(this.dialect.list(values)));
  }

  value({ row, json }: Scope, field: ScalarField | CreatorField): string {
    if (json) return castTo(storageOfField(field), this.#extract(json, field.name), this.dialect);
    const column = `${row}.${quoteName(field.column)}`;
    return field.name === 'locale' && !field.parent.localized ? `nullif(${column}, '')` : column;
  }

  /** Keeps the rows of the status that is being read. When both are read, a link keeps the status of the row that holds it. */
  versionOf(model: Model, row: string, holder?: Scope): string {
    const status = model.draftAndPublish ? this.visibility : 'published';
    const draft =
      status !== 'any' ? String(status === 'draft') : holder?.root.draftAndPublish && `${holder.row}._draft`;
    const tests = [draft && `${row}._draft = ${draft}`, !model.localized && `${row}.locale = ''`];
    return tests.flatMap((test) => (test ? this.dialect.unselective(test) : [])).join(' and ') || 'true';
  }

  inside(scope: Scope, field: ComponentField): Scope {
    const { json } = scope;
    const source = `${scope.row}.${quoteName(field.column)}`;
    return { ...scope, json: json ? { ...json, path: [...json.path, field.name] } : { source, path: [] } };
  }

  /** The items of the JSON list at `scope`. `position` orders them. */
  items(scope: Scope): Range & { position: string } {
    const { source, path } = scope.json!;
    const item = this.alias();
    const from =
      this.dialect.name === 'sqlite'
        ? `json_each(${source}, '${sqlitePath(path)}') ${item}`
        : `json_array_elements(${source} #> '${postgresPath(path)}') with ordinality ${item}(value, key)`;
    const json = { source: `${item}.value`, path: [] };
    return { from, where: 'true', position: `${item}.key`, scope: { ...scope, json } };
  }

  linked(scope: Scope, field: JoinField): Range {
    if (field.kind === 'relation') {
      const { from, where, key, linkKey, scope: inner } = this.links(scope, field);
      return { from, where: `(${linkKey}) = (${key}) and ${where}`, scope: inner };
    }
    const { root, row } = scope;
    const other = this.alias();
    return {
      from: `${this.rows(root)} ${other}`,
      where: `${other}.document_id = ${row}.document_id and ${other}.locale <> ${row}.locale and ${this.versionOf(root, other, scope)}`,
      scope: { root, row: other },
    };
  }

  links(scope: Scope, field: RelationField): Links {
    const { target, owningField } = field;
    const [link, other] = [this.alias(), this.alias()];
    const owner = owningField ? target : scope.root;
    const owning = (row: string): [string, string] => [`${row}.id`, `${link}.row_id`];
    const targeted = (row: string): [string, string] => [
      `${row}.document_id, ${row}.locale`,
      `${link}.target, ${link}.target_locale`,
    ];
    const [key, linkKey] = (owningField ? targeted : owning)(scope.row);
    const [otherKey, otherLinkKey] = (owningField ? owning : targeted)(other);
    const item = scope.json ? castTo('integer', this.#extract(scope.json, 'id'), this.dialect) : '0';
    const [links, targets] = [`${linkSource(this.dialect, owner)} ${link}`, `${this.rows(target)} ${other}`];
    const isOfField = `${this.isRelation(link, relationName(owner, owningField ?? field))} and ${link}.item = ${item}`;
    const version = this.versionOf(target, other, scope);
    const where = `${isOfField} and (${otherLinkKey}) = (${otherKey}) and ${version}`;
    return {
      key,
      linkKey,
      // A cross join fixes SQLite's order. Left to choose, it may read a range of targets anew for each holder.
      from: `${links} cross join ${targets}`,
      // It does not fix the order for a change set's links, all of which SQLite would then read.
      fromTargets: (test) =>
        this.dialect.name === 'sqlite' && setOver(owner) !== undefined
          ? `from ${links} where ${isOfField} and (${otherLinkKey}) in (select ${otherKey} from ${targets} where ${version} and ${test})`
          : `from ${targets} cross join ${links} where ${where} and ${test}`,
      where,
      scope: { root: target, row: other },
    };
  }

  isRelation(link: string, relation: string): string {
    return this.dialect.unselective(`${link}.relation = '${relation}'`);
  }

  alias(): string {
    return `a${++this.#aliases}`;
  }

  #statement(text: string): { sql: string; params: SqlValue[] } {
    const { sql, valueIndexes } = remember(shapes, text, () => shapeOf(text));
    return { sql, params: valueIndexes.map((place) => this.#values[place] as SqlValue) };
  }

  #extract({ source, path }: NonNullable<Scope['json']>, name: string): string {
    return this.dialect.name === 'sqlite'
      ? `${source} ->> '${sqlitePath([...path, name])}'`
      : `${source} #>> '${postgresPath([...path, name])}'`;
  }
}

const sqlitePath = (path: readonly string[]): string => `$${path.map((name) => `."${name}"`).join('')}`;
const postgresPath = (path: readonly string[]): string => `{${path.map((name) => `"${name}"`).join(',')}}`;
