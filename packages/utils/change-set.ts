import { Ambient } from './ambient.ts';

/** Says which change set the current work runs in, and how. */
export interface ChangeSetScope {
  /** This is null for work that reads the live site and may not write. */
  id: number | null;
  readOnly: boolean;
  /** Reads of published content show what a merge with `publish` would leave. */
  publish: boolean;
  /** Work that only reads may know the uids of all types that the set had written when it began. */
  types?: ReadonlySet<string>;
}

const scopes = new Ambient<ChangeSetScope>();

/** The scope follows all that the work starts, so what outlives the call cannot land on the live site. */
export const currentChangeSet = (): ChangeSetScope | undefined => scopes.get();

/** This checks nothing. Use `content.changeSets.run` to enter a set. */
export const withChangeSet = <Result>(scope: ChangeSetScope, work: () => Result): Result => scopes.run(scope, work);

/** Runs work that belongs to no caller, such as a background worker or the load of a shared cache. */
export const outsideChangeSet = <Result>(work: () => Result): Result =>
  scopes.get() ? scopes.run(undefined, work) : work();
