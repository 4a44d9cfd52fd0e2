import type { Limits } from './limits.ts';

export interface Script {
  /** The code is the body of an async function, in JavaScript or TypeScript. */
  code: string;
  /** The script finds a copy of this JSON value in the global `input`. */
  input?: unknown;
  /** `Object.keys(tools)` returns these. A call of any other name reaches `call` too. */
  names?: readonly string[];
  /**
   * Answers `tools[name](args)` with something that JSON can hold. The message of what it throws is shown to the
   * script. `signal` aborts when the run is cancelled or out of time.
   */
  call(name: string, args: unknown, signal: AbortSignal): unknown;
  /** Queries run one at a time, since any of them may give megabytes. They must have no side effects. */
  isQuery?: (name: string) => boolean;
  limits?: Partial<Limits>;
  signal?: AbortSignal;
}

type FailureKind =
  'syntax' | 'thrown' | 'compute' | 'time' | 'memory' | 'stack' | 'calls' | 'size' | 'aborted' | 'crashed';

export interface Failure {
  kind: FailureKind;
  message: string;
  /** Lines are counted from 1. */
  line?: number;
}

export type Outcome = ({ ok: true; value: unknown } | { ok: false; error: Failure }) & {
  logs: string[];
  calls: number;
};

export type Run = (script: Script) => Promise<Outcome>;

export interface Job {
  code: string;
  /** This is JSON. */
  input: string;
  names: readonly string[];
  limits: Limits;
}

/** `text` is JSON, or the message of a failure. */
export interface Answer {
  id: number;
  ok: boolean;
  text: string;
}

/** `json` is absent if the script returned nothing. */
export type Completion = { json?: string; error?: undefined } | { error: Failure; discardWorker?: boolean };

export type ToWorker = ({ type: 'run' } & Job) | ({ type: 'answer'; acknowledge: boolean } & Answer);

export type FromWorker =
  | { type: 'ready' | 'acknowledged' }
  | { type: 'call'; id: number; name: string; json: string }
  | { type: 'log'; text: string }
  | { type: 'end'; completion: Completion };
