export { MarkdownConverter, type MarkdownValue } from './converter.ts';
export { convertBlocks, holdsBlocks } from './documents.ts';
export type { BlockNode } from './nodes.ts';
