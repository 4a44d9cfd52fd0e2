import type { Filters } from '../query/params.ts';
import type { Model } from '../schema/model.ts';

export type Action = 'read' | 'create' | 'update' | 'delete' | 'publish';

/** Allows an action on some fields of some documents. What is left out is not restricted. */
export interface Grant {
  /** Fields are named by dotted paths. */
  fields?: readonly string[];
  deniedFields?: readonly string[];
  locales?: readonly string[];
  filters?: Filters;
}

/** What one caller may do. Its answers are kept for as long as the object lives, so they must never change. */
export interface Guard {
  /** This user is recorded as the creator or last editor of a write. */
  userId?: number;
  /** Fields marked `private` do not exist for this caller. */
  hidesPrivate?: boolean;
  /** The guard serves the app's own work, so the size limits on a caller's reads do not apply. */
  isForApp?: boolean;
  /** No grants means that the action is not allowed on the type. */
  grants(action: Action, model: Model): readonly Grant[];
}
