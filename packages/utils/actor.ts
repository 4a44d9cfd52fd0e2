import { randomUUID } from 'node:crypto';
import { Ambient } from './ambient.ts';

/** An actor says who is acting and through what. Revisions and the audit trail record it; it grants nothing. */
export interface Actor {
  via: 'mcp' | 'rest' | 'admin' | 'cli' | 'code';
  userId?: number;
  tokenId?: number;
  /** The tool, route or command. */
  name?: string;
  /** Ties every change that one call makes to that call. */
  callId?: string;
  /** A merge or a revert sets this for the revisions that it writes. */
  merge?: MergeOrigin;
}

/** Says which change set a change came from. The actor beside it is whoever merged or reverted that set. */
export interface MergeOrigin {
  changeSet: number;
  isRevert: boolean;
  /** This user or token made the change in the set. A revert has no author. */
  author?: { userId: number | null; tokenId: number | null };
}

const APP_CODE: Actor = Object.freeze({ via: 'code' });
const actors = new Ambient<Actor>();

/** Makes a version 7 UUID. It starts with the time, so each index on it grows at one end. */
export function newCallId(): string {
  const time = Date.now().toString(16).padStart(12, '0');
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
}

export const runAs = <Result>(actor: Actor, work: () => Result): Result => actors.run(actor, work);

export const currentActor = (): Actor => actors.get() ?? APP_CODE;
