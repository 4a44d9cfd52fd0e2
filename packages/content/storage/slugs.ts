import { type Database } from '../../database/index.ts';
import { currentSetId, keyInSet } from '../change-sets/overlay.ts';
import { compileCondition } from '../query/compile.ts';
import { Sql } from '../query/sql.ts';
import { fieldIs } from '../query/tree.ts';
import type { Model, ScalarField, StoredRow, Values } from '../schema/model.ts';
import { SCALARS } from '../schema/scalars.ts';

const LONGEST_SLUG = 200;
/** This leaves room for "-" and a suffix. */
const SUFFIX_LENGTH = 8;

/** A change set counts its own suffixes, from where the live site has got to. */
const LIVE_SUFFIX = 'coalesce((select suffix from mortise_slugs where field = ? and locale = ? and slug = ?), 0)';

let slugifier: Promise<typeof import('@sindresorhus/slugify')> | undefined;

/** Writing the slug's row makes other writers of that slug wait, so the check that follows sees what they did. */
async function claim(
  db: Database,
  field: ScalarField,
  row: StoredRow,
  slug: string,
): Promise<{ free: boolean; suffix: number }> {
  const sql = new Sql(db, 'any');
  const root = field.parent;
  const isInSet = currentSetId() !== undefined;
  const hasSlug = compileCondition(sql, { root, row: 't' }, fieldIs(root, field.name, slug));
  const [[claimed], holders] = await Promise.all([
    db.write<{ suffix: number }>(
      `insert into mortise_slugs (field, locale, slug, suffix) values (?, ?, ?, ${isInSet ? LIVE_SUFFIX : 0})
       on conflict (field, locale, slug) do update set suffix = mortise_slugs.suffix returning suffix`,
      [keyInSet(keyOf(field)), row.locale, slug, ...(isInSet ? [keyOf(field), row.locale, slug] : [])],
    ),
    sql.select(
      `select 1 from ${sql.rows(root)} t where t._draft in (true, false) and t.locale = ${sql.bind(row.locale)}
       and ${hasSlug} and t.document_id <> ${sql.bind(row.documentId)}`,
    ),
  ]);
  return { free: holders.length === 0, suffix: claimed!.suffix };
}

const keyOf = (field: ScalarField): string => `${field.parent.uid}/${field.name}`;

/** The last suffix is remembered, so the ten-thousandth document with one title costs no more than the second. */
async function freeSlug(db: Database, field: ScalarField, row: StoredRow, base: string): Promise<string> {
  const first = await claim(db, field, row, base);
  if (first.free) return base;
  let suffix = first.suffix + 1;
  while (!(await claim(db, field, row, `${base}-${suffix}`)).free) suffix++;
  db.queue('update mortise_slugs set suffix = ? where field = ? and locale = ? and slug = ?', [
    suffix,
    keyInSet(keyOf(field)),
    row.locale,
    base,
  ]);
  return `${base}-${suffix}`;
}

/** Makes a slug from the target field for each uid field that has no value and gets none from `data`. */
export async function claimSlugs(db: Database, model: Model, row: StoredRow, data: Values): Promise<Values> {
  const slugs: Values = {};
  for (const field of model.declared) {
    if (field.kind !== 'scalar' || field.type !== 'uid' || row[field.name]) continue;
    const { targetField = '', options, maxLength } = field.attribute;
    const text = SCALARS.string.read(data[targetField]);
    if (SCALARS.uid.read(data[field.name]) || typeof text !== 'string' || text === '' || text === row[targetField])
      continue;
    const { default: slugify } = await (slugifier ??= import('@sindresorhus/slugify'));
    const room = Math.max(1, Math.min(maxLength ?? Infinity, LONGEST_SLUG) - SUFFIX_LENGTH);
    // Scripts that have no Latin spelling leave nothing.
    const slug =
      slugify(text.slice(0, LONGEST_SLUG * 2), options) || slugify(model.schema.info?.singularName ?? 'entry');
    slugs[field.name] = await freeSlug(db, field, row, slug.slice(0, room).replace(/-+$/, ''));
  }
  return slugs;
}
