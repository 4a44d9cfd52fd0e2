// Strapi links rows where Mortise links documents, so its hooks get each relation as the ids of rows.
import { isRecord } from '../../utils/index.ts';
import { accessOf } from '../guard/access.ts';
import { LIMITS } from '../query/limits.ts';
import { narrow, parseQuery } from '../query/parse-query.ts';
import { fieldIs } from '../query/tree.ts';
import { groupBy, linkedCounts, linkedRows } from '../read/linked-rows.ts';
import { lookUpRows } from '../read/select.ts';
import type { MorphField, RelationField, StoredRow, Values } from '../schema/model.ts';
import type { Call } from '../write/call.ts';
import { readRelationInput, type TargetId } from '../write/edit-links.ts';

const idQuery = ({ target }: RelationField): ReturnType<typeof parseQuery> =>
  parseQuery(accessOf(undefined, 'read', target), { fields: 'id' });

/** Gives a function that finds the rows of these targets. A type without drafts links to both versions, as in Strapi. */
async function rowIdFinder(
  { engine, model }: Call,
  field: RelationField,
  holder: StoredRow,
  targets: readonly TargetId[],
): Promise<(target: TargetId) => number[]> {
  const documentIds = targets.flatMap((target) => ('documentId' in target ? target.documentId : []));
  const query = narrow(idQuery(field), fieldIs(field.target, 'documentId', documentIds));
  const rows = documentIds.length > 0 ? await lookUpRows(engine.db, query, 'any') : [];
  const byDocument = groupBy(rows, ({ documentId }) => documentId);
  const defaultLocale = field.target.localized ? (await engine.locales()).default : '';
  return (target) => {
    if ('id' in target) return [target.id];
    const locale = holder.locale || (target.locale ?? defaultLocale);
    const versions = (byDocument.get(target.documentId) ?? []).filter((row) => !row.locale || row.locale === locale);
    const hasSameStatus = (row: StoredRow): boolean => row._draft === holder._draft;
    if (!model.draftAndPublish || !field.target.draftAndPublish)
      return versions.toSorted((a, b) => Number(b._draft) - Number(a._draft)).map(({ id }) => id);
    // `strapi.db.query` can leave a published row without a draft.
    return (holder._draft && versions.length === 1 ? versions : versions.filter(hasSameStatus)).map(({ id }) => id);
  };
}

async function typedRowIdFinder(
  call: Call,
  field: MorphField,
  holder: StoredRow,
  targets: readonly TargetId[],
): Promise<(target: TargetId) => number[]> {
  const finders = new Map<string | undefined, (target: TargetId) => number[]>();
  for (const [type, ofType] of groupBy(targets, (target) => target.type ?? '')) {
    const branch = field.branches.get(type);
    if (branch) finders.set(type, await rowIdFinder(call, branch, holder, ofType));
  }
  return (target) => finders.get(target.type)?.(target) ?? [];
}

/** Turns a relation as a caller wrote it into `set`, `connect` and `disconnect` lists of `{ id }`. */
export async function editedLinks(
  call: Call,
  field: RelationField | MorphField,
  row: StoredRow,
  value: unknown,
): Promise<unknown> {
  if (value == null) return value;
  const { set, connect, disconnect } = readRelationInput(value, [field.name]);
  const connected = connect.flatMap(({ target, before, after }) => [target, before ?? target, after ?? target]);
  const targets = [...(set ?? []), ...connected, ...disconnect];
  const isTyped = field.kind === 'morph';
  const idsOf = await (isTyped ? typedRowIdFinder(call, field, row, targets) : rowIdFinder(call, field, row, targets));
  const entries = (target: TargetId, more?: Values): Values[] =>
    idsOf(target).map((id) => ({ id, ...(isTyped && { __type: target.type }), ...more }));
  const links: Values = {};
  if (set) links.set = set.flatMap((target) => entries(target));
  if (isRecord(value) && 'disconnect' in value) links.disconnect = disconnect.flatMap((target) => entries(target));
  if (isRecord(value) && 'connect' in value)
    links.connect = connect.flatMap(({ target, before, after, start }) => {
      const position = before ? { before: idsOf(before)[0] } : after ? { after: idsOf(after)[0] } : start && { start };
      const type = isTyped && (before ?? after)?.type;
      return entries(target, position ? { position: { ...position, ...(type && { __type: type }) } } : undefined);
    });
  return links;
}

/** Gives the published rows that a row links to, or undefined for an inverse side that is too long to list. */
export async function publishedLinks({ engine, model }: Call, field: RelationField, row: StoredRow): Promise<unknown> {
  const child = { field, query: idQuery(field), count: false };
  const holders = [{ model, row, values: row }];
  if (field.owningField) {
    const [count = 0] = await linkedCounts(engine.db, child, holders, 'published');
    if (count > LIMITS.listedInverse) return undefined;
  } else if (row[field.name] == null) return field.many && !field.media ? { set: [] } : null;
  const [targets = []] = await linkedRows(engine.db, child, holders, 'published');
  return targets.length > 0 || field.many || !field.owningField ? { set: targets.map(({ id }) => ({ id })) } : null;
}
