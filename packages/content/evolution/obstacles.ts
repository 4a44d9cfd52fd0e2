import { createHash } from 'node:crypto';
import type { Database } from '../../database/index.ts';
import { remember } from '../../utils/index.ts';
import { overlayName } from '../change-sets/overlay.ts';
import { LIMITS } from '../query/limits.ts';
import type { StoredRow } from '../schema/model.ts';
import { fieldColumns, scanLayout, type Converter } from './convert.ts';
import type { Layout } from './layout.ts';
import type { Step } from './plan.ts';

export interface Obstacle {
  uid: string;
  /** Completes "documents where …". */
  reason: string;
  documentIds: string[];
}

const SET_COLUMN = { name: '_set', sql: '_set', storage: 'integer' } as const;

const fingerprint = (value: unknown): string =>
  createHash('sha1')
    .update(JSON.stringify(value ?? null))
    .digest('base64');

/** Checks the rules that span rows, such as uniqueness. */
class RowChecker {
  readonly found = new Map<string, Set<string>>();
  readonly #from: Layout;
  readonly #to: Layout;
  readonly #seen = new Map<string, string>();
  readonly #drafts = new Map<string, { documentId: string; content: string }>();

  constructor(from: Layout, to: Layout) {
    this.#from = from;
    this.#to = to;
  }

  report(reason: string, ...documentIds: string[]): void {
    for (const documentId of documentIds) remember(this.found, reason, () => new Set<string>()).add(documentId);
  }

  add(row: StoredRow): void {
    const { documentId, locale, _draft } = row;
    if (this.#to.kind === 'singleType' && this.#from.kind !== 'singleType')
      this.#requireUnique('a single type has room for only one', [], row);
    for (const [name, field] of Object.entries(this.#to.fields)) {
      const value = row[name];
      if (field.retired) continue;
      if (field.shared && this.#differs(['shared', name, documentId, _draft], fingerprint(value)))
        this.report(`"${name}" differs between locales`, documentId);
      if (value == null || value === '') continue;
      if (field.kind === 'scalar' && field.unique) {
        if (typeof value === 'string' && value.length > LIMITS.uniqueLength)
          this.report(`"${name}" is too long to be unique`, documentId);
        if (!_draft) this.#requireUnique(`"${name}" is not unique`, [locale, fingerprint(value)], row);
      }
      if (field.kind === 'links' && field.exclusive && _draft === this.#from.draftAndPublish)
        for (const reference of value as string[])
          this.#requireUnique(`"${name}" shares its target`, [locale, reference], row);
    }
    if (!this.#from.draftAndPublish || this.#to.draftAndPublish) return;
    const content = fingerprint(Object.keys(this.#to.fields).map((name) => row[name] ?? null));
    if (_draft) this.#drafts.set(`${documentId} ${locale}`, { documentId, content });
    else this.#seen.set(`live ${documentId} ${locale}`, content);
  }

  finish(): void {
    for (const [key, { documentId, content }] of this.#drafts)
      if (this.#seen.get(`live ${key}`) !== content) this.report('the draft is not what is published', documentId);
  }

  #differs(key: unknown[], value: string): boolean {
    return remember(this.#seen, key.join(' '), () => value) !== value;
  }

  #requireUnique(reason: string, key: unknown[], { documentId }: StoredRow): void {
    const first = remember(this.#seen, [reason, ...key].join(' '), () => documentId);
    if (first !== documentId) this.report(reason, first, documentId);
  }
}

/** Reads every row of a type as the step would convert it, and writes nothing. */
export async function findObstacles(
  db: Database,
  converter: Converter,
  step: Step,
  defaultLocale: string,
): Promise<Obstacle[]> {
  const [from, to] = [step.from!, step.to!];
  // The key is a change set's id, or undefined for the live site.
  const checkers = new Map<number | undefined, RowChecker>();
  const scans = [scanLayout(db, from.table, fieldColumns(from))];
  if (from.hasOverlay) scans.push(scanLayout(db, overlayName(from.table), [...fieldColumns(from), SET_COLUMN]));
  for (const scan of scans)
    for await (const rows of scan)
      for (const row of rows) {
        const checker = remember(checkers, row._set as number | undefined, () => new RowChecker(from, to));
        if (!converter.keepsLocale(step, row.locale))
          checker.report(`there is a locale other than "${defaultLocale}"`, row.documentId);
        else checker.add(converter.row(step, row, (_name, _value, reason) => checker.report(reason, row.documentId)));
      }
  return [...checkers].flatMap(([setId, checker]) => {
    checker.finish();
    const place = setId === undefined ? '' : `, in change set ${setId}`;
    return [...checker.found].map(([reason, ids]) => ({ uid: to.uid, reason: reason + place, documentIds: [...ids] }));
  });
}
