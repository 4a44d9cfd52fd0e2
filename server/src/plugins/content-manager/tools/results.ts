import { remember, type Content, type McpToolSuccess } from 'mortise-cms/internal';
import { bytesOf, resultWithinLimit, resultLimit, weightOf, type Row } from '../../../shared/result-size.ts';
import type { Args } from '../schemas/input.ts';
import type { GuardedType } from '../services/guarded-type.ts';
import type { ListReply } from '../services/reads.ts';
import type { DocumentReply } from '../services/replies.ts';

export type Result = McpToolSuccess<object>;

/** A row takes this many bytes besides the requested fields, and a page this many besides its rows. */
const ROW_BYTES = 150;
const PAGE_BYTES = 500;

/** A single field is returned whole, since there is no smaller way to ask for it. */
export const asksForOneField = ({ fields = [], populate }: Args): boolean =>
  populate === undefined && [fields].flat().length === 1 && /^[^,*]+$/.test(String(fields));

const narrowing = ({ populate }: Args): string =>
  populate === undefined ? '' : ' For a populated relation, give it "fields", or page it with "start" and "limit".';

/** `call` is how the sentence starts: the tool, with the arguments that name the document. */
export const fieldByFieldAdvice = (call: string, fields: readonly string[], args: Args): string =>
  `Call ${call} and fields: ${JSON.stringify(fields.slice(0, 1))}${fields.length > 1 ? ', then the same for each of the others' : ''}. ` +
  `A field that is asked for alone always comes whole.${narrowing(args)}`;

export function documentResult(type: GuardedType, reply: DocumentReply, args: Args): Result {
  const { documentId, locale, publishedAt } = reply.data;
  const status = type.model.draftAndPublish && (publishedAt || args.status === 'published') ? 'published' : undefined;
  const address = JSON.stringify({
    documentId: type.isSingle ? undefined : documentId,
    locale: locale ?? undefined,
    status,
    richText: args.richText,
  });
  return resultWithinLimit(type.strapi, reply, [reply.data], (fields) =>
    fieldByFieldAdvice(`get_${type.slug} with ${address}`, fields, args),
  );
}

/** Finds the largest divisor of `pageSize` at which every page fits, so that its pages cover the same rows. */
function fittingPageSize(
  type: GuardedType,
  rows: readonly Row[],
  fields: string[],
  pageSize: number,
): number | undefined {
  const room = resultLimit(type.strapi) - PAGE_BYTES;
  const weights = rows.map((row) => ROW_BYTES + weightOf([row], fields));
  const fitsFrom = (start: number, size: number): boolean =>
    weights.slice(start, start + size).reduce((sum, weight) => sum + weight, 0) < room;
  for (let size = pageSize; size > 0; size--)
    if (pageSize % size === 0 && weights.every((_, index) => index % size > 0 || fitsFrom(index, size))) return size;
  return undefined;
}

export function listResult(type: GuardedType, reply: ListReply, args: Args): Result {
  const { results, pagination } = reply;
  return resultWithinLimit(type.strapi, reply, results, (fields) => {
    const size = fittingPageSize(type, results, fields, pagination.pageSize);
    if (!size)
      return fieldByFieldAdvice(`get_${type.slug} with each documentId, the same locale and status,`, fields, args);
    const first = ((pagination.page - 1) * pagination.pageSize) / size + 1;
    const last = first + Math.ceil(results.length / size) - 1;
    const pages = last > first ? `each page from ${first} to ${last}` : `page: ${first}`;
    return (
      `No row is missing. For these fields of these rows, repeat the call with fields: ${JSON.stringify(fields)}, ` +
      `pageSize: ${size} and ${pages}.${narrowing(args)}`
    );
  });
}

type Difference = Content.Difference | { path: string; tooLargeToShow: true };

/** Leaving out a change this short would save next to nothing. */
const SHORT_CHANGE_BYTES = 64;

/** Keeps the changes that fit in `room` bytes, and says of the other fields only that they change. */
export function abridged(changes: readonly Difference[], room: number): Difference[] {
  const byField = new Map<string, Difference[]>();
  for (const change of changes) remember(byField, change.path.split('.')[0]!, () => []).push(change);
  return [...byField].flatMap(([path, ofField]): Difference[] => {
    const bytes = bytesOf(ofField);
    if (bytes > Math.max(room, SHORT_CHANGE_BYTES)) return [{ path, tooLargeToShow: true }];
    room -= bytes;
    return ofField;
  });
}
