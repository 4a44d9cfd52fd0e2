export { convertBlocks } from './documents.ts';
export type { BlockNode } from './nodes.ts';
export { markdownToBlocks } from './read-blocks.ts';
export { TimeLimit } from './time-limit.ts';
export { blocksToMarkdown } from './write-blocks.ts';
