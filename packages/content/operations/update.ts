import { accessOf } from '../guard/access.ts';
import { rowMatches } from '../read/row-checks.ts';
import type { StoredRow } from '../schema/model.ts';
import { checkVersion, editableRow, publishedRow, startingRow, valuesOf, type Call } from '../write/call.ts';
import { existsForCaller } from '../write/permissions.ts';
import { writeRow } from '../write/write-row.ts';
import { documentIdOf } from './find.ts';
import type { OperationCall, UpdateParams, Written } from './params.ts';
import { localeToWrite } from './targets.ts';

/**
 * A translator needs no access to the other locales, but the document must meet the conditions of their grant.
 * Otherwise adding a locale to someone else's document would make them its creator, and show them its shared fields.
 */
async function mayTranslate({ engine, model, guard }: Call, versions: readonly StoredRow[]): Promise<boolean> {
  const { grants } = accessOf(guard, 'read', model);
  for (const { condition } of grants.length > 0 ? grants : accessOf(guard, 'create', model).grants)
    for (const row of versions) if (await rowMatches(engine.db, model, row, condition)) return true;
  return false;
}

/** Updates the draft in one locale, and creates it if the document does not have that locale yet. */
export async function update(call: OperationCall, params: UpdateParams): Promise<Written> {
  const { model } = call;
  const documentId = documentIdOf(params);
  const locale = await localeToWrite(call, params.locale);

  let locked: readonly StoredRow[] | undefined;
  async function chooseRow(versions: readonly StoredRow[]): Promise<StoredRow | undefined> {
    locked = versions;
    const draft = editableRow(model, versions, locale);
    // `strapi.db.query` can leave a published row without a draft.
    const existing = draft ?? publishedRow(versions, locale);
    if (!(existing ? await existsForCaller(call, 'update', existing) : await mayTranslate(call, versions)))
      return undefined;
    checkVersion(draft, params.expectedVersion);
    return (
      draft ?? { ...startingRow(call, documentId, locale, versions), ...(existing && valuesOf(model.stored, existing)) }
    );
  }

  const written = await writeRow(call, params, { documentId, chooseRow });
  return { documentId, rows: written ? [written] : [], versions: locked };
}
