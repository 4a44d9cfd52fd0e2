import { accessOf } from '../guard/access.ts';
import type { Written, WrittenRow } from '../operations/params.ts';
import type { Document, SelectParams } from '../query/params.ts';
import { parseQuery } from '../query/parse-query.ts';
import { presentWhole } from '../read/present.ts';
import { applyHookResult } from '../strapi-compat/write-hooks.ts';
import type { Call } from './call.ts';

/** Checks the fields that a caller asks for before anything is written, and gives the function that builds the reply. */
export function prepareReply(
  call: Call,
  params: SelectParams,
): (rows: readonly WrittenRow[], versions?: Written['versions']) => Promise<Document[]> {
  const { engine, model, guard } = call;
  const query = parseQuery(accessOf(guard, 'read', model), { fields: params.fields, populate: params.populate });
  async function present(
    { row, hookResult, unpublishedLinks }: WrittenRow,
    otherRows: Written['versions'],
  ): Promise<Document> {
    const isLive = model.draftAndPublish ? !row._draft : 'status' in params && params.status === 'published';
    const visibility = isLive ? 'published' : 'draft';
    let document = (
      await presentWhole(engine, { query, visibility, withState: params.withState, otherRows }, [row])
    )[0]!;
    if (hookResult) document = await applyHookResult(call, row, document, hookResult);
    if (document._state && unpublishedLinks) document._state.unpublishedLinks = unpublishedLinks;
    return document;
  }
  return (rows, versions) => Promise.all(rows.map((row) => present(row, versions)));
}
