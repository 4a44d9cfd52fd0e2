import type { QuickJSHandle } from 'quickjs-emscripten-core';
import { compile } from './compile.ts';
import type { HostFunctions, Interpreter } from './interpreter.ts';
import { limitExceeded, tooLarge, type LimitKind, type Limits } from './limits.ts';
import type { Answer, Completion, Failure, FromWorker, Job } from './types.ts';

const FILE = 'script';
const MAX_MESSAGE = 4000;
const MAX_NAME = 200;
const JOBS_AT_A_TIME = 100;
const LIMIT_ERRORS = new Map<string, LimitKind>([
  ['InternalError: out of memory', 'memory'],
  ['InternalError: string too long', 'memory'],
  ['InternalError: stack overflow', 'stack'],
  ['SyntaxError: stack overflow', 'stack'],
]);

function lineIn(stack: string): { line?: number } {
  const line = new RegExp(`[ (]${FILE}:(\\d+)`).exec(stack)?.[1];
  return line ? { line: Number(line) } : {};
}

interface Call {
  id: number;
  name: string;
  /** It stays in the interpreter until its turn, where it counts against the memory limit. */
  json: QuickJSHandle;
  place: { line?: number };
}

/** Runs one script inside the worker. */
export class Execution implements HostFunctions {
  readonly #interpreter: Interpreter;
  readonly #limits: Limits;
  readonly #post: (message: FromWorker) => void;
  readonly #queued: Call[] = [];
  readonly #sent = new Map<number, string>();
  #calls = 0;
  #loggedBytes = 0;
  #computedMs = 0;
  #deadline = Infinity;
  #returned: { json?: string } | undefined;
  #failure: Failure | undefined;

