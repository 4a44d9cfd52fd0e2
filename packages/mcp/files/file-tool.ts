import { fileURLToPath, pathToFileURL } from 'node:url';
import { z } from 'zod';
import { errors, isRecord } from '../../utils/index.ts';
import { GATEWAYS } from '../dispatch/tool-partition.ts';
import type { McpHost } from '../host.ts';
import { ensure, ensureFunction } from '../registry/capability.ts';
import type { Registry } from '../registry/catalog.ts';
import { camelCase } from '../registry/script-names.ts';
import type { Source } from '../registry/tool.ts';
import { InputRequired, PlainReply, Reply, WithMeta } from '../results.ts';
import { compileJsonSchema } from '../schemas/json-schema.ts';
import { portable } from '../schemas/portable.ts';
import { isZod, toSchema, type Args } from '../schemas/schema.ts';
import type * as Mcp from '../types/index.ts';
import { fileToolContext } from './context.ts';

export interface ToolFile {
  /** The path is relative to the app, and appears in messages. */
  file: string;
  name: string;
  owner: string;
  ownerDir: string;
  /** This is the path of the HTML file of the same name, if there is one. */
  viewFile: string | undefined;
  exported: unknown;
}

interface Output {
  schema: Mcp.McpSchemaOrShape | undefined;
  wrapsResult: boolean;
}

const isJsonSchema = (given: unknown): given is Mcp.McpJsonSchema =>
  isRecord(given) && !isZod(given) && !('parse' in given) && !Object.values(given).some(isZod);

const describesObject = ({ type, properties }: Mcp.McpJsonSchema): boolean =>
  type === 'object' || (type === undefined && properties !== undefined);

async function compile(schema: Mcp.McpJsonSchema, field: string): Promise<(value: unknown) => Args> {
  try {
    return await compileJsonSchema<Args>(schema);
  } catch (cause) {
    throw new Error(`"${field}" is not valid JSON Schema: ${(cause as Error).message}`, { cause });
  }
}

async function inputOf(given: unknown = { type: 'object', properties: {} }): Promise<Mcp.McpSchemaOrShape> {
  const json = isJsonSchema(given) ? given : toSchema(given, 'input').json;
  ensure(describesObject(json), '"inputSchema" must describe an object: { type: "object", properties: { … } }.');
  return isJsonSchema(given)
    ? { jsonSchema: given, parse: await compile(given, 'inputSchema') }
    : (given as z.ZodObject);
}

async function outputOf(given: unknown): Promise<Output> {
  if (isZod(given) && given._zod.def.type !== 'object')
    return { schema: z.object({ result: given }), wrapsResult: true };
  if (!isJsonSchema(given)) return { schema: given as Output['schema'], wrapsResult: false };
  const parse = await compile(given, 'outputSchema');
  if (describesObject(given)) return { schema: { jsonSchema: given, parse }, wrapsResult: false };
  const result = { ...portable(given, 'output'), type: given.type };
  const jsonSchema = { type: 'object', properties: { result }, required: ['result'] };
  return { schema: { jsonSchema, parse: (value: Args) => ({ result: parse(value.result) }) }, wrapsResult: true };
}

/** Unlike a short handler's text, a file tool's is never taken for a failure. */
function toResult(value: unknown, output: Output): unknown {
  if (value instanceof WithMeta) return new WithMeta(toResult(value.value, output), value._meta);
  if (value instanceof Reply || value instanceof InputRequired) return value;
  if (output.wrapsResult) return { result: value };
  return isRecord(value) ? value : new PlainReply(value);
}

/** A tool that declares no access needs a permission action of its own. */
function ownActionOf({ name, exported }: ToolFile): string | undefined {
  const { permissions, auth, devModeOnly } = exported as Mcp.McpFileTool;
  return (permissions ?? auth ?? (devModeOnly || undefined)) === undefined ? `tool:${name}` : undefined;
}

