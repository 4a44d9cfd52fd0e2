import type { Unchecked } from './types.ts';

export type Listener = (...payload: Unchecked[]) => unknown;
export type Subscriber = (event: string, ...payload: Unchecked[]) => unknown;

/** Passes events within one process. `emit` awaits each listener, and adding one returns its remover. */
export class EventHub {
  readonly #subscribers = new Set<Subscriber>();
  readonly #listeners = new Map<string, readonly Listener[]>();

  async emit(event: string, ...payload: unknown[]): Promise<void> {
    for (const listener of this.#listeners.get(event) ?? []) await listener(...payload);
    for (const subscriber of this.#subscribers) await subscriber(event, ...payload);
  }

  /** Lets an emitter skip building a payload that nobody would get. */
  hasListeners(event: string): boolean {
    return this.#subscribers.size > 0 || Boolean(this.#listeners.get(event)?.length);
  }

  subscribe(subscriber: Subscriber): () => void {
    this.#subscribers.add(subscriber);
    return () => this.unsubscribe(subscriber);
  }

  unsubscribe(subscriber: Subscriber): void {
    this.#subscribers.delete(subscriber);
  }

  on(event: string, listener: Listener): () => void {
    this.#listeners.set(event, [...(this.#listeners.get(event) ?? []), listener]);
    return () => this.off(event, listener);
  }

  once(event: string, listener: Listener): () => void {
    const remove = this.on(event, (...payload: unknown[]) => {
      remove();
      return listener(...payload);
    });
    return remove;
  }

  off(event: string, listener: Listener): void {
    this.#listeners.set(event, this.#listeners.get(event)?.filter((other) => other !== listener) ?? []);
  }

  addListener(event: string, listener: Listener): () => void {
    return this.on(event, listener);
  }

  removeListener(event: string, listener: Listener): void {
    this.off(event, listener);
  }
}
