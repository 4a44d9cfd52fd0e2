import { isRecord } from '../../utils/index.ts';
import { jsonResult, PlainReply, Reply } from '../results.ts';
import { protocol } from '../schemas/protocol.ts';
import type { Args, Schema } from '../schemas/schema.ts';
import type { McpCallResult } from '../types/index.ts';

const isText = (block: unknown): boolean => isRecord(block) && block.type === 'text' && typeof block.text === 'string';

async function areBlocks(blocks: unknown[]): Promise<boolean> {
  const { ContentBlockSchema } = await protocol();
  return blocks.every((block) => ContentBlockSchema.safeParse(block).success);
}

async function checkStructured(value: unknown, output: Schema | undefined): Promise<Args> {
  if (!isRecord(value)) throw new TypeError('The result needs "structuredContent", an object that fits its schema.');
  try {
    return output ? await output.parse(value) : value;
  } catch (cause) {
    // The fault is the tool's, and the message may quote the result, so it must not pass for the caller's mistake.
    throw new TypeError(`The result does not fit the output schema. ${(cause as Error).message}`, { cause });
  }
}

/** Validates a handler's result, and removes members that a zod output schema does not declare. */
export async function checkResult(result: unknown, output: Schema | undefined): Promise<McpCallResult> {
  if (!isRecord(result)) throw new TypeError('The handler must return { content, structuredContent }.');
  const { content, structuredContent: given, isError, _meta } = result as Partial<McpCallResult>;
  if (content !== undefined && !(Array.isArray(content) && (content.every(isText) || (await areBlocks(content)))))
    throw new TypeError('"content" must be a list of content blocks, such as { type: "text", text }.');
  if (_meta != null && !isRecord(_meta)) throw new TypeError('"_meta" must be an object.');
  const meta = _meta && { _meta };
  if (isError) return { content: content ?? [], isError: true, ...meta };
  if (content && !output && given === undefined) return result instanceof PlainReply ? result : { content, ...meta };

  const structuredContent = await checkStructured(given, output);
  if (result instanceof Reply && structuredContent === given) return result;
  if (!content) return Object.assign(jsonResult(structuredContent), meta);
  if (!(result instanceof Reply)) return { content, structuredContent, ...meta };
  const remade = jsonResult(structuredContent);
  remade.content.push(...content.slice(1));
  return Object.assign(remade, meta);
}
