import { overlongFields, violatedField } from '../storage/indexes.ts';
import { withCallId } from '../storage/save.ts';
import type { Call } from './call.ts';
import { refuse } from './problems.ts';

/** One write, whole or not at all. Uniqueness is left to the database, which alone can decide it under a race. */
export async function transact<Result>({ engine, model }: Call, write: () => Promise<Result>): Promise<Result> {
  let attempts = 0;
  function attempt(): Promise<Result> {
    // Writes that run again after a deadlock take turns, so that they cannot deadlock with each other once more.
    if (attempts++ > 0) engine.db.lock('mortise:retry');
    return write();
  }
  try {
    return await withCallId(() => engine.db.transaction(attempt, { short: true }));
  } catch (error) {
    const overlong = overlongFields(error, model).join(' or ');
    if (overlong)
      refuse([overlong], 'is too long for the index that its schema declares. Shorten it, or drop the index');
    const field = violatedField(error, engine.models.values());
    if (!field) throw error;
    return refuse([field.name], `must be unique, and another ${field.parent.uid} has this value`);
  }
}
