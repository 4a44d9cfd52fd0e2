import type { Caller } from '../../access/index.ts';

/** The gate works out the approval of a merge or a revert from this. */
export interface McpMergeEffects {
  /** The call acts on this version of the set and no other. */
  version: number;
  changes: readonly { uid: string; domain: string; action: string }[];
  /** These tools wrote into the set, and would have needed approval outside it. */
  tools: readonly string[];
}

/** The gate knows only a set's id. It hands the rest back to `run`, which then need not read the set again. */
export interface McpChosenSet {
  id: number;
}

/** The built-in plugin for change sets gives this to the gate. */
export interface McpChangeSets<Chosen extends McpChosenSet = McpChosenSet> {
  current(): number | undefined;
  /** Checks that the caller may use a set. Without `id` it gives a proposer's own, which a write opens if need be. */
  choose(caller: Caller, id: number | undefined, level: 'read' | 'write'): Promise<Chosen | undefined>;
  /** Without `set`, it runs `work` outside any set. */
  run<Result>(
    set: Chosen | number | undefined,
    options: { readOnly: boolean },
    work: () => Promise<Result>,
  ): Promise<Result>;
  /** Notes that the approval which a tool needs is due at the merge. */
  deferApproval(id: number, tool: string): Promise<void>;
  effectsOf(caller: Caller, tool: string, args: Record<string, unknown>): Promise<McpMergeEffects>;
}
