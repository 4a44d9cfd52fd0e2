import { errors } from '../../utils/index.ts';
import { parseStatus } from '../query/parse-query.ts';
import type { StoredRow } from '../schema/model.ts';
import { lockDocument } from '../storage/rows.ts';
import { isDocumentId } from '../storage/links.ts';
import { blankRow, demand, newDocumentId, refuseSecondDocument, workingRow, type Call } from '../write/call.ts';
import { editRow, type RowEdit } from '../write/edit-row.ts';
import { LinkPublisher, lockWithPendingLinks } from '../write/inverse-links.ts';
import { defaultsOf } from '../write/items.ts';
import { valuesOf } from '../write/knock-on.ts';
import { lockRelations } from '../write/lock-order.ts';
import type { CreateParams, OperationCall, Written } from './params.ts';
import { publishRow } from './publish.ts';
import { localeToWrite } from './targets.ts';

/** A new locale starts with the values that all locales share. */
export function startingRow(call: Call, documentId: string, locale: string, versions: readonly StoredRow[]): StoredRow {
  const { stored } = call.model;
  const sibling = versions.find(({ _draft }) => _draft) ?? versions[0];
  const shared =
    sibling &&
    valuesOf(
      stored.filter((field) => field.shared),
      sibling,
    );
  return Object.assign(defaultsOf(call.model), shared, blankRow(call, documentId, locale));
}

/** The app's own code may choose a document's id. */
export function chosenDocumentId({ guard }: Call, given: unknown): string | undefined {
  if (guard || given == null) return undefined;
  if (isDocumentId(given)) return given;
  throw new errors.ValidationError('documentId may hold only letters, digits and - _ . ~');
}

/** The end of both create and update. */
export async function writeDraft(
  call: OperationCall,
  params: CreateParams,
  edit: Pick<RowEdit, 'row' | 'versions'>,
): Promise<Written> {
  const { engine, model } = call;
  const isLive = parseStatus(params.status) === 'published';
  const { data, merge, generateSlugs, populate } = params;
  const callerData = call.original && (call.original.data ?? {});
  // A type without drafts is live as soon as it is saved, and so are its links unless the caller asks for a draft.
  const publishesLinks = isLive || (!model.draftAndPublish && params.status !== 'draft');
  const links = publishesLinks ? new LinkPublisher(call, params.relinksLive) : undefined;
  let hasInverseEdits = false;
  const afterInverseEdits: RowEdit['afterInverseEdits'] = async (saved, edits) => {
    hasInverseEdits = true;
    await links?.publishEdits(saved, edits);
  };
  let row = await editRow(call, { data, merge, generateSlugs, populate, callerData, afterInverseEdits, ...edit });
  const isNew = edit.row.id === 0 && edit.versions.length === 0;
  if (links && model.draftAndPublish) {
    await demand(call, 'publish', row);
    // Hooks may have written the document again.
    const isSettled = isNew && !hasInverseEdits && !engine.lifecycles.hears(model, 'Create');
    const [versions, pending] = isSettled ? [[], []] : await lockWithPendingLinks(call, row.documentId, links.fields);
    row = await publishRow(call, workingRow(model, versions, row.locale) ?? row, versions, { links, pending });
  }
  // Whatever else writes the document, such as a hook, does so in a nested transaction.
  const isSole = isNew && !isLive && !call.engine.db.current!.hasNested;
  return { documentId: row.documentId, rows: [row], isSole, unpublishedLinks: links?.unpublished };
}

export async function create(call: OperationCall, params: CreateParams): Promise<Written> {
  const locale = await localeToWrite(call, params.locale ?? (call.guard ? undefined : params.data?.locale));
  const chosen = chosenDocumentId(call, params.data?.documentId);
  if (call.model.kind === 'singleType') await refuseSecondDocument(call);
  lockRelations(call, params.data);
  const versions = chosen ? await lockDocument(call.engine.db, call.model, chosen) : [];
  if (versions.some((row) => row.locale === locale))
    throw new errors.ConflictError(
      `A document with the documentId "${chosen}" exists. Update it, or leave the id out.`,
    );
  return writeDraft(call, params, { row: startingRow(call, chosen ?? newDocumentId(), locale, versions), versions });
}
