import type { Database } from '../../database/index.ts';
import { remember } from '../../utils/index.ts';
import type { Access } from '../guard/access.ts';
import type { DocumentState, VersionSummary } from '../query/params.ts';
import { narrow, parseQuery } from '../query/parse-query.ts';
import { fieldIs, type Query } from '../query/tree.ts';
import type { ScalarField, StoredRow } from '../schema/model.ts';
import { groupBy } from './holders.ts';
import { lookUpRows } from './select.ts';

const summaryQueries = new WeakMap<Access, Query>();

function summaryQuery(access: Access): Query {
  const query = parseQuery(access, { fields: 'id' });
  const scalars = ['createdAt', 'publishedAt'].map((name) => access.model.fields.get(name) as ScalarField);
  return { ...query, selection: { ...query.selection, scalars } };
}

function statusOf(row: StoredRow, versions: readonly StoredRow[]): DocumentState['status'] {
  if (!row._draft) return 'published';
  const published = versions.find(({ locale, _draft }) => locale === row.locale && !_draft);
  if (!published) return 'draft';
  return row.updatedAt > published.updatedAt ? 'modified' : 'published';
}

function summarise(row: StoredRow, versions: readonly StoredRow[]): VersionSummary {
  const { id, documentId, locale, createdAt, updatedAt, publishedAt } = row;
  return { id, documentId, locale: locale || null, status: statusOf(row, versions), createdAt, updatedAt, publishedAt };
}

/** The version comes from the row itself, so it can never be newer than the content that was read with it. */
export async function statesOf(
  db: Database,
  access: Access,
  rows: readonly StoredRow[],
  isSole: boolean = false,
): Promise<DocumentState[]> {
  const { model } = access;
  let found: StoredRow[] = [];
  if (!isSole && rows.length > 0 && (model.localized || model.draftAndPublish)) {
    const query = remember(summaryQueries, access, () => summaryQuery(access));
    const ofRows = fieldIs(
      model,
      'documentId',
      rows.map(({ documentId }) => documentId),
    );
    found = (await lookUpRows(db, narrow(query, ofRows), 'any')).sort((a, b) => a.id - b.id);
  }
  const byDocument = groupBy(found, ({ documentId }) => documentId);
  return rows.map((row) => {
    const versions = byDocument.get(row.documentId) ?? [];
    const others = versions.filter(({ id }) => id !== row.id).map((other) => summarise(other, versions));
    return { version: row._version, status: statusOf(row, versions), others };
  });
}
