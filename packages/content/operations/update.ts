import { accessOf } from '../guard/access.ts';
import { meets } from '../read/row-checks.ts';
import type { StoredRow } from '../schema/model.ts';
import { lockDocument } from '../storage/rows.ts';
import { checkVersion, existsFor, publishedRow, workingRow, type Call } from '../write/call.ts';
import { valuesOf } from '../write/knock-on.ts';
import { lockRelations } from '../write/lock-order.ts';
import { startingRow, writeDraft } from './create.ts';
import { documentIdOf } from './find.ts';
import type { OperationCall, UpdateParams, Written } from './params.ts';
import { localeToWrite } from './targets.ts';

/**
 * A translator needs no access to the other locales, but the document must meet the conditions of their grant. Else
 * adding a locale to a stranger's document would make them its creator, and show them its shared fields.
 */
async function mayTranslate({ engine, model, guard }: Call, versions: readonly StoredRow[]): Promise<boolean> {
  const { grants } = accessOf(guard, 'read', model);
  for (const { condition } of grants.length > 0 ? grants : accessOf(guard, 'create', model).grants)
    for (const row of versions) if (await meets(engine.db, model, row, condition)) return true;
  return false;
}

/** Updates the draft in one locale, and creates it if the document does not have that locale yet. */
export async function update(call: OperationCall, params: UpdateParams): Promise<Written> {
  const { engine, model } = call;
  const documentId = documentIdOf(params);
  const locale = await localeToWrite(call, params.locale);
  lockRelations(call, params.data);
  const versions = await lockDocument(engine.db, model, documentId);
  const row = workingRow(model, versions, locale);
  // `strapi.db.query` can leave a published row without a draft.
  const published = row ? undefined : publishedRow(versions, locale);
  const existing = row ?? published;
  if (!(existing ? await existsFor(call, 'update', existing) : await mayTranslate(call, versions)))
    return { documentId, rows: [] };
  checkVersion(row, params.expectedVersion);
  const start = row ?? {
    ...startingRow(call, documentId, locale, versions),
    ...(published && valuesOf(model.stored, published)),
  };
  return writeDraft(call, params, { row: start, versions });
}
