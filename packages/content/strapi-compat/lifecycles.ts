import type { Database } from '../../database/index.ts';
import type { Schema } from '../schema/definitions.ts';
import type { Model } from '../schema/model.ts';

export type Operation =
  'Create' | 'CreateMany' | 'Update' | 'UpdateMany' | 'Delete' | 'DeleteMany' | 'Count' | 'FindOne' | 'FindMany';

export interface LifecycleEvent {
  action: `${'before' | 'after'}${Operation}`;
  model: Schema & { tableName: string; singularName: string | undefined };
  // oxlint-disable-next-line typescript/no-explicit-any -- shapes depend on the app's schema, as in Strapi's types
  params: Record<string, any>;
  // oxlint-disable-next-line typescript/no-explicit-any -- as above
  result?: any;
  /** A subscriber's before and after hooks share this object. */
  state: Record<string, unknown>;
}

type Hook = (event: LifecycleEvent) => unknown;

export type Subscriber = Hook | ({ models?: string[] } & Partial<Record<LifecycleEvent['action'], Hook>>);

/** Calls the after hooks of an operation whose before hooks have run. */
export type AfterHooks = (result: unknown) => Promise<void>;

const READS: readonly Operation[] = ['Count', 'FindOne', 'FindMany'];

/** `strapi.db.lifecycles`. Hooks run inside the write's transaction, so one that throws undoes the write. */
export class Lifecycles {
  readonly #db: Database;
  #subscribers: Subscriber[] = [];
  #enabled = true;

  constructor(db: Database) {
    this.#db = db;
  }

  subscribe(subscriber: Subscriber): () => void {
    this.#subscribers = [...this.#subscribers, subscriber];
    return () => void (this.#subscribers = this.#subscribers.filter((other) => other !== subscriber));
  }

  disable(): void {
    this.#enabled = false;
  }

  enable(): void {
    this.#enabled = true;
  }

  hasHooks(model: Model, operation: Operation, besides?: Subscriber): boolean {
    return this.#subscribers.length > 0 && this.#listeners(model, operation).some((one) => one !== besides);
  }

  /**
   * Hooks may change `params`. `isMerged` marks a write of a merge: its after hooks run once its dry run has ended, and its
   * `beforeDelete` hooks run after the commit, where one that fails must not keep the others from running.
   */
  async before(
    model: Model,
    operation: Operation,
    params: LifecycleEvent['params'],
    isMerged: boolean = false,
  ): Promise<AfterHooks> {
    const isDryRunWrite = !READS.includes(operation) && this.#db.inRehearsal();
    // Apps remove a document's outside copies before it is deleted, while they can still read it.
    if (isDryRunWrite && operation.startsWith('Delete')) return async () => {};
    const listeners = this.#listeners(model, operation).map((subscriber) => ({ subscriber, state: {} }));
    const described = { ...model.schema, tableName: model.table, singularName: model.schema.info?.singularName };
    const run = async (action: LifecycleEvent['action'], result?: unknown): Promise<void> => {
      for (const listener of listeners) {
        const { subscriber, state } = listener;
        const event: LifecycleEvent = { action, model: described, params, result, state };
        try {
          await (typeof subscriber === 'function' ? subscriber(event) : subscriber[action]?.(event));
        } catch (error) {
          if (!isMerged || action !== 'beforeDelete') throw error;
          this.#db.log.error(`A beforeDelete hook of ${model.uid} failed after a change set was applied`, error);
        }
        listener.state = event.state;
      }
    };
    await run(`before${operation}`);
    // After hooks are where apps send mail and call other services, which no rollback takes back.
    if (isDryRunWrite && !isMerged) return async () => {};
    return (result) => run(`after${operation}`, result);
  }

  #listeners(model: Model, operation: Operation): Subscriber[] {
    if (!this.#enabled) return [];
    return this.#subscribers.filter(
      (subscriber) =>
        typeof subscriber === 'function' ||
        ((subscriber.models?.includes(model.uid) ?? true) &&
          (subscriber[`before${operation}`] ?? subscriber[`after${operation}`]) !== undefined),
    );
  }
}
