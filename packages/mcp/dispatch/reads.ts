import type { z } from 'zod';
import { isRecord, suggest } from '../../utils/index.ts';
import { Missing, RPC, RpcError } from '../failures.ts';
import { parseArguments, readArguments } from '../gate/arguments.ts';
import { checkReach, reachable } from '../gate/availability.ts';
import type { Verdict } from '../gate/standing.ts';
import type { Prompt } from '../registry/definitions.ts';
import { InputRequired } from '../results.ts';
import { quoted } from '../schemas/issues.ts';
import { propertiesOf, requiredOf } from '../schemas/portable.ts';
import type { McpCallContext, McpPromptResult, McpResourceReadResult } from '../types/index.ts';
import { Call, type Exchange } from './call.ts';
import { checkQuestion, contextOf } from './tool-call.ts';
import { protocol } from '../schemas/protocol.ts';
import type { Visit } from './visit.ts';

const LONGEST_URI = 2048;

/** Prompts and resources have no `isError`, so their failures are JSON-RPC errors. */
async function perform<Result>(
  call: Call,
  shape: z.ZodType<Result>,
  work: (context: McpCallContext) => Promise<unknown>,
): Promise<Result | InputRequired> {
  const context = contextOf(call);
  try {
    const result = await call.run(context, () => work(context));
    return result instanceof InputRequired ? checkQuestion(call, result) : shape.parse(result);
  } catch (error) {
    const { outcome, message } = call.fail(error);
    const { kind, name } = call.record;
    if (kind === 'resource' && (error instanceof Missing || outcome === 'not_found'))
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

export async function listPrompts(visit: Visit): Promise<object> {
  return { prompts: (await reachable(visit, visit.endpoint.catalog.prompts.values())).map(promptEntry) };
}

export async function getPrompt(
  visit: Visit,
  name: string,
  given: unknown,
  exchange: Exchange,
): Promise<McpPromptResult | InputRequired> {
  const { catalog, settings, host } = visit.endpoint;
  const { GetPromptResultSchema } = await protocol();
  return perform(new Call(visit, 'prompt', name, given, exchange), GetPromptResultSchema, async (context) => {
    const prompt = catalog.prompts.get(name);
    const verdict = prompt && (await checkReach(visit, prompt));
    if (!prompt || verdict) {
      const usable = (await reachable(visit, catalog.prompts.values())).map((each) => each.name);
      throw new Missing(`Unknown prompt ${quoted(name)}. ${suggest(name, usable)}`, verdict);
    }
    const args = prompt.input && (await parseArguments(prompt.input, readArguments(given, settings)));
    const handler = prompt.definition.createHandler(host.strapi) as (...parameters: unknown[]) => unknown;
    return args ? handler(args, context) : handler(context);
  });
}

export async function listResources(visit: Visit): Promise<object> {
  const usable = await reachable(visit, visit.endpoint.catalog.resources.values());
  return { resources: usable.map(({ name, definition: { uri, metadata } }) => ({ ...metadata, name, uri })) };
}

export async function listResourceTemplates(visit: Visit): Promise<object> {
  const usable = await reachable(visit, visit.endpoint.catalog.templates);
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

/** The first resource, or else template, that has this URI and that the caller can reach. */
async function findReader(visit: Visit, uri: string): Promise<(context: McpCallContext) => unknown> {
  const { catalog, host } = visit.endpoint;
  let verdict: Verdict | undefined;
  if (uri.length <= LONGEST_URI && URL.canParse(uri)) {
    const url = new URL(uri);
    const resource = catalog.resources.get(url.href);
    if (resource && !(verdict = await checkReach(visit, resource)))
      return (context) => resource.definition.createHandler(host.strapi)(url, context);
    for (const template of catalog.templates) {
      const variables = decoded(template.template.match(url.href));
      if (variables && !(verdict = await checkReach(visit, template)))
        return (context) => template.definition.createHandler(host.strapi)(url, variables, context);
    }
  }
  throw new Missing(`Unknown resource ${quoted(uri)}. resources/list gives those that you can read.`, verdict);
}

export async function readResource(
  visit: Visit,
  uri: string,
  exchange: Exchange,
): Promise<McpResourceReadResult | InputRequired> {
  const call = new Call(visit, 'resource', uri, undefined, exchange);
  const { ReadResourceResultSchema } = await protocol();
  return perform(call, ReadResourceResultSchema, async (context) => (await findReader(visit, uri))(context));
}
