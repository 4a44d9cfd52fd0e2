import { isRecord } from '../utils/index.ts';
import type {
  McpCallResult,
  McpContentBlock,
  McpInputRequest,
  McpInputRequired,
  McpToolFailure,
  McpToolSuccess,
} from './types/index.ts';

/** Tells a whole result from a value that happens to look like one, and remembers JSON that is already made. */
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

  /** In pieces, since joining long ones would copy them. */
  static serialise(result: object): string[] {
    if (!(#made in result) || !result.#made || result.#made.value !== result.structuredContent)
      return [JSON.stringify(result)];
    const rest = JSON.stringify({ content: result.content, _meta: result._meta });
    return ['{"structuredContent":', result.#made.json, ',', rest.slice(1)];
  }
}

/** A value that is no object, which clients get as text and scripts as it is. */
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

/** For the short form: a result made of content blocks, such as an image, or one that is plainly a failure. */
export function reply(content: string | McpContentBlock[], options: { isError: true }): McpToolFailure;
export function reply(content: string | McpContentBlock[], options?: { isError?: boolean }): McpCallResult;
export function reply(content: string | McpContentBlock[], { isError }: { isError?: boolean } = {}): McpCallResult {
  const result = new Reply(content);
  if (isError) result.isError = true;
  return result;
}

/** A result whose text is its value as JSON. Pass `json` if you have it already; it is then never made again. */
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

/** The result that the return value of a short handler stands for. */
export function fromShortResult(value: unknown, hasOutputSchema: boolean): unknown {
  if (value instanceof Reply || value instanceof InputRequired) return value;
  if (typeof value === 'string') return reply(value, { isError: value.startsWith('Error:') });
  if (hasOutputSchema || isRecord(value)) return { structuredContent: value };
  return new PlainReply(value);
}

export const textOf = ({ content }: McpCallResult): string =>
  content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n');
