import type { Report } from '../report.ts';
import type { Scope } from '../scope.ts';
import type { Site } from '../site.ts';
import type { Staged } from './stage-archive.ts';

export interface ImportMode {
  /** Adds and updates documents, and deletes none. */
  merge?: boolean;
  /** Does everything but store files, and then rolls back. */
  dryRun?: boolean;
}

/** One import. */
export interface Job extends Staged, ImportMode {
  site: Site;
  scope: Scope;
  report: Report;
}
