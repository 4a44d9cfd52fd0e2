import { errors, suggest } from '../../utils/index.ts';
import { accessOf } from '../guard/access.ts';
import type { Action } from '../guard/guard.ts';
import { parseMarkedFilters } from '../query/caller-filters.ts';
import { parseFilters } from '../query/parse-filters.ts';
import { parseLocales } from '../query/parse-query.ts';
import { View } from '../query/view.ts';
import { rowMatches } from '../read/row-checks.ts';
import type { RelationField, StoredRow } from '../schema/model.ts';
import type { PendingLink } from '../storage/pending-links.ts';
import { checkVersion, editableRow, type Call } from '../write/call.ts';
import { lockWithPendingLinks } from '../write/inverse-links.ts';
import { existsForCaller, requirePermission } from '../write/permissions.ts';
import { documentIdOf } from './find.ts';
import type { DocumentParams, OperationCall } from './params.ts';

/** Gives the one locale that a write goes to. The app's own code may use one that is not set up yet, as in Strapi. */
export async function localeToWrite({ engine, model, guard }: Call, locale: unknown): Promise<string> {
  if (!model.localized) return '';
  const { default: defaultLocale, codes } = await engine.locales();
  const [code, ...more] = parseLocales(locale, defaultLocale) ?? [];
  if (!code || more.length > 0) throw new errors.ValidationError('Invalid locale. A write goes to exactly one.');
  if (guard && !codes.includes(code))
    throw new errors.ValidationError(`There is no locale "${code}". ${suggest(code, codes)}`);
  return code;
}

export interface Targets {
  documentId: string;
  versions: StoredRow[];
  rows: StoredRow[];
  pending: PendingLink[];
}

/** Locks a document and picks the rows to act on. Throws unless the caller may act on all that exist for them. */
export async function lockTargets(
  call: OperationCall,
  action: Action,
  params: DocumentParams,
  wanted: (row: StoredRow) => boolean,
  inverseSides: RelationField[] = [],
): Promise<Targets> {
  const { engine, model, guard } = call;
  const documentId = documentIdOf(params);
  const locales = model.localized ? parseLocales(params.locale, (await engine.locales()).default) : undefined;
  const reader = accessOf(guard, 'read', model);
  const condition = call.original
    ? parseMarkedFilters(reader, params.filters)
    : parseFilters(new View(reader), params.filters);
  const [versions, pending] = await lockWithPendingLinks(call, documentId, inverseSides);
  const rows: StoredRow[] = [];
  for (const row of versions) {
    if (!wanted(row) || (locales && !locales.includes(row.locale))) continue;
    if (!(await existsForCaller(call, action, row)) || !(await rowMatches(engine.db, model, row, condition))) continue;
    await requirePermission(call, action, row);
    checkVersion(editableRow(model, versions, row.locale), params.expectedVersion);
    rows.push(row);
  }
  return { documentId, versions, rows, pending };
}

export function requireDrafts({ model }: Call): void {
  if (!model.draftAndPublish)
    throw new errors.ValidationError(`${model.uid} has no drafts. Every change to it is live at once.`);
}
