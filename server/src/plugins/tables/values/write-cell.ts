import { hash } from 'node:crypto';
import { isRecord, itemsOf, modelOfItem, storageOf, type Content } from 'mortise-cms/internal';
import { stringify } from 'safe-stable-stringify';
import { MarkdownConverter } from '../../../shared/markdown/index.ts';
import type { Column } from '../columns.ts';

/** This stands in a workbook for a value that no cell can hold, and an import leaves that field alone. */
export const TOO_LONG = '[Too long for a spreadsheet cell]';

export const valueAt = (document: unknown, { path }: Column): unknown =>
  path.reduce((holder, { name }) => (isRecord(holder) ? holder[name] : undefined), document);

/** A linked document without a value in the naming field goes by its documentId. */
export const nameOfLink = (linked: Content.Values, { by }: Column): string =>
  String((linked[by[0]!.name] as string | null) ?? '') || (linked.documentId as string);

const joinLinks = (names: string[]): string =>
  names.some((name) => /[|\r\n]|^[\s[]|\s$/.test(name)) ? JSON.stringify(names) : names.join(' | ');

/** Gives a value as a write takes it, with each link as a documentId. */
function asInput(field: Content.Field | undefined, value: unknown): unknown {
  if (value == null || (field?.kind !== 'relation' && field?.kind !== 'component')) return value;
  const items = itemsOf(value).map((item) => {
    if (field.kind === 'relation') return item.documentId;
    const fields = modelOfItem(field, item)?.fields;
    return Object.fromEntries(Object.entries(item).map(([name, inner]) => [name, asInput(fields?.get(name), inner)]));
  });
  return field.many ? items : items[0];
}

/** Gives the one spelling of a scalar, or of a list of components, by which cells are compared. */
export function spell({ field }: Column, value: unknown): string {
  if (value == null) return '';
  if (field.kind === 'component') return itemsOf(value).length > 0 ? stringify(value) : '';
  if (field.kind === 'scalar' && field.type === 'json') return stringify(value);
  if (field.kind === 'scalar' && field.type === 'timestamp') return new Date(Number(value)).toISOString();
  // A spreadsheet shows a time with a fraction as minutes and seconds, and saves it so.
  if (field.kind === 'scalar' && field.type === 'time') return (value as string).replace(/\.000$/, '');
  return String(value as string);
}

/** Gives the text of a document's cell. */
export async function cellText(document: unknown, column: Column): Promise<string> {
  const { field } = column;
  const value = valueAt(document, column);
  if (value == null) return '';
  if (field.kind === 'relation') {
    const names = itemsOf(value).map((linked) => nameOfLink(linked, column));
    return field.many ? joinLinks(names) : names[0]!;
  }
  if (field.kind === 'scalar' && field.type === 'blocks')
    return (await new MarkdownConverter().toMarkdown([value]))[0]!;
  return spell(column, asInput(field, value));
}

export const isText = ({ field }: Column): boolean =>
  field.kind !== 'scalar' || ['text', 'json'].includes(storageOf(field)) || field.type === 'biginteger';

/** Spreadsheets change the line breaks of the cells that they save. */
export const comparable = (text: string): string => (text.trim() === '' ? '' : text.replace(/\r\n?/g, '\n'));

const CHECKSUM_LENGTH = 7;

/** An export has one for each cell of a row. They show which cells were edited, in whatever order the columns come back. */
export const checksumOf = (documentId: string, locale: string | undefined, { name }: Column, text: string): string =>
  hash('sha256', `${documentId} ${locale ?? ''} ${name} ${comparable(text)}`, 'base64url').slice(0, CHECKSUM_LENGTH);
