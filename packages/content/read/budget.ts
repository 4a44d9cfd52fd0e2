import { getHeapStatistics } from 'node:v8';
import { currentActor, currentRequest, errors, MEGABYTE } from '../../utils/index.ts';
import type { Access } from '../guard/access.ts';
import { LIMITS } from '../query/limits.ts';

interface Limits {
  bytes: number;
  rows: number;
  advice: string;
}

const FOR_CALLERS: Limits = {
  bytes: LIMITS.resultBytes,
  rows: LIMITS.rowsInList,
  advice: 'Ask for a smaller page or fewer "fields". Give each populated relation "fields", a "limit" or "count".',
};

/** A result is also copied into a response, so it may take only a part of the heap. */
const FOR_APP_CODE: Limits = {
  bytes: Math.floor(getHeapStatistics().heap_size_limit / 8 / MEGABYTE) * MEGABYTE,
  rows: Number.MAX_SAFE_INTEGER - 1,
  advice: 'Read it in pages with "start" and "limit", ask for fewer "fields", or raise --max-old-space-size.',
};

/** Counts what one read loads and what it shows. The two differ, since many documents can link to the same one. */
export class ReadBudget {
  readonly #limits: Limits;
  #loaded = 0;
  #shown = 0;

  private constructor(limits: Limits) {
    this.#limits = limits;
  }

  /** Work outside a request, such as a command or a cron job, has no budget. */
  static of(access: Access): ReadBudget | undefined {
    const request = currentRequest.get();
    if (!request && currentActor().via !== 'mcp') return undefined;
    const isCallers = access.isForCaller ?? request?.hasCallersQuery;
    return new ReadBudget(isCallers ? FOR_CALLERS : FOR_APP_CODE);
  }

  get bytesLeft(): number {
    return this.#limits.bytes - this.#loaded;
  }

  get maxRows(): number {
    return this.#limits.rows;
  }

  load(bytes: number, rows: number): void {
    const { rows: most, advice } = this.#limits;
    this.#check((this.#loaded += bytes));
    if (rows > most)
      throw new errors.ValidationError(`Too many documents in one list or relation: the limit is ${most}. ${advice}`);
  }

  /** The large reads of one request run one at a time, or a script's parallel calls would all be in memory at once. */
  queueIfLarge<Result>(load: () => Promise<Result>): Promise<Result> {
    const request = currentRequest.get();
    if (!request || this.#loaded < MEGABYTE) return load();
    const loading = (request.largeReads ?? Promise.resolve()).then(load);
    // The rows are left out, so that the request does not keep them.
    request.largeReads = loading.then(
      () => undefined,
      () => undefined,
    );
    return loading;
  }

  show(bytes: number): void {
    this.#check((this.#shown += bytes));
  }

  #check(total: number): void {
    const { bytes, advice } = this.#limits;
    if (total > bytes)
      throw new errors.ValidationError(`The result is too large: the limit is ${bytes / MEGABYTE} MB. ${advice}`, {
        limit: 'resultBytes',
      });
  }
}
