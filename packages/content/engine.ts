import type { Database } from '../database/index.ts';
import type { Images } from './images/images.ts';
import type { Lifecycles } from './strapi-compat/lifecycles.ts';
import type { Model } from './schema/model.ts';
import type { ChangeListener } from './storage/save.ts';

export interface Locales {
  default: string;
  codes: readonly string[];
}

/** A document shows only this of an admin user, and never an email address. */
export interface Creator {
  id: number;
  firstname: string | null;
  lastname: string | null;
}

/** Gives the reason why a link may not go live in this owner now, or nothing if it may. */
export type LinkPublishCheck = (owner: {
  uid: string;
  documentId: string;
}) => string | undefined | Promise<string | undefined>;

export interface Engine {
  readonly db: Database;
  readonly models: ReadonlyMap<string, Model>;
  readonly lifecycles: Lifecycles;
  readonly changeListeners: readonly ChangeListener[];
  readonly stagedListeners: readonly ChangeListener[];
  /** Writes to the types with these uids are refused inside a change set. */
  readonly unstagedTypes: ReadonlySet<string>;
  readonly images: Images;
  readonly linkPublishChecks: readonly LinkPublishCheck[];
  readonly locales: () => Promise<Locales>;
  readonly creator: (userId: number) => Promise<Creator | undefined>;
}
