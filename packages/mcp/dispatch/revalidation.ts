import { randomUUID } from 'node:crypto';
import { Ambient, currentChangeSet, SECOND_MS } from '../../utils/index.ts';
import { runAppHook } from '../host.ts';
import type { McpActionContext, McpRevalidation } from '../types/index.ts';
import type { Endpoint } from './endpoint.ts';

const EVENT = 'cache.revalidate';
/** A provisional message is sent if its action has given no sign of life for this long. */
const PROVISIONAL_MS = 10 * SECOND_MS;

const running = new Ambient<Revalidation>();

/** The host calls this inside the transaction of each change to content. */
export const noteActionWrite = (): Promise<void> | undefined => running.get()?.storeProvisional();

/**
 * Collects what one run of an action reports, and sends it as one event. An action reports after its writes have
 * committed, so each write stores a provisional webhook message. The final one replaces it, unless the server dies first.
 */
export class Revalidation {
  readonly #endpoint: Endpoint;
  readonly #action: string;
  readonly #key = randomUUID();
  readonly #tags = new Set<string>();
  readonly #paths = new Set<string>();
  readonly #storing: Promise<unknown>[] = [];
  #hasStored = false;
  #isFinished = false;

  constructor(endpoint: Endpoint, action: string) {
    this.#endpoint = endpoint;
    this.#action = action;
  }

  run<Result>(work: () => Result): Result {
    return running.run(this, work);
  }

  readonly report: McpActionContext['revalidate'] = ({ tags = [], paths = [] }) => {
    const { db, log } = this.#endpoint.host;
    // What an action stages in a change set is not live, so no cache is outdated by it.
    if (currentChangeSet()) return;
    for (const tag of tags) this.#tags.add(tag);
    for (const path of paths) this.#paths.add(path);
    // The caller does not await this, but a transaction waits for those that are nested in it.
    const store = async (): Promise<void> =>
      db.inTransaction() ? db.transaction(() => this.storeProvisional()) : this.storeProvisional();
    this.#storing.push(store().catch((error: unknown) => log.warn(`Storing the webhook ${EVENT} failed`, error)));
  };

  async storeProvisional(): Promise<void> {
    if (this.#isFinished) return;
    this.#hasStored = true;
    const options = { key: this.#key, at: Date.now() + PROVISIONAL_MS };
    await this.#endpoint.host.storeWebhook(EVENT, { isIncomplete: true, ...this.#touched() }, options);
  }

  async finish(isInScript: boolean): Promise<void> {
    const { host, config } = this.#endpoint;
    await Promise.all(this.#storing);
    this.#isFinished = true;
    const report = (error: unknown): void => host.log.error(`Storing the webhook ${EVENT} failed`, error);
    if (this.#tags.size + this.#paths.size === 0)
      return this.#hasStored ? host.withdrawWebhook(EVENT, this.#key).catch(report) : undefined;
    const touched = this.#touched();
    await host.storeWebhook(EVENT, touched, { key: this.#key }).catch(report);
    host.db.afterCommit(() => runAppHook(host.log, 'onRevalidate', () => config.onRevalidate?.(touched)));
    const emit = (): Promise<void> => host.emit(EVENT, touched, { isStored: true });
    // A listener cannot take back what it has heard, and a script may yet be rolled back.
    if (isInScript) host.db.afterCommit(emit);
    else await emit();
  }

  #touched(): McpRevalidation {
    return { action: this.#action, tags: [...this.#tags], paths: [...this.#paths] };
  }
}
