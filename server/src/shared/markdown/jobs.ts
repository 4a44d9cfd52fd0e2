// A converter hands these jobs to a worker thread. Values travel as JSON text, which is quicker to copy than objects.
import { isDeepStrictEqual } from 'node:util';
import { MarkdownError } from './errors.ts';
import { withTextsMerged, type BlockNode } from './nodes.ts';
import { markdownToBlocks } from './read-blocks.ts';
import { TimeLimit } from './time-limit.ts';
import { allToMarkdown } from './write-blocks.ts';

/** More nodes than this take the main thread too long to validate and store. */
const MOST_NODES = 50_000;

export interface Source {
  markdown: string;
  /** This is the JSON of the blocks that the field holds now. */
  current?: string;
}

export type Job = { timeoutMs: number } & ({ read: Source[] } | { write: string[] });

export interface Outcome {
  /** Writing gives Markdown. Reading gives the JSON of blocks, or null if they equal what the field holds. */
  values: (string | null)[];
  keptAsText: string[];
  /** This says why the value after the last of `values` was refused. */
  refusal?: string;
  timedOut: boolean;
  elapsedMs: number;
}

const countNodes = (nodes: readonly BlockNode[]): number =>
  nodes.reduce((count, node) => count + 1 + (Array.isArray(node?.children) ? countNodes(node.children) : 0), 0);

function isSame(blocks: readonly BlockNode[], current: string): boolean {
  const stored = JSON.parse(current) as BlockNode[];
  return isDeepStrictEqual(stored.map(withTextsMerged), blocks.map(withTextsMerged));
}

function read(sources: readonly Source[], limit: TimeLimit): Pick<Outcome, 'values' | 'keptAsText' | 'refusal'> {
  const values: Outcome['values'] = [];
  const kept = new Set<string>();
  let nodes = 0;
  try {
    limit.run(() => {
      for (const { markdown, current } of sources) {
        const blocks = markdownToBlocks(markdown, kept);
        if ((nodes += countNodes(blocks)) > MOST_NODES)
          throw new MarkdownError(
            `The Markdown of this call makes more than ${MOST_NODES} nodes. Split it among several documents.`,
          );
        values.push(current !== undefined && isSame(blocks, current) ? null : JSON.stringify(blocks));
      }
    });
    return { values, keptAsText: [...kept] };
  } catch (error) {
    if (error instanceof MarkdownError) return { values, keptAsText: [], refusal: error.message };
    // The lexer and the reader call themselves for each level, and only some kinds of nesting are counted.
    if (error instanceof RangeError)
      return { values, keptAsText: [], refusal: 'The Markdown is nested too deeply. Flatten it.' };
    throw error;
  }
}

function write(values: readonly string[], limit: TimeLimit): Pick<Outcome, 'values' | 'keptAsText'> {
  const blocks = values.map((json) => JSON.parse(json) as unknown[]);
  return { values: allToMarkdown(blocks, limit), keptAsText: [] };
}

export function runJob(job: Job): Outcome {
  const began = performance.now();
  const limit = new TimeLimit(job.timeoutMs);
  const result = 'read' in job ? read(job.read, limit) : write(job.write, limit);
  return { ...result, timedOut: limit.wasReached, elapsedMs: performance.now() - began };
}
