import { randomBytes } from 'node:crypto';
import { errors, isExposed, isRecord, outcomeOf, type Logger } from '../utils/index.ts';
import type { McpGateStep, McpOutcome } from './types/index.ts';

export const RPC = {
  refused: -32000,
  resourceNotFound: -32002,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internal: -32603,
  parse: -32700,
} as const;

/** The message of this JSON-RPC error is safe to send. */
export class RpcError extends Error {
  readonly code: number;
  readonly data: unknown;

  constructor(code: number, message: string, data?: unknown) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

/** The message of this error is for the caller. Its step and cause are for the audit trail. */
export class CallError extends Error {
  readonly outcome: McpOutcome;
  readonly step: McpGateStep | undefined;

  constructor(message: string, outcome: McpOutcome, step?: McpGateStep, reason?: string) {
    super(message, { cause: reason });
    this.outcome = outcome;
    this.step = step;
  }
}

/** The caller gets the same error for a name that does not exist and for one that is hidden from them. */
export class UnknownName extends CallError {
  constructor(message: string, denial?: { step: McpGateStep; reason: string }) {
    super(message, denial ? 'forbidden' : 'not_found', denial?.step, denial?.reason);
  }
}

export interface Failure {
  outcome: McpOutcome;
  message: string;
  step?: McpGateStep;
  error?: unknown;
  errorId?: string;
}

/** A `status` alone does not make an error public: HTTP clients set one on errors that hold credentials. */
const isForCaller = (error: unknown): error is Error & { status: number } =>
  error instanceof errors.UnavailableError || (isExposed(error) && error.status >= 400 && error.status < 500);

function withDetails(error: Error): string {
  const { details } = error as { details?: unknown };
  if (!isRecord(details)) return error.message;
  const { errors: listed, ...rest } = details;
  const unsaid = (Array.isArray(listed) ? listed : []).filter(
    (each) => !(isRecord(each) && error.message.includes(String(each.message))),
  );
  const shown = unsaid.length > 0 ? { ...rest, errors: unsaid } : rest;
  try {
    return Object.keys(shown).length > 0 ? `${error.message}\nDetails: ${JSON.stringify(shown)}` : error.message;
  } catch {
    return error.message;
  }
}

const SERVER_FAULT = 'failed on the server. An admin can find the cause in its log under the error id';

export const tellsOfServerFault = (message: string): boolean => message.includes(SERVER_FAULT);

/** Decides what a caller learns of an error. One that is not meant for them is logged under an id. */
export function toFailure(error: unknown, log: Logger, what: string): Failure {
  if (error instanceof CallError)
    return { outcome: error.outcome, message: error.message, step: error.step, error: error.cause };
  if (isForCaller(error)) {
    // A rate limit is recorded as an error, since the caller lacks no permission.
    const outcome = error.status === 429 ? undefined : outcomeOf(error);
    return { outcome: outcome ?? 'error', message: withDetails(error), error };
  }
  const errorId = randomBytes(6).toString('hex');
  log.error(`${what} failed (error id ${errorId})`, error);
  const message = `${what} ${SERVER_FAULT} ${errorId}.`;
  return { outcome: 'error', message, error, errorId };
}
