import { quoteName } from '../../database/index.ts';
import type { Engine } from '../engine.ts';
import { accessOf } from '../guard/access.ts';
import type { Guard } from '../guard/guard.ts';
import { maskOf } from '../guard/mask.ts';
import { withoutQuery, type WrittenImage } from '../images/addresses.ts';
import { mayHoldUrls } from '../images/rich-text.ts';
import type { Sql } from '../query/sql.ts';
import { groupBy } from '../read/linked-rows.ts';
import { readableRows, scanReadable, type ReadableRow, type ScanOptions } from '../read/scan.ts';
import { findUses } from '../read/uses.ts';
import { FILE_UID, type Model, type StoredField } from '../schema/model.ts';
import { fieldsHolding, linksInRow, placeOf, relationsOf, type LinkPlace } from './places.ts';

export interface LinkTarget {
  uid: string;
  documentId: string;
  /** Without it, links to any locale count. */
  locale?: string;
}

/** Recognises the URLs of one target. Each of them holds one of `needles`, by which the database picks the rows. */
interface UrlTest {
  needles: string[];
  matches(written: WrittenImage): boolean;
}

const lastSegment = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
const pathOf = (url: string): string =>
  withoutQuery(url)
    .replace(/^(https?:)?\/\/[^/]*/, '')
    .replace(/\/$/, '');

async function urlsOfFile({ db, images }: Engine, documentId: string): Promise<UrlTest> {
  const sql = 'select address from mortise_file_addresses where document_id = ?';
  const rows = images.isPrepared ? await db.select<{ address: string }>(sql, [documentId]) : [];
  const addresses = rows.map(({ address }) => address);
  const names = [...new Set(addresses.map((address) => lastSegment(address.replace(/^#/, ''))))].filter(Boolean);
  return {
    needles: names.filter((name) => !names.some((other) => other !== name && name.includes(other))),
    matches: (written) => addresses.includes(images.addressOf(written) ?? ''),
  };
}

const namesPage = (field: StoredField): boolean =>
  field.kind === 'scalar' && (field.type === 'uid' || (field.type === 'string' && /^(slug|path)$/.test(field.name)));

/** Only the front end knows its routes, so a URL counts if its path ends in the document's slug, path or id. */
function urlsOfDocument(model: Model, rows: readonly ReadableRow[]): UrlTest {
  const values = rows.flatMap(({ row, mask }) => [
    row.documentId,
    ...model.declared.filter((field) => namesPage(field) && maskOf(mask, field)).map(({ name }) => row[name]),
  ]);
  const names = values.flatMap((value) => (typeof value === 'string' && value.replace(/^\/|\/$/g, '')) || []);
  const needles = [...new Set(names.flatMap((name) => [name, encodeURI(name.toWellFormed())]))];
  return { needles, matches: ({ url }) => needles.some((name) => `/${pathOf(url)}`.endsWith(`/${name}`)) };
}

function holdsAny(sql: Sql, fields: readonly StoredField[], needles: readonly string[]): string[] {
  const find = sql.dialect.name === 'sqlite' ? 'instr' : 'strpos';
  return fields.flatMap(({ column }) =>
    needles.map((needle) => `${find}(cast(t.${quoteName(column)} as text), ${sql.bind(needle)}) > 0`),
  );
}

/** Yields the places in one document after another of a type that link to a target. */
export async function* linksTo(
  engine: Engine,
  holder: Model,
  { uid, documentId, locale }: LinkTarget,
  options: ScanOptions,
  guard: Guard | undefined,
): AsyncGenerator<LinkPlace[]> {
  const [model, access] = [engine.models.get(uid)!, accessOf(guard, 'read', holder)];
  const own = await readableRows(engine.db, {
    access: accessOf(guard, 'read', model),
    visibility: 'any',
    fields: model.declared.filter(namesPage),
    where: (sql) => `t.document_id = ${sql.bind(documentId)} and ${locale ? `t.locale = ${sql.bind(locale)}` : 'true'}`,
  });
  if (own.length === 0) return;
  const urls = uid === FILE_UID ? await urlsOfFile(engine, documentId) : urlsOfDocument(model, own);
  const relations = fieldsHolding(holder, (field) => relationsOf(field).some(({ target }) => target === model));
  const texts = fieldsHolding(holder, mayHoldUrls);

  // An inverse side stores no links. The target holds them itself, so there are only as many as fit in its rows.
  const inFields = (field: StoredField | { kind: string }): boolean =>
    holder.declared.some((one) => one === field && one.kind === 'relation' && one.owningField);
  const params = { documentIds: [documentId], locale, limit: Number.MAX_SAFE_INTEGER, inFields };
  const inverse = groupBy(await findUses(engine, model, params, guard), (use) => use.documentId);

  const where = (sql: Sql): string => {
    const tests = [...holdsAny(sql, relations, [documentId]), ...holdsAny(sql, texts, urls.needles)];
    return `(${[sql.inList('t.document_id', [...inverse.keys()]), ...tests].join(' or ')})`;
  };
  const query = { access, visibility: 'any', fields: [...relations, ...texts], where } as const;
  for await (const rows of scanReadable(engine.db, query, options))
    for (const [id, versions] of groupBy(rows, ({ row }) => row.documentId)) {
      const links = versions
        .flatMap((version) => linksInRow(access, version))
        .filter((link) =>
          link.field
            ? link.field.target === model &&
              link.target.documentId === documentId &&
              own.some(({ row }) => row.locale === link.target.locale)
            : !(holder === model && id === documentId) && urls.matches(link.written),
        );
      const listed = (inverse.get(id) ?? []).map(({ locale, status, field }) => ({
        documentId: id,
        locale,
        status,
        path: field,
      }));
      if (links.length + listed.length > 0) yield [...links.map(placeOf), ...listed];
    }
}
