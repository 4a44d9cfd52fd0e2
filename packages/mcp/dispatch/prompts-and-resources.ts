import type { CompleteRequestParams } from '@modelcontextprotocol/sdk/types.js';
import type { z } from 'zod';
import { isRecord, suggest } from '../../utils/index.ts';
import { RPC, RpcError, UnknownName } from '../failures.ts';
import { readAsProposer } from '../gate/change-sets.ts';
import { parseArguments, readArguments } from '../gate/gate.ts';
import { checkUsable, filterUsable, type Denial } from '../gate/permissions.ts';
import type { Prompt } from '../registry/definitions.ts';
import { InputRequired } from '../results.ts';
import { quoted } from '../schemas/issues.ts';
import { alternatives, propertiesOf, requiredOf } from '../schemas/portable.ts';
import { protocol } from '../schemas/protocol.ts';
import type {
  McpCallContext,
  McpCompleter,
  McpJsonSchema,
  McpPromptResult,
  McpResourceReadResult,
} from '../types/index.ts';
import { checkView, listViews, readView } from '../views/resource.ts';
import type { CallerContext } from './caller-context.ts';
import { Call, assertClientCanAnswer, type CallOptions } from './tool-call.ts';

const MAX_URI = 2048;

/** Prompts and resources have no `isError`, so their failures are JSON-RPC errors. */
async function runCall<Result>(
  call: Call,
  shape: z.ZodType<Result>,
  work: (context: McpCallContext) => Promise<unknown>,
): Promise<Result | InputRequired> {
  try {
    const result = await call.run(() => readAsProposer(call.callerCtx, () => work(call.context)));
    return result instanceof InputRequired ? assertClientCanAnswer(call, result) : shape.parse(result);
  } catch (error) {
    const { outcome, message } = call.fail(error);
    const { kind, name } = call.record;
    if (kind === 'resource' && (error instanceof UnknownName || outcome === 'not_found'))
      throw new RpcError(RPC.resourceNotFound, message, { uri: name });
    throw new RpcError(outcome === 'error' ? RPC.internal : RPC.invalidParams, message);
  } finally {
    call.end();
  }
}

function promptEntry({ name, definition: { title, description }, input }: Prompt): object {
  const json = input?.json ?? {};
  const describe = ([argument, schema]: [string, unknown]): object => ({
    name: argument,
    description: isRecord(schema) ? schema.description : undefined,
    required: requiredOf(json).includes(argument),
  });
  return { name, title, description, arguments: Object.entries(propertiesOf(json)).map(describe) };
}

export async function listPrompts(callerCtx: CallerContext): Promise<object> {
  return { prompts: (await filterUsable(callerCtx, callerCtx.endpoint.catalog.prompts.values())).map(promptEntry) };
}

export async function getPrompt(
  callerCtx: CallerContext,
  name: string,
  given: unknown,
  options: CallOptions,
): Promise<McpPromptResult | InputRequired> {
  const { catalog, settings, host } = callerCtx.endpoint;
  const { GetPromptResultSchema } = await protocol();
  return runCall(new Call(callerCtx, 'prompt', name, given, options), GetPromptResultSchema, async (context) => {
    const prompt = catalog.prompts.get(name);
    const denial = prompt && (await checkUsable(callerCtx, prompt));
    if (!prompt || denial) {
      const usable = (await filterUsable(callerCtx, catalog.prompts.values())).map((each) => each.name);
      throw new UnknownName(`Unknown prompt ${quoted(name)}. ${suggest(name, usable)}`, denial);
    }
    const args = prompt.input && (await parseArguments(prompt.input, readArguments(given, settings)));
    const handler = prompt.definition.createHandler(host.strapi) as (...parameters: unknown[]) => unknown;
    return args ? handler(args, context) : handler(context);
  });
}

