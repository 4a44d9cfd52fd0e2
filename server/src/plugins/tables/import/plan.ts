import { errors, remember, suggest, type Content } from 'mortise-cms/internal';
import { HOW_TO_ADD_LOCALE } from '../../../shared/locales.ts';
import { MarkdownConverter } from '../../../shared/markdown/index.ts';
import { readInHalves } from '../../../shared/read-in-halves.ts';
import { selectionOf } from '../columns.ts';
import { isEmpty, type Cell } from '../files/sheet.ts';
import { invalid, quoted } from '../limits.ts';
import { parseJson, readScalar, textOf } from '../values/read-cell.ts';
import { cellText, checksumOf, comparable, isText, spell, TOO_LONG, valueAt } from '../values/write-cell.ts';
import { LinkFinder } from './links.ts';
import type { StoredRow } from './scratch.ts';
import { looseText, type Table, type TableColumn } from './table.ts';

export interface Write {
  locale: string | undefined;
  isNew: boolean;
  data: Content.Values;
}

/** A row with `problems` is bad, and one without `writes` changes nothing. */
export interface PlannedRow {
  row: StoredRow;
  locale: string | undefined;
  key?: unknown;
  documentId?: string;
  writes: Write[];
  problems: string[];
  /** These are the texts of the cells that change something, by header. */
  changes: Record<string, string>;
}

/** Runs a step of a row, and keeps what is wrong with it. */
export async function noting({ problems }: PlannedRow, title: string | undefined, step: () => unknown): Promise<void> {
  try {
    await step();
  } catch (error) {
    if (!(error instanceof errors.ApplicationError) || error instanceof errors.UnavailableError) throw error;
    problems.push(`${title ? `${title}: ` : ''}${error.message.replace(/[^.?]$/, '$&.')}`);
  }
}

function put(data: Content.Values, { path, field }: TableColumn, value: unknown): void {
  const holder = path.slice(0, -1).reduce((outer, { name }) => (outer[name] ??= {}) as Content.Values, data);
  holder[field.name] = value;
}

/** Works out what one batch of rows changes, against the documents as they are now. It writes nothing. */
export class BatchPlanner {
  readonly #table: Table;
  readonly #isCheck: boolean;
  readonly #finders = new Map<string, LinkFinder>();
  readonly #byKey = new Map<string, Content.Document[]>();
  readonly #versions = new Map<string, Content.Document>();
  /** This has the values that a document's rows give to the fields that its locales share. */
  readonly #shared = new Map<string, { number: number; text: string }>();

  constructor(table: Table, isCheck: boolean) {
    this.#table = table;
    this.#isCheck = isCheck;
  }