/** Converts a tool file to a short-form definition, or throws if the file is not a tool. */
async function fromFile(host: McpHost, toolFile: ToolFile): Promise<Mcp.McpAnyTool & { source: Source }> {
  const { file, name, ownerDir, viewFile, exported } = toolFile;
  ensure(
    isRecord(exported) && 'execute' in exported,
    'It is no tool: its default export needs "description" and "execute". Keep other code outside @mcp folders.',
  );
  ensureFunction(exported.execute, 'execute');
  ensure(exported.name === undefined || exported.name === name, 'The file name is the tool name. Remove "name".');
  const tool = exported as unknown as Mcp.McpFileTool;
  const { isAvailable, annotations: { readOnlyHint, ...hints } = {} } = tool;
  if (isAvailable !== undefined) ensureFunction(isAvailable, 'isAvailable');
  const kind = tool.kind ?? (readOnlyHint === true ? 'read' : undefined);
  ensure(readOnlyHint === undefined || readOnlyHint === (kind === 'read'), '"kind" contradicts "readOnlyHint".');
  const output = await outputOf(tool.outputSchema);
  const ownAction = ownActionOf(toolFile);

  async function handler(args: Args, call: Mcp.McpCallContext): Promise<unknown> {
    const { requestId, sessionId, authInfo, requestInfo, _meta, progress, checkpoint, saveCheckpoint } = call;
    const extra = {
      requestId,
      sessionId,
      authInfo,
      requestInfo,
      _meta,
      progress,
      checkpoint,
      saveCheckpoint,
      // A job notes whether its handler has taken the signal.
      get signal() {
        return call.signal;
      },
    };
    try {
      return toResult(await tool.execute(args, fileToolContext(host, call), extra), output);
    } catch (error) {
      throw forCaller(error, ownerDir);
    }
  }

  const definition = {
    ...tool,
    ...(ownAction && { permissions: [ownAction] }),
    ...(viewFile && !tool.view?.html && { view: { file: viewFile, ...tool.view } }),
    name,
    kind,
    annotations: hints,
    inputSchema: await inputOf(tool.inputSchema),
    outputSchema: output.schema,
    isAvailable: isAvailable && ((request: Mcp.McpRequestContext) => isAvailable(fileToolContext(host, request))),
    handler,
    source: { file, wrapsResult: output.wrapsResult },
  };
  return definition;
}

/** Clients expect these names, so a plugin may replace the built-in tools. */
const OPEN_TO_PLUGINS = ['search', 'fetch'];

function assertFree({ tools }: Registry, host: McpHost, { name, owner }: ToolFile, overrides: boolean): void {
  const isAlike = (other: string): boolean => camelCase(other) === camelCase(name);
  ensure(!Object.values(GATEWAYS).some(isAlike), `The name "${name}" is reserved. Rename the file.`);
  for (const other of tools.resolve().values()) {
    if (!isAlike(other.name)) continue;
    const isBuiltIn = host.isBuiltIn(other.info.owner);
    const mayReplace = overrides || (isBuiltIn && owner !== 'app' && OPEN_TO_PLUGINS.includes(name));
    if (other.name === name && mayReplace) continue;
    ensure(!isBuiltIn, `The name "${name}" is reserved for the built-in tool "${other.name}". Rename the file.`);
    const holder = other.source?.file ?? `"${other.info.owner}"`;
    throw new Error(`${holder} already has a tool called "${other.name}". Rename one of them.`);
  }
}

/** Registers the tool in a file, and gives the permission action of its own, if it needs one. */
export async function addFile(registry: Registry, host: McpHost, file: ToolFile): Promise<string | undefined> {
  const definition = await fromFile(host, file);
  ensure(/^[\w-]{1,64}$/.test(file.name), 'Its name must be 1 to 64 letters, digits, "_" and "-". Rename the file.');
  assertFree(registry, host, file, definition.override === true);
  registry.tools.add(definition, file.owner);
  return ownActionOf(file);
}

const MORTISE = fileURLToPath(new URL('../../..', import.meta.url));

const isUnder = (frame: string, dir: string): boolean => frame.includes(dir) || frame.includes(pathToFileURL(dir).href);

/** Libraries and Mortise throw plain errors too, with SQL and addresses in them, so it matters who made one. */
function isFromToolCode(error: Error, ownerDir: string): boolean {
  if (Object.getPrototypeOf(error) !== Error.prototype || 'errno' in error || 'syscall' in error) return false;
  const frames = error.stack?.replace(error.message, '').split('\n') ?? [];
  const frame = frames.find((line) => /^\s+at .*:\d+\)?$/.test(line));
  if (!frame || /[ (]node:/.test(frame)) return false;
  const depth = (path: string): number => path.split('node_modules').length;
  const isOwners = isUnder(frame, ownerDir) && depth(frame) === depth(ownerDir);
  if (isUnder(frame, MORTISE)) return isOwners && ownerDir.startsWith(MORTISE);
  return isOwners || depth(frame) === 1;
}

/** A plain `Error` from a tool file's own code is its message to the caller. */
const forCaller = (error: unknown, ownerDir: string): unknown =>
  error instanceof Error && isFromToolCode(error, ownerDir) ? new errors.ApplicationError(error.message) : error;
