import type { Caller } from '../../access/index.ts';

/** The gate works out the approval of a merge or a revert from this. */
export interface McpMergeEffects {
  /** The call acts on this version of the set and no other. */
  version: number;
  changes: readonly { uid: string; domain: string; action: string }[];
  /** These tools wrote into the set, and would have needed approval outside it. */
  tools: readonly string[];
}

/** The built-in plugin for change sets gives this to the gate. */
export interface McpChangeSets {
  current(): number | undefined;
  /** Checks that the caller may use a set. Without `id` it gives a proposer's own, which a write opens if need be. */
  choose(caller: Caller, id: number | undefined, level: 'read' | 'write'): Promise<number | undefined>;
  /** Without `id`, it runs `work` outside any set. */
  run<Result>(id: number | undefined, options: { readOnly: boolean }, work: () => Promise<Result>): Promise<Result>;
  /** Notes that the approval which a tool needs is due at the merge. */
  deferApproval(id: number, tool: string): Promise<void>;
  effectsOf(caller: Caller, tool: string, args: Record<string, unknown>): Promise<McpMergeEffects>;
}
