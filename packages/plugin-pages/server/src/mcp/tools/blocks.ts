import { ai, z } from 'mortise-cms';
import { blockTypes, editBlocks, indexOfBlock, insertBlocks, readBlocks, updateBlock } from '../../services/blocks.ts';
import { changesOf } from '../../services/editing.ts';
import { findPage } from '../../services/lookup.ts';
import { PAGE_WRITE, READ } from '../tool-defaults.ts';
import { before, block, blockId, blocks, editArgs, outlined, pageArgs } from '../schemas.ts';

export const getPageBlocksTool = ai.mcp.defineTool({
  name: 'get_page_blocks',
  description: 'Gives blocks of a draft in full. Get their ids from get_page_outline.',
  ...READ,
  inputSchema: { ...pageArgs, blockIds: z.array(z.int()).min(1).max(50).describe('The blocks to read') },
  outputSchema: { version: z.int(), blocks: z.array(block) },
  async handler(args, context) {
    const found = await findPage(context, args);
    const all = await readBlocks(context, found);
    return { version: found.version, blocks: args.blockIds.map((id) => all[indexOfBlock(all, id)]!) };
  },
});

export const listBlockTypesTool = ai.mcp.defineTool({
  name: 'list_block_types',
  description: 'Gives the types of block that a page can hold, with their fields and rules.',
  ...READ,
  outputSchema: {
    types: z.array(z.object({ type: z.string(), description: z.string().optional(), fields: z.looseObject({}) })),
  },
  handler: (_args, context) => ({ types: blockTypes(context) }),
});

export const addPageBlocksTool = ai.mcp.defineTool({
  name: 'add_page_blocks',
  description: 'Adds blocks to a draft. Call list_block_types first.',
  ...PAGE_WRITE,
  annotations: { destructiveHint: false },
  inputSchema: { ...editArgs, blocks: blocks.min(1).describe('Each with its __component and fields'), before },
  outputSchema: outlined,
  handler(args, context) {
    // A block that was read from this page comes with its id, and is meant as a copy.
    const added = args.blocks.map((one) => ({ ...one, id: undefined }));
    return editBlocks(context, args, (current) => insertBlocks(current, added, args.before));
  },
});

export const updatePageBlockTool = ai.mcp.defineTool({
  name: 'update_page_block',
  description: 'Changes the given fields of one block in a draft, and keeps the rest.',
  ...PAGE_WRITE,
  inputSchema: {
    ...editArgs,
    blockId,
    values: z.looseObject({}).default({}).describe('Fields and their new values. null is ignored'),
    clear: z.array(z.string()).max(100).optional().describe('Fields to erase'),
  },
  outputSchema: outlined,
  handler: (args, context) =>
    editBlocks(context, args, (current) => updateBlock(current, args.blockId, changesOf(args.values, args.clear))),
});

export const movePageBlockTool = ai.mcp.defineTool({
  name: 'move_page_block',
  description: 'Moves one block within a draft.',
  ...PAGE_WRITE,
  inputSchema: { ...editArgs, blockId, before },
  outputSchema: outlined,
  handler: (args, context) =>
    editBlocks(context, args, (current) => {
      const index = indexOfBlock(current, args.blockId);
      return args.before === args.blockId
        ? current
        : insertBlocks(current.toSpliced(index, 1), [current[index]!], args.before);
    }),
});

export const removePageBlockTool = ai.mcp.defineTool({
  name: 'remove_page_block',
  description: 'Removes one block from a draft.',
  ...PAGE_WRITE,
  inputSchema: { ...editArgs, blockId },
  outputSchema: outlined,
  handler: (args, context) =>
    editBlocks(context, args, (current) => current.toSpliced(indexOfBlock(current, args.blockId), 1)),
});
