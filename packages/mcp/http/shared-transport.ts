import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage, JSONRPCResponse } from '@modelcontextprotocol/sdk/types.js';
import { Cancellation } from '../dispatch/cancellation.ts';

interface OpenRequest<Job> {
  job?: Job;
  settle?: (response?: JSONRPCResponse) => void;
  /** This is set for a request that is answered without the server. */
  cancellation?: Cancellation;
}

/**
 * Carries the requests of all clients to one long-lived server. Their own ids collide, so each travels under a fresh
 * one, by which the server's handler finds the rest of it.
 */
export class SharedTransport<Job> implements Transport {
  onmessage?: Transport['onmessage'];
  onclose?: () => void;
  readonly #open = new Map<unknown, OpenRequest<Job>>();
  #lastId = 0;

  /** Gives undefined if the request is cancelled. */
  request(method: string, job: Job): Promise<JSONRPCResponse | undefined> {
    return new Promise((settle) => {
      const id = ++this.#lastId;
      this.#open.set(id, { job, settle, cancellation: undefined });
      this.onmessage?.({ jsonrpc: '2.0', id, method });
    });
  }

  /** Like `request`, but `answer` takes the place of the server. It must not reject. */
  requestDirectly(
    job: Job,
    answer: (job: Job, cancellation: Cancellation) => Promise<JSONRPCResponse>,
  ): Promise<JSONRPCResponse | undefined> {
    return new Promise((settle) => {
      const [id, cancellation] = [++this.#lastId, new Cancellation()];
      this.#open.set(id, { job, settle, cancellation });
      void answer(job, cancellation).then((response) => this.#settle(id, response));
    });
  }

  job(id: unknown): Job | undefined {
    return this.#open.get(id)?.job;
  }

  /** Cancels the request that matches. If several match, none is cancelled. */
  cancel(fits: (job: Job) => boolean): void {
    const [only, ...others] = [...this.#open].filter(([, { job }]) => fits(job!));
    if (!only || others.length > 0) return;
    this.onmessage?.({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: only[0] } });
    this.#settle(only[0]);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (!('method' in message)) this.#settle(message.id, message);
  }

  async start(): Promise<void> {}

  async close(): Promise<void> {
    this.onclose?.();
    for (const id of this.#open.keys()) this.#settle(id);
  }

  #settle(id: unknown, response?: JSONRPCResponse): void {
    const entry = this.#open.get(id);
    if (!entry) return;
    this.#open.delete(id);
    if (!response) entry.cancellation?.cancel();
    entry.settle?.(response);
    // A Map's outgrown tables point at their entries until a full collection, and would keep each reply that long.
    entry.job = entry.settle = entry.cancellation = undefined;
  }
}
