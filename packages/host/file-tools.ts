import { readFileSync } from 'node:fs';
import { parse, relative } from 'node:path';
import { withLocation, type Owner } from '../kernel/index.ts';
import { NO_OUTPUT_SCHEMA, type McpRuntime } from '../mcp/index.ts';
import { isRecord } from '../utils/index.ts';
import { findToolFiles, type FoundFile } from './find-tool-files.ts';
import type { Strapi } from './strapi.ts';

async function load(strapi: Strapi, { path, mustBeTool }: FoundFile): Promise<unknown> {
  try {
    return await strapi.importFile(path);
  } catch (error) {
    // Strapi never reads a file here that nothing imports, so a broken one that is no file tool must not stop the app.
    if (mustBeTool || /\bexecute\b/.test(readFileSync(path, 'utf8'))) throw error;
    return undefined;
  }
}

async function register(strapi: Strapi, mcp: McpRuntime, found: FoundFile): Promise<void> {
  const { path, owner, ownerDir, mustBeTool } = found;
  const exported = await load(strapi, found);
  if (!mustBeTool && !(isRecord(exported) && 'execute' in exported)) return;
  const [file, { name }] = [relative(strapi.dirs.app.root, path), parse(path)];
  const actionId = await withLocation(file, () => mcp.addFile({ file, name, owner, ownerDir, exported }));
  if (actionId)
    await strapi.access.actions.register({
      actionId,
      section: 'settings',
      category: 'Tools',
      displayName: `Use ${name}`,
    });
  if (isRecord(exported) && !exported.outputSchema) strapi.log.warn(`${file}: ${NO_OUTPUT_SCHEMA}`);
}

/** File tools are added after every register hook, so that a clash of names is reported against the file. */
export async function registerFileTools(strapi: Strapi, mcp: McpRuntime): Promise<void> {
  const app: Owner = { kind: 'app', name: 'app', dir: strapi.dirs.app.root };
  const owners = [...Object.values(strapi.plugins).map(({ owner }) => owner), app];
  const problems: string[] = [];
  for (const found of findToolFiles(owners, strapi.dirs.static.public))
    await register(strapi, mcp, found).catch((error: Error) => problems.push(error.message));
  if (problems.length > 0 && !strapi.config.get('autoReload')) throw new Error(problems.join('\n'));
  for (const problem of problems) strapi.log.error(`A tool file is skipped. ${problem}`);
}
