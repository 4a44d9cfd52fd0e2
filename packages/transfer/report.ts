export interface Progress {
  step: string;
  done: number;
  total?: number;
  inBytes?: boolean;
}

const add = (counts: Map<string, number>, key: string, amount: number): void => {
  if (amount > 0) counts.set(key, (counts.get(key) ?? 0) + amount);
};

/** Collects a transfer's progress and results, and lets the caller stop it. */
export class Report {
  readonly counts = new Map<string, number>();
  /** Notes count what was left out or changed on the way. */
  readonly notes = new Map<string, number>();
  readonly #signal: AbortSignal;
  readonly #onProgress: (progress: Progress) => void;

  constructor(signal: AbortSignal, onProgress: (progress: Progress) => void) {
    this.#signal = signal;
    this.#onProgress = onProgress;
  }

  count(what: string, amount: number = 1): void {
    add(this.counts, what, amount);
  }

  note(text: string, amount: number = 1): void {
    add(this.notes, text, amount);
  }

  /** Begins a step. The function that it gives moves the step on, and throws once the transfer is stopped. */
  step(step: string, details: Pick<Progress, 'total' | 'inBytes'> = {}): (amount: number) => void {
    let done = 0;
    return (amount) => {
      this.#signal.throwIfAborted();
      this.#onProgress({ step, done: (done += amount), ...details });
    };
  }
}
