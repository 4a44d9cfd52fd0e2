import { readFile, realpath } from 'node:fs/promises';
import { isAbsolute, join, relative, sep } from 'node:path';
import { errors, isRecord } from '../../utils/index.ts';
import type { McpHost } from '../host.ts';
import { quoted } from '../schemas/issues.ts';
import type { McpFileToolContext, McpRequestContext } from '../types/index.ts';

/** Clients of tools written for Redocly send the second header. */
const METADATA_HEADERS = ['x-mortise-metadata', 'x-redocly-ai-metadata'];

function metadataOf({ requestInfo }: McpRequestContext): Record<string, unknown> {
  const name = METADATA_HEADERS.find((each) => requestInfo?.headers[each]);
  if (!name) return {};
  try {
    const value: unknown = JSON.parse(String(requestInfo?.headers[name]));
    if (isRecord(value)) return value;
  } catch {
    // Invalid JSON is refused below.
  }
  throw new errors.ValidationError(`The header ${name} must hold a JSON object.`);
}

/** Links are followed first, so that none leads out. Hidden files are not public. */
async function readPublic(root: string, path: string): Promise<string> {
  const missing = new errors.NotFoundError(`The public folder has no file ${quoted(path)}.`);
  const refuse = (): never => {
    throw missing;
  };
  const [folder, file] = await Promise.all([realpath(root), realpath(join(root, path))]).catch(refuse);
  const inside = relative(folder, file);
  if (isAbsolute(inside) || inside.split(sep).some((step) => step.startsWith('.'))) throw missing;
  return new TextDecoder().decode(await readFile(file).catch(refuse));
}

export function fileToolContext(host: McpHost, request: McpRequestContext): McpFileToolContext {
  const { user, isAuthenticated, claims = {}, idpAccessToken, userAbility } = request;
  const teams = user.roles.map(({ name }) => name.toLowerCase());
  return {
    user: { ...user, teams, isAuthenticated, claims, idpAccessToken },
    userAbility,
    strapi: host.strapi,
    config: host.config,
    accessToken: request.authInfo?.token,
    fs: { readFile: (path) => readPublic(host.publicDir, path) },
    get baseUrl() {
      return request.requestInfo?.url?.origin;
    },
    get metadata() {
      return metadataOf(request);
    },
    get documents() {
      return request.documents;
    },
  };
}
