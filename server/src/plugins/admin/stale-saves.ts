// A form gets a version with what it edits, and sends it back in a header, so that it cannot undo what it has not seen.
import { hash } from 'node:crypto';
import { errors } from 'mortise-cms/internal';
import type { PublicRequest } from './route.ts';

/** The version is a hash, so `state` must hold nothing that the admin may not read. */
export const versionOf = (state: unknown): string => hash('sha256', JSON.stringify(state ?? null), 'base64url');

export const withVersion = <State extends object>(state: State): State & { version: string } => ({
  ...state,
  version: versionOf(state),
});

interface Save<Result> {
  /** Gives what the form's version was made from, or nothing if that is gone. */
  read: () => Promise<unknown>;
  write: () => Promise<Result>;
  /** Hashing inside a transaction would hold up other writers. Such a form sends only the values that it changes. */
  hashesPassword?: boolean;
}

/** Refuses the write if the request names a version that is no longer the current one. The reply has the next version. */
export function unlessStale<Result extends object | void>(
  { strapi: { db }, ctx }: Pick<PublicRequest, 'strapi' | 'ctx'>,
  { read, write, hashesPassword }: Save<Result>,
): Promise<Exclude<Result, void> & { version: string }> {
  async function save(): Promise<never> {
    const expected = ctx.get('X-Mortise-Version');
    const current = expected && (await read());
    if (current && versionOf(current) !== expected)
      throw new errors.ConflictError('Someone else has changed this since you opened it, so nothing was saved.', {
        isStale: true,
      });
    return { ...(await write()), version: versionOf(await read()) } as never;
  }
  if (hashesPassword) return save();
  return db.transaction(() => {
    db.lock('mortise:panel-forms');
    return save();
  });
}