export async function listResources(callerCtx: CallerContext): Promise<object> {
  const usable = await filterUsable(callerCtx, callerCtx.endpoint.catalog.resources.values());
  const entries = usable.map(({ name, definition: { uri, metadata } }) => ({ ...metadata, name, uri }));
  return { resources: [...entries, ...(await listViews(callerCtx))] };
}

export async function listResourceTemplates(callerCtx: CallerContext): Promise<object> {
  const usable = await filterUsable(callerCtx, callerCtx.endpoint.catalog.templates);
  const entries = usable.map(({ name, definition: { uriTemplate, metadata } }) => ({ ...metadata, name, uriTemplate }));
  return { resourceTemplates: entries };
}

function decoded(variables: Record<string, string | string[]> | null): Record<string, string | string[]> | undefined {
  const decode = (value: string | string[]): string | string[] =>
    Array.isArray(value) ? value.map(decodeURIComponent) : decodeURIComponent(value);
  try {
    return variables
      ? Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, decode(value)]))
      : undefined;
  } catch {
    return undefined;
  }
}

/** Finds the first resource, view or template, that matches the URI and that the caller may use. */
async function findReader(callerCtx: CallerContext, uri: string): Promise<(context: McpCallContext) => unknown> {
  const { catalog, host } = callerCtx.endpoint;
  let denial: Denial | undefined;
  if (uri.length <= MAX_URI && URL.canParse(uri)) {
    const url = new URL(uri);
    const resource = catalog.resources.get(url.href);
    if (resource && !(denial = await checkUsable(callerCtx, resource)))
      return (context) => resource.definition.createHandler(host.strapi)(url, context);
    const tool = catalog.views.get(url.href);
    if (tool && !(denial = await checkView(callerCtx, tool))) return () => readView(tool);
    for (const template of catalog.templates) {
      const variables = decoded(template.template.match(url.href));
      if (variables && !(denial = await checkUsable(callerCtx, template)))
        return (context) => template.definition.createHandler(host.strapi)(url, variables, context);
    }
  }
  throw new UnknownName(`Unknown resource ${quoted(uri)}. resources/list gives those that you can read.`, denial);
}

export async function readResource(
  callerCtx: CallerContext,
  uri: string,
  options: CallOptions,
): Promise<McpResourceReadResult | InputRequired> {
  const call = new Call(callerCtx, 'resource', uri, undefined, options);
  const { ReadResourceResultSchema } = await protocol();
  return runCall(call, ReadResourceResultSchema, async (context) => (await findReader(callerCtx, uri))(context));
}

/** The protocol sets this limit. */
const MAX_VALUES = 100;

const fromEnum =
  (schema: McpJsonSchema | undefined, name: string): McpCompleter =>
  (typed) =>
    alternatives(propertiesOf(schema ?? {})[name])
      .flatMap((choice) => (Array.isArray(choice.enum) ? choice.enum.map(String) : []))
      .filter((value) => value.toLowerCase().startsWith(typed.toLowerCase()));

export async function complete(
  callerCtx: CallerContext,
  { ref, argument, context }: CompleteRequestParams,
): Promise<object> {
  const { prompts, templates } = callerCtx.endpoint.catalog;
  const name = ref.type === 'ref/prompt' ? ref.name : ref.uri;
  const prompt = ref.type === 'ref/prompt' ? prompts.get(name) : undefined;
  const target =
    ref.type === 'ref/prompt' ? prompt : templates.find(({ definition }) => definition.uriTemplate === name);
  if (!target || (await checkUsable(callerCtx, target)))
    throw new RpcError(RPC.invalidParams, `Unknown prompt or resource template ${quoted(name)}.`);
  const own = new Map(Object.entries(target.definition.complete ?? {})).get(argument.name);
  const completer = own ?? fromEnum(prompt?.input?.json, argument.name);
  const values = await readAsProposer(callerCtx, async () =>
    completer(argument.value, callerCtx.context, context?.arguments ?? {}),
  );
  return {
    completion: { values: values.slice(0, MAX_VALUES), total: values.length, hasMore: values.length > MAX_VALUES },
  };
}
