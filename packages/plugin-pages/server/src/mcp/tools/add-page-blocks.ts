import { ai } from 'mortise-cms';
import { editBlocks, insertBlocks } from '../../services/blocks.ts';
import { PAGE_WRITE } from '../kinds.ts';
import { before, blocks, editArgs, outlined } from '../schemas.ts';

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
