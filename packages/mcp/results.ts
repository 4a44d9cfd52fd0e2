import { isRecord } from '../utils/index.ts';
import type {
  McpCallResult,
  McpContentBlock,
  McpInputRequest,
  McpInputRequired,
  McpToolFailure,
  McpToolSuccess,
  McpWithMeta,
} from './types/index.ts';

/** This class marks a complete tool result, and keeps its JSON so that it is serialised only once. */
export class Reply implements McpCallResult {
  content: McpContentBlock[];
  declare structuredContent?: Record<string, unknown>;
  declare isError?: boolean;
  declare _meta?: Record<string, unknown>;
  readonly #made: { value: object; json: string } | undefined;

  constructor(content: string | McpContentBlock[], made?: { value: object; json: string }) {
    this.content = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
    this.#made = made;
    if (made) this.structuredContent = made.value as Record<string, unknown>;
  }

  /** Returns chunks, since joining long strings would copy them. `added` holds members that the protocol adds. */
  static serialise(result: object, added?: object): string[] {
    if (!(#made in result) || !result.#made || result.#made.value !== result.structuredContent)
      return [JSON.stringify(added ? { ...result, ...added } : result)];
    const rest = JSON.stringify({ content: result.content, _meta: result._meta, ...added });
    return ['{"structuredContent":', result.#made.json, ',', rest.slice(1)];
  }
}

/** Wraps a value that is not an object. Clients get it as text, and scripts get the value. */
export class PlainReply extends Reply {
  readonly #value: unknown;

  constructor(value: unknown) {
    super(typeof value === 'string' ? value : (JSON.stringify(value) ?? 'Done.'));
    this.#value = value;
  }

  get value(): unknown {
    return this.#value;
  }
}

/** Makes a result from content blocks, such as an image, or a failure. Short-form handlers return it. */
export function reply(content: string | McpContentBlock[], options: { isError: true }): McpToolFailure;
export function reply(content: string | McpContentBlock[], options?: { isError?: boolean }): McpCallResult;
export function reply(content: string | McpContentBlock[], { isError }: { isError?: boolean } = {}): McpCallResult {
  const result = new Reply(content);
  if (isError) result.isError = true;
  return result;
}

/** Makes a result whose text is the value as JSON. Pass `json` if you already have it. */
export function jsonResult<Value extends object>(
  value: Value,
  json: string = JSON.stringify(value),
): McpToolSuccess<Value> & { content: McpContentBlock[] } {
  return new Reply(json, { value, json }) as McpToolSuccess<Value> & { content: McpContentBlock[] };
}

export class InputRequired implements McpInputRequired {
  readonly resultType = 'input_required';
  readonly inputRequests: Record<string, McpInputRequest>;
  readonly state: unknown;

  constructor(inputRequests: Record<string, McpInputRequest>, state: unknown) {
    this.inputRequests = inputRequests;
    this.state = state;
  }
}

export const askForInput = (inputRequests: Record<string, McpInputRequest>, state?: unknown): McpInputRequired =>
  new InputRequired(inputRequests, state);

export class WithMeta<Value> implements McpWithMeta<Value> {
  readonly value: Value;
  readonly _meta: Record<string, unknown>;

  constructor(value: Value, _meta: Record<string, unknown>) {
    this.value = value;
    this._meta = _meta;
  }
}

/** Adds `_meta` to the result that is made from `value`. A view gets it, and the model does not. */
export const withMeta = <Value>(value: Value, _meta: Record<string, unknown>): McpWithMeta<Value> =>
  new WithMeta(value, _meta);

/** Converts the return value of a short-form handler to a result. */
export function fromShortResult(value: unknown, hasOutputSchema: boolean): unknown {
  if (value instanceof Reply || value instanceof InputRequired) return value;
  if (value instanceof WithMeta)
    return Object.assign(fromShortResult(value.value, hasOutputSchema) as object, { _meta: value._meta });
  if (typeof value === 'string') return reply(value, { isError: value.startsWith('Error:') });
  if (hasOutputSchema || isRecord(value)) return { structuredContent: value };
  return new PlainReply(value);
}

export const textOf = ({ content }: McpCallResult): string =>
  content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n');
