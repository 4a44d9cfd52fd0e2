import { errors } from '../../utils/index.ts';
import type { StoredRow } from '../schema/model.ts';
import { isDocumentId } from '../storage/links.ts';
import {
  isEditable,
  newDocumentId,
  refuseSecondDocument,
  startingRow,
  type Call,
  type WriteState,
} from '../write/call.ts';
import { writeRow } from '../write/write-row.ts';
import type { CreateParams, OperationCall, Written } from './params.ts';
import { localeToWrite } from './targets.ts';

/** The app's own code may choose a document's id. */
export function chosenDocumentId({ guard }: Call, given: unknown): string | undefined {
  if (guard || given == null) return undefined;
  if (isDocumentId(given)) return given;
  throw new errors.ValidationError('documentId may hold only letters, digits and - _ . ~');
}

export async function create(call: OperationCall, params: CreateParams, state: WriteState): Promise<Written> {
  const locale = await localeToWrite(call, params.locale ?? (call.guard ? undefined : params.data?.locale));
  const chosenId = chosenDocumentId(call, params.data?.documentId);
  const documentId = chosenId ?? newDocumentId();
  if (call.model.kind === 'singleType') await refuseSecondDocument(call);
  function chooseRow(versions: readonly StoredRow[]): StoredRow {
    if (versions.some((row) => row.locale === locale))
      throw new errors.ConflictError(
        `A document with the documentId "${documentId}" exists. Update it, or leave the id out.`,
      );
    return startingRow(call, documentId, locale, versions);
  }
  const written = (await writeRow(call, params, { documentId: chosenId, chooseRow }))!;
  written.isOnlyRow = !chosenId && isEditable(call.model, written.row) && !state.hasNestedWrite;
  return { documentId, rows: [written] };
}