  constructor(interpreter: Interpreter, limits: Limits, post: (message: FromWorker) => void) {
    this.#interpreter = interpreter;
    this.#limits = limits;
    this.#post = post;
    interpreter.listener = this;
    interpreter.context.runtime.setInterruptHandler(() => this.#mustStop());
  }

  start({ code, input, names }: Job): Completion | undefined {
    return this.#compute(() => {
      const { context } = this.#interpreter;
      const source = compile(code);
      if (typeof source !== 'string') return void (this.#failure = source);
      if (input.length > this.#limits.memoryBytes / 4)
        return void (this.#failure = limitExceeded('memory', this.#limits));
      const script = context.evalCode(source, FILE, { type: 'global' });
      if (script.error) this.#uncaught(script.error, 'syntax');
      else
        this.#callPrelude('start', [script.value, context.newString(JSON.stringify(names)), context.newString(input)]);
    });
  }

  answer({ id, ok, text }: Answer): Completion | undefined {
    if (!ok && this.#returned) {
      const advice = 'Await every call; Promise.allSettled waits for all of several.';
      const message = `${this.#sent.get(id)} failed after the script had returned. ${advice} Its error: ${text}`;
      return { error: { kind: 'thrown', message: message.slice(0, MAX_MESSAGE) } };
    }
    this.#sent.delete(id);
    return this.#compute(() => {
      const { context } = this.#interpreter;
      if (text.length > this.#limits.memoryBytes) this.#failure = limitExceeded('memory', this.#limits);
      else this.#callPrelude('answer', [context.newNumber(id), context.newNumber(Number(ok)), context.newString(text)]);
    });
  }

  send(id: QuickJSHandle, name: QuickJSHandle, json: QuickJSHandle, stack: QuickJSHandle): void {
    if (this.#mustStop()) return;
    const place = lineIn(this.#text(stack));
    if (++this.#calls > this.#limits.maxCalls) {
      this.#failure = { ...limitExceeded('calls', this.#limits), ...place };
      // A loop of calls can turn each interrupt into a rejected promise and go on, so the worker has to be ended.
      return this.#post({ type: 'end', completion: { error: this.#failure, discardWorker: true } });
    }
    const call = { id: this.#interpreter.context.getNumber(id), name: this.#text(name).slice(0, MAX_NAME), place };
    this.#queued.push({ ...call, json: json.dup() });
    this.#sendQueued();
  }

  log(line: QuickJSHandle): void {
    const room = this.#limits.maxLogBytes - this.#loggedBytes;
    if (room < 0) return;
    const text = this.#text(line);
    // The quotes and comma around a line count too, which bounds the number of lines.
    this.#loggedBytes += Buffer.byteLength(text) + 3;
    const fits = this.#loggedBytes <= this.#limits.maxLogBytes;
    const start = (): string => Buffer.from(text.slice(0, room)).toString('utf8', 0, room);
    this.#post({ type: 'log', text: fits ? text : `${start()}… (further output is left out)` });
  }

  finish(value: QuickJSHandle): void {
    const json = this.#text(value) || undefined;
    const [bytes, limit] = [Buffer.byteLength(json ?? ''), this.#limits.maxResultBytes];
    if (bytes > limit)
      this.#failure ??= tooLarge('The result', bytes, limit, 'Return only what is needed, or a count.');
    else this.#returned = { json };
  }

  fail(message: QuickJSHandle, stack: QuickJSHandle): void {
    this.#threw('thrown', this.#text(message), this.#text(stack));
  }

  #text(handle: QuickJSHandle): string {
    const { context } = this.#interpreter;
    return context.typeof(handle) === 'string' ? context.getString(handle) : '';
  }

  #threw(kind: 'thrown' | 'syntax', message: string, stack: string): void {
    this.#mustStop();
    const known = LIMIT_ERRORS.get(message);
    const failure = known ? limitExceeded(known, this.#limits) : { kind, message: message.slice(0, MAX_MESSAGE) };
    // The stack of an interrupted script names an earlier line than the one that it was in.
    if (this.#failure?.kind !== 'compute') this.#failure = { ...lineIn(stack), ...(this.#failure ?? failure) };
  }

  /** Handles an error that the prelude could not catch. */
  #uncaught(error: QuickJSHandle, kind: 'thrown' | 'syntax'): void {
    const { context } = this.#interpreter;
    const [name, message, stack = ''] = ['name', 'message', 'stack'].map((key) =>
      this.#text(context.getProp(error, key)),
    );
    this.#threw(kind, `${name}: ${message}`, stack);
  }

  #callPrelude(name: 'start' | 'answer', values: QuickJSHandle[]): void {
    if (this.#mustStop()) return;
    const { context, exports } = this.#interpreter;
    const { error } = context.callMethod(exports, name, values);
    if (error) this.#uncaught(error, 'thrown');
    for (const value of values) value.dispose();
  }

  /** Once true it stays true, so a script cannot catch its way past a limit. */
  #mustStop(): boolean {
    if (this.#interpreter.outOfMemory) this.#failure ??= limitExceeded('memory', this.#limits);
    if (performance.now() > this.#deadline) this.#failure ??= limitExceeded('compute', this.#limits);
    return this.#failure !== undefined;
  }

  #sendQueued(): void {
    const { parallelCalls, maxArgumentBytes } = this.#limits;
    while (this.#queued.length > 0 && this.#sent.size < parallelCalls) {
      const { id, name, json: handle, place } = this.#queued.shift() as Call;
      const json = handle.consume((text) => this.#text(text));
      const bytes = Buffer.byteLength(json);
      if (bytes > maxArgumentBytes)
        this.#failure ??= { ...tooLarge(`The argument of ${name}`, bytes, maxArgumentBytes, 'Send less.'), ...place };
      if (this.#mustStop()) return;
      this.#sent.set(id, name);
      this.#post({ type: 'call', id, name, json });
    }
  }

  /** Runs the script until it has to wait. Gives its ending, unless a call is still under way. */
  #compute(resume: () => void): Completion | undefined {
    const { runtime } = this.#interpreter.context;
    const startedAt = performance.now();
    this.#deadline = startedAt + this.#limits.computeMs - this.#computedMs;
    try {
      resume();
      // A failure is looked at only afterwards, because the next job may be the one that reports its line.
      do runtime.executePendingJobs(JOBS_AT_A_TIME).error?.consume((error) => this.#uncaught(error, 'thrown'));
      while (!this.#mustStop() && runtime.hasPendingJob());
      this.#sendQueued();
    } catch (error) {
      // The thread's own stack ran out, or the interpreter trapped. The type stripper may be left broken.
      this.#mustStop();
      const crashed: Failure = { kind: 'crashed', message: 'The script crashed its interpreter.' };
      const cause = error instanceof RangeError ? limitExceeded('stack', this.#limits) : crashed;
      return { error: this.#failure ?? cause, discardWorker: true };
    }
    this.#computedMs += performance.now() - startedAt;
    if (this.#failure) return { error: this.#failure };
    if (this.#sent.size > 0) return undefined;
    return (
      this.#returned ?? { error: { kind: 'thrown', message: 'The script waits for a promise that never settles.' } }
    );
  }
}
