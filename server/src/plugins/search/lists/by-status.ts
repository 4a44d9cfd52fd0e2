import { outsideChangeSet, quoteName, type Content } from 'mortise-cms/internal';
import { indexOf } from '../index.ts';
import { isStatus, statusOf, type UnpublishedStatus } from '../unpublished.ts';
import { allOf, anyOf, FEW, idIn, stagedIds, storedLocale, type ListScope, type Narrowing } from './narrowing.ts';

async function draftsOfLiveRows({ strapi, uid }: ListScope, locale: string): Promise<number[]> {
  const table = quoteName(strapi.content.model(uid).table);
  const rows = await strapi.db.select<{ id: number | null }>(
    `select (select d.id from ${table} d where d.document_id = l.document_id and d.locale = l.locale and d._draft = true) as id
     from ${table} l where l._draft = false and l.locale = ? order by l.updated_at desc nulls last limit ${FEW}`,
    [locale],
  );
  return rows.map(({ id }) => id ?? 0);
}

/** A draft that equals its published version is no newer than the newest published row. */
const notNewerThanLive = ({ table }: Content.Model, locale: string): Content.Condition => ({
  type: 'sql',
  compile: (sql, row) =>
    `${row}.updated_at <= (select updated_at from ${quoteName(table)} where _draft = false and locale = ${sql.bind(locale)}
      order by updated_at desc nulls last limit 1)`,
});

/** Keeps the rows that have a status, without reading the whole table. It gives nothing while the index is far behind. */
export async function narrowByStatus(
  scope: ListScope,
  status: UnpublishedStatus | 'published',
): Promise<Narrowing | undefined> {
  const { strapi, uid, guard } = scope;
  const [index, model, locale] = [indexOf(strapi), strapi.content.model(uid), await storedLocale(scope)];
  // A row moves from the queue to the index, so reading them in this order misses none.
  const unknown = status === 'published' ? [] : await index.staleRows(uid, FEW);
  const staged = await stagedIds(scope);
  if (unknown.length === FEW || staged.length > FEW) return undefined;
  if (staged.length > 0) {
    const params = { filters: { documentId: { $in: staged } }, locale, fields: 'id' };
    unknown.push(...(await strapi.documents.as(guard)(uid).findMany(params)).map(({ id }) => id));
  }
  const found = await outsideChangeSet(() =>
    status === 'published' ? draftsOfLiveRows(scope, locale) : index.unpublished.sample(model, locale, status, FEW),
  );
  const checked = (candidates: Content.Condition): Content.Condition =>
    allOf([candidates, { type: 'sql', compile: (sql, row) => isStatus(statusOf(sql.rows(model), row), status) }]);
  if (found.length < FEW) return { where: checked(idIn(model, [...found, ...unknown])) };
  const many = status === 'published' ? notNewerThanLive(model, locale) : index.unpublished.test(model, status);
  return {
    where: checked(unknown.length > 0 ? anyOf([many, idIn(model, unknown)]) : many),
    sample: checked(idIn(model, found)),
  };
}
