import { errors, MEGABYTE } from '../../utils/index.ts';

export const LIMITS = {
  /** Nesting of filter objects. */
  filterDepth: 30,
  /** Comparisons, sort keys and populated fields in one query. */
  terms: 2000,
  /** Relations that one filter, sort or populate path goes through. */
  relationDepth: 8,
  /** Values in one `$in`. */
  listLength: 50_000,
  /** Linked documents in one result. */
  populatedRows: 100_000,
  /** The content of one result that a caller asked for. */
  resultBytes: 10 * MEGABYTE,
  /** Documents that one statement reads for such a result. */
  rowsInList: 20_000,
  /** Groups in one aggregate. */
  groups: 50_000,
  /** Items in one repeatable component or dynamic zone. */
  items: 10_000,
  /** Links in one relation. */
  links: 50_000,
  /** One write in a request may change this many linked documents from the inverse side of their relation. */
  owners: 100,
  /** Documents that an event or a publish's hook lists on one inverse side. */
  listedInverse: 1000,
  /** Characters in a unique value, which has to fit an index entry of PostgreSQL. */
  uniqueLength: 800,
} as const;

export class LimitError extends errors.ValidationError {}

export function enforce(limit: keyof typeof LIMITS, amount: number, what: string, advice: string): void {
  if (amount > LIMITS[limit]) throw new LimitError(`${what}: the limit is ${LIMITS[limit]}. ${advice}`);
}
