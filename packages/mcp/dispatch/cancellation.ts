/** A client's way to cancel a call. Its signal is made on first use, since few handlers ask for one and it is costly. */
export class Cancellation {
  isCancelled = false;
  #controller: AbortController | undefined;

  get signal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal;
  }

  cancel(): void {
    this.isCancelled = true;
    (this.#controller ??= new AbortController()).abort();
  }
}