  async plan(rows: StoredRow[]): Promise<PlannedRow[]> {
    const { key, columns } = this.#table;
    const planned: PlannedRow[] = rows.map((row) => ({
      row,
      locale: undefined,
      writes: [],
      problems: [],
      changes: {},
    }));
    for (const each of planned) {
      const { cells } = each.row;
      await noting(each, undefined, () => this.#readLocale(each));
      if (key && !isEmpty(cells[key.index]))
        await noting(
          each,
          key.title,
          () => (each.key = readScalar(key.field as Content.ScalarField, cells[key.index]!, key.spelling)),
        );
      for (const column of columns)
        if (column.field.kind === 'relation')
          this.#finder(column, column.locale ?? each.locale).expect(looseText(cells[column.index]));
    }
    await this.#loadDocuments(planned);
    return planned;
  }

  /** Fills in a row's writes. The rows must come in their order. */
  async complete(planned: PlannedRow): Promise<void> {
    const { columns, header } = this.#table;
    const beyond = planned.row.cells[header.titles.length];
    if (beyond !== undefined && header.sheet.readAs.format === 'csv')
      planned.problems.push(
        `The row has more cells than the header, such as ${quoted(looseText(beyond))}. Put a cell that holds the delimiter in quotes.`,
      );
    else if (beyond !== undefined) this.#table.notes.add('Cells to the right of the last header were ignored.');
    if (planned.row.number === this.#table.totalRow && this.#table.checksumsAt < 0)
      planned.problems.push('The row seems to be a total. Remove it, or move it up if it is a document.');
    if (planned.problems.length === 0) await noting(planned, this.#table.key?.title, () => this.#identify(planned));
    if (planned.problems.length > 0) return;
    for (const locale of new Set([planned.locale, ...columns.map((column) => column.locale ?? planned.locale)])) {
      const current = this.#versions.get(`${planned.documentId} ${locale}`);
      const write: Write = { locale, isNew: !current, data: {} };
      for (const column of columns)
        if ((column.locale ?? planned.locale) === locale)
          await noting(planned, column.title, () => this.#planCell(planned, column, write, current));
      if (Object.keys(write.data).length > 0) planned.writes.push(write);
    }
  }

  #finder(column: TableColumn, locale: string | undefined): LinkFinder {
    return remember(this.#finders, `${column.index} ${locale}`, () => new LinkFinder(this.#table, column, locale));
  }

  #readLocale(planned: PlannedRow): void {
    const { type, localeAt, options, locales } = this.#table;
    if (!type.model.localized) return;
    const given = looseText(planned.row.cells[localeAt]) || options.locale || locales.default;
    planned.locale = locales.codes.find((code) => code.toLowerCase() === given.toLowerCase().replace('_', '-'));
    if (!planned.locale)
      throw invalid(`There is no locale ${quoted(given)}. ${suggest(given, locales.codes)} ${HOW_TO_ADD_LOCALE}`);
  }

  async #loadDocuments(planned: PlannedRow[]): Promise<void> {
    const { key, type, columns } = this.#table;
    if (!key) return;
    const keys = [...new Set(planned.flatMap((each) => each.key ?? []))];
    const selection = selectionOf(type, [key, ...columns]);
    const found = await readInHalves(keys, (some) => {
      const filters = key.path.reduceRight<Content.Filters>((inner, { name }) => ({ [name]: inner }), { $in: some });
      return type.documents.findMany({ filters, locale: '*', ...selection });
    });
    for (const version of found) remember(this.#byKey, String(valueAt(version, key)), () => []).push(version);
    // A key that is translated finds only one of the locales that a row may fill.
    const ids =
      this.isKeyShared || !columns.some(({ locale }) => locale) ? [] : found.map(({ documentId }) => documentId);
    const others = await readInHalves(ids, (some) =>
      type.documents.findMany({ filters: { documentId: { $in: some } }, locale: '*', ...selection }),
    );
    for (const version of [...found, ...others])
      this.#versions.set(`${version.documentId} ${version.locale ?? undefined}`, version);
  }

  /** Says whether rows with one key, in different locales, are one document. */
  get isKeyShared(): boolean {
    const { key, type } = this.#table;
    return !type.model.localized || key?.name === 'documentId' || key?.path[0]!.shared === true;
  }

  #identify(planned: PlannedRow): void {
    const { key, scratch, type } = this.#table;
    const { row, locale } = planned;
    if (!key || (planned.key === undefined && key.field.system)) return;
    if (planned.key === undefined) throw invalid('the key is empty');
    const text = String(planned.key as string);
    const earlier = scratch.claim(`row ${locale} ${text}`, row.number);
    if (earlier !== row.number) throw invalid(`row ${earlier} has the same key, ${quoted(text)}`);
    const all = this.#byKey.get(text) ?? [];
    const inLocale = all.filter((version) => (version.locale ?? undefined) === (key.locale ?? locale));
    // Where the locale has no match, the row translates the document that has the key in another.
    const ids = [
      ...new Set((inLocale.length > 0 || !this.isKeyShared ? inLocale : all).map(({ documentId }) => documentId)),
    ];
    if (ids.length > 1)
      throw invalid(`${ids.length} documents have the key ${quoted(text)}. Choose a key that is unique`);
    if (ids.length === 0 && key.field.system)
      throw invalid(
        `there is no ${type.slug} ${quoted(text)} that you may read. Empty the cell to create one, or set the option key`,
      );
    planned.documentId = ids[0];
  }

  /** Gives a cell's value, and its text as an export would have it. Links and Markdown are still text. */
  #read(column: TableColumn, cell: Cell): { value: unknown; text: string } {
    const { field, spelling } = column;
    if (isEmpty(cell)) return { value: null, text: '' };
    if (field.kind === 'relation') return { value: undefined, text: textOf(cell, spelling.is1904).trim() };
    const value = field.kind === 'scalar' ? readScalar(field, cell, spelling) : parseJson(textOf(cell));
    return { value, text: spell(column, value) };
  }

  async #planCell(
    planned: PlannedRow,
    column: TableColumn,
    write: Write,
    current: Content.Document | undefined,
  ): Promise<void> {
    const { options, checksumsAt, header, notes, locales, localeAt } = this.#table;
    const { row, documentId } = planned;
    // A workbook stores no empty cells, but a line of CSV that ends early says nothing of the rest.
    const cell = row.cells[column.index] ?? (header.sheet.readAs.format === 'xlsx' ? '' : undefined);
    if (cell === undefined || cell === TOO_LONG) return;
    const isShared = column.path[0]!.shared && write.locale !== undefined;
    const checksums = current ? looseText(row.cells[checksumsAt]) : '';
    const isTranslation = isShared && localeAt >= 0 && write.locale !== locales.default && !checksums;
    if (isEmpty(cell) && (!current || options.keepIfEmpty || isTranslation)) return;

    const stored = comparable(await cellText(current, column));
    const isAsExported = (text: string): boolean => {
      const isSame = checksums !== '' && checksums.includes(checksumOf(documentId!, write.locale, column, text));
      if (isSame && comparable(text) !== stored && !isShared)
        notes.add(
          'Some documents have changed since the export, and keep those changes. To overwrite them, remove the column _exported.',
        );
      return isSame;
    };
    if (typeof cell === 'string' && isAsExported(cell)) return;
    const { value, text } = this.#read(column, cell);
    if (isAsExported(text)) return;
    if (isShared && this.isKeyShared) {
      const other = remember(this.#shared, `${row.first} ${column.name}`, () => ({ number: row.number, text }));
      if (other.text !== text)
        throw invalid(`all locales share this field, and row ${other.number} gives it ${quoted(other.text)}`);
    }
    if (comparable(text) === stored || (typeof cell === 'string' && isText(column) && comparable(cell) === stored))
      return;

    const before = valueAt(current, column);
    const next = await this.#valueToWrite(planned, column, write.locale, { value, text }, before);
    if (next === undefined) return;
    put(write.data, column, next);
    planned.changes[column.title] = text;
  }

  /** Gives undefined if the cell only spells the current value in another way. */
  async #valueToWrite(
    { row }: PlannedRow,
    column: TableColumn,
    locale: string | undefined,
    { value, text }: { value: unknown; text: string },
    before: unknown,
  ): Promise<unknown> {
    const { field } = column;
    const { scratch, type } = this.#table;
    if (value === null) return null;
    if (field.kind === 'relation') {
      const ids = await this.#finder(column, locale).find(text, before, this.#isCheck ? row.wave : undefined);
      const linked = [before ?? []].flat() as Content.Document[];
      if (ids.length > 0 && ids.join() === linked.map(({ documentId }) => documentId).join()) return undefined;
      const targets = ids.map((documentId) => ({ documentId, ...(field.target.localized && { locale }) }));
      return field.many ? targets : (targets[0] ?? null);
    }
    if (field.kind !== 'scalar') return value;
    if (field.type === 'blocks') {
      const [blocks] = await new MarkdownConverter().toBlocks([{ markdown: text, path: column.name, current: before }]);
      return blocks === before ? undefined : blocks;
    }
    // A check rolls each document back, so the engine does not see that two rows take one value.
    if (!type.model.draftAndPublish && column.path.length === 1 && (field.type === 'uid' || field.attribute.unique)) {
      const earlier = scratch.claim(`unique ${field.name} ${locale} ${text}`, row.number);
      if (earlier !== row.number) throw invalid(`${quoted(text)} must be unique, and row ${earlier} has it too`);
    }
    return value;
  }
}
