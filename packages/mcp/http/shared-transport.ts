import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage, JSONRPCResponse } from '@modelcontextprotocol/sdk/types.js';

/**
 * Carries the requests of all clients to one long-lived server. Their own ids collide, so each travels under a fresh
 * one, by which the server's handler finds the rest of it.
 */
export class SharedTransport<Job> implements Transport {
  onmessage?: Transport['onmessage'];
  onclose?: () => void;
  readonly #open = new Map<unknown, { job?: Job; settle?: (response?: JSONRPCResponse) => void }>();
  #lastId = 0;

  /** Gives undefined if the request is cancelled. */
  request(method: string, job: Job): Promise<JSONRPCResponse | undefined> {
    return new Promise((settle) => {
      const id = ++this.#lastId;
      this.#open.set(id, { job, settle });
      this.onmessage?.({ jsonrpc: '2.0', id, method });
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
    this.#open.delete(id);
    entry?.settle?.(response);
    // A Map's outgrown tables point at their entries until a full collection, and would keep each reply that long.
    if (entry) entry.job = entry.settle = undefined;
  }
}
