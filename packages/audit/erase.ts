import type { Database } from '../database/index.ts';
import type { EntryDetails } from './entry.ts';

/** Splits an entry's details into what says who called, and what may hold content. */
function split(details: string): { caller: EntryDetails; content: EntryDetails } {
  const { parentCallId, tokenName, endpoint, client, step, errorId, ...content } = JSON.parse(details) as EntryDetails;
  return { caller: { parentCallId, tokenName, endpoint, client, step, errorId }, content };
}

export const contentOfDetails = (details: string): string => JSON.stringify(split(details).content);

/**
 * Removes the arguments, messages and details of these entries, of the calls that changed the document, and of the
 * scripts that made any of those calls. The entries stay, and still say who called what and when.
 */
export async function clearEntries(db: Database, documentId: string, ids: readonly number[]): Promise<void> {
  const { dialect } = db;
  const select = (where: string, values: readonly (string | number)[]): Promise<{ id: number; details: string }[]> =>
    db.select(`select id, details from mortise_audit where details is not null and ${where}`, [dialect.list(values)]);
  const ofCalls = (callIds: string[]): ReturnType<typeof select> =>
    select(`${dialect.inList('call_id')} and call_id is not null`, callIds);
  const changes = await db.select<{ call_id: string }>(
    "select distinct call_id from mortise_audit where document_id = ? and call_id is not null and action <> 'erase'",
    [documentId],
  );
  let entries = [...(await select(dialect.inList('id'), ids)), ...(await ofCalls(changes.map((row) => row.call_id)))];
  while (entries.length > 0) {
    const parents: string[] = [];
    for (const { id, details } of entries) {
      const { caller } = split(details);
      const cleared = JSON.stringify({ ...caller, detail: { erased: true } });
      if (cleared === details) continue;
      db.queue('update mortise_audit set details = ? where id = ?', [cleared, id]);
      if (caller.parentCallId) parents.push(caller.parentCallId);
    }
    entries = await ofCalls(parents);
  }
}
