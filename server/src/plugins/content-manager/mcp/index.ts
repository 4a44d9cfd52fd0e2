import { isDeepStrictEqual } from 'node:util';
import type { Core } from 'mortise-cms/internal';
import { managedTypes } from '../../../shared/content-types.ts';
import { instructions } from './instructions.ts';
import { createTool } from './tools/create.ts';
import { deleteTool } from './tools/delete.ts';
import { describeContentTypeTool } from './tools/describe-content-type.ts';
import { discardDraftTool } from './tools/discard-draft.ts';
import { getTool } from './tools/get.ts';
import { listRevisionsTool } from './tools/list-revisions.ts';
import { listTool } from './tools/list.ts';
import { publishTool } from './tools/publish.ts';
import { restoreRevisionTool } from './tools/restore-revision.ts';
import { unpublishTool } from './tools/unpublish.ts';
import { updateTool } from './tools/update.ts';
import { writeTool } from './tools/write.ts';
import { factsOf, toDefinition, type ContentTool, type TypeFacts } from './type-tool.ts';

const OF_COLLECTIONS = [listTool, getTool, createTool, updateTool, deleteTool];
const OF_SINGLES = [getTool, writeTool, deleteTool];
const OF_DRAFTS = [publishTool, unpublishTool, discardDraftTool];
const OF_ALL_TYPES = [describeContentTypeTool, listRevisionsTool, restoreRevisionTool];

const registeredFor = new WeakMap<Core.Strapi, TypeFacts[]>();

function toolsOf(strapi: Core.Strapi, types: readonly TypeFacts[]): ContentTool[] {
  const ofTypes = types.flatMap((type) =>
    [...(type.isSingle ? OF_SINGLES : OF_COLLECTIONS), ...(type.hasDrafts ? OF_DRAFTS : [])].map((tool) =>
      toDefinition(strapi, type, tool(type)),
    ),
  );
  return types.length > 0 ? [...ofTypes, ...OF_ALL_TYPES.map((tool) => tool(types))] : [];
}

export function registerAllMcpTools(strapi: Core.Strapi): void {
  const { mcp } = strapi.ai;
  const types = managedTypes(strapi).map(factsOf);
  registeredFor.set(strapi, types);
  for (const tool of toolsOf(strapi, types)) mcp.registerTool(tool);
  mcp.registerInstructions(...instructions);
  mcp.varySchemasBy(() => strapi.content.locales());
}

/** Later plugins may have added, hidden or changed types. Any tool that they have registered keeps its name. */
export function updateMcpTools({ strapi }: { strapi: Core.Strapi }): void {
  const types = managedTypes(strapi).map(factsOf);
  if (isDeepStrictEqual(types, registeredFor.get(strapi))) return;
  strapi.ai.mcp.replaceTools(toolsOf(strapi, types).map((tool) => ({ ...tool, replaceable: true, override: true })));
}
