import { z } from 'zod';
import { errors, isRecord, suggest } from '../../utils/index.ts';
import { mcpBuilders } from '../builders.ts';
import { callOf } from '../dispatch/call-context.ts';
import type { CallerContext } from '../dispatch/caller-context.ts';
import type { ToolEntry, ToolView } from '../dispatch/endpoint.ts';
import { entriesOf, nonGatewayTools } from '../dispatch/tool-list.ts';
import { GATEWAYS } from '../dispatch/tool-partition.ts';
import { quoted } from '../schemas/issues.ts';
import { propertiesOf, requiredOf } from '../schemas/portable.ts';
import type { McpJsonSchema } from '../types/index.ts';
import { named, rank } from './ranking.ts';
import { query, takeFitting } from './search.ts';
import { LOOKUP_TOOL, REPLY_BYTES } from './shared.ts';

/** This limit applies when the caller names no tool. */
const OVERVIEW_BYTES = 40_000;
const MAX_FOUND = 8;
const MAX_DESCRIBED = 100;

export const scriptName = ({ endpoint }: CallerContext, { tool }: ToolView): string =>
  endpoint.catalog.scriptNames.of(tool.name);

export function unknownInScript(callerCtx: CallerContext, views: readonly ToolView[], name: string): string {
  const valid = views.map((view) => scriptName(callerCtx, view));
  return `Unknown tool ${quoted(name)}. ${suggest(name, valid)}`;
}

async function declare(callerCtx: CallerContext, views: readonly ToolView[], bytes: number): Promise<string> {
  const entries = await entriesOf(callerCtx, views.slice(0, MAX_DESCRIBED));
  const signatures = takeFitting(
    entries.map((entry) => signatureOf(entry, scriptName(callerCtx, entry.view))),
    bytes,
  );
  const described = new Set(entries.slice(0, signatures.length).map(({ view }) => view));
  const rest = views.filter((view) => !described.has(view)).map((view) => scriptName(callerCtx, view));
  const note = rest.length > 0 ? `\n// There is no room for these. Ask for them in "names": ${rest.join(', ')}` : '';
  return `declare const tools: {\n${signatures.join('\n')}\n};${note}`;
}

export const describeTools = mcpBuilders.defineTool({
  ...LOOKUP_TOOL,
  name: GATEWAYS.describe,
  title: 'Describe tools',
  description: `Gives the TypeScript signatures, with result types, of the tools that a script for ${GATEWAYS.script} can call.`,
  inputSchema: {
    names: z.array(z.string()).max(MAX_DESCRIBED).optional().describe('The tools to describe'),
    query: query.optional().describe('Or words to find them by'),
  },
  async handler({ names = [], query }, context) {
    const { callerCtx } = callOf(context);
    const views = await nonGatewayTools(callerCtx);
    if (names.length === 0 && !query) {
      // The tools of one content type say much about those of the next, so the others come first.
      const place = ({ tool }: ToolView): number =>
        tool.info.perType ? 2 : Number(callerCtx.endpoint.host.isBuiltIn(tool.info.owner));
      return declare(
        callerCtx,
        views.toSorted((a, b) => place(a) - place(b)),
        OVERVIEW_BYTES,
      );
    }
    const unknown = names.filter((name) => named(views, name).length === 0);
    const problems = unknown.map((name) => unknownInScript(callerCtx, views, name));
    const found = query ? rank(views, query).slice(0, MAX_FOUND) : [];
    const chosen = [...new Set([...names.flatMap((name) => named(views, name)), ...found])];
    if (chosen.length === 0)
      throw new errors.NotFoundError(
        problems[0] ?? `No tool matches. Try other words; ${GATEWAYS.discover} names them all.`,
      );
    return [await declare(callerCtx, chosen, REPLY_BYTES), ...problems].join('\n// ');
  },
});

const PLAIN_TYPES: Record<string, string> = {
  string: 'string',
  number: 'number',
  integer: 'number',
  boolean: 'boolean',
  null: 'null',
};
const NOTED = ['format', 'pattern', 'minimum', 'maximum', 'maxLength', 'maxItems', 'default'];

const key = (name: string): string => (/^[a-z_$][\w$]*$/i.test(name) ? name : JSON.stringify(name));
const comment = (text: string): string => (text ? `/** ${text.replaceAll('*/', '*\\/')} */ ` : '');
const union = (types: readonly string[]): string => [...new Set(types)].join(' | ') || 'never';

/** Describes the constraints that a TypeScript type cannot express. */
function notesOn(schema: unknown): string {
  if (!isRecord(schema)) return '';
  const rules = NOTED.filter((word) => word in schema).map((word) => `@${word} ${JSON.stringify(schema[word])}`);
  return [typeof schema.description === 'string' ? schema.description : '', ...rules].join(' ').trim();
}

function objectType(schema: McpJsonSchema): string {
  const required = requiredOf(schema);
  const members = Object.entries(propertiesOf(schema)).map(
    ([name, member]) =>
      `${comment(notesOn(member))}${key(name)}${required.includes(name) ? '' : '?'}: ${typeOf(member)}`,
  );
  if (members.length > 0) return `{ ${members.join('; ')} }`;
  return `Record<string, ${typeOf(schema.additionalProperties)}>`;
}

function typeNamed(type: unknown, schema: McpJsonSchema): string {
  if (type === 'object') return objectType(schema);
  return type === 'array' ? `Array<${typeOf(schema.items)}>` : (PLAIN_TYPES[String(type)] ?? 'unknown');
}

function typeOf(schema: unknown): string {
  if (!isRecord(schema)) return schema === false ? 'never' : 'unknown';
  const values = 'const' in schema ? [schema.const] : schema.enum;
  if (Array.isArray(values)) return union(values.map((value) => JSON.stringify(value)));
  if (Array.isArray(schema.anyOf) && !schema.properties) return union(schema.anyOf.map(typeOf));
  if (Array.isArray(schema.allOf) && !schema.properties)
    return schema.allOf.map((each) => `(${typeOf(each)})`).join(' & ');
  const types = [schema.type ?? (schema.properties ? 'object' : undefined), ...(schema.nullable ? ['null'] : [])];
  return union(types.flat().map((type) => typeNamed(type, schema)));
}

function signatureOf({ view, listed }: ToolEntry, name: string): string {
  const { description = '', inputSchema, outputSchema } = listed;
  const output = view.tool.source?.wrapsResult ? outputSchema?.properties?.result : outputSchema;
  const takesNothing = Object.keys(propertiesOf(inputSchema)).length === 0 && !inputSchema.additionalProperties;
  const parameter = takesNothing ? '' : `args${requiredOf(inputSchema).length > 0 ? '' : '?'}: ${typeOf(inputSchema)}`;
  return `${comment(description).trimEnd()}\n${key(name)}(${parameter}): Promise<${typeOf(output)}>;`;
}
