// Ends a member's sessions when their password or block changes, however the change is made.
import { hash } from 'node:crypto';
import { quoteName, type Content, type Core, type Database } from 'mortise-cms/internal';
import { USER } from '../names.ts';

const TABLE = 'mortise_member_credentials';

/** This is a member's row as it is in the table, with what is known of their credentials. */
export interface MemberRow extends Record<string, unknown> {
  id: number;
  documentId: string;
  _digest: string | null;
  /** A token that was issued before this time is not valid. */
  _sessionsEndedAt: number | null;
}

type Row = Record<string, unknown> & { id: number; documentId: string };

/** The documentId counts too, since an import can give one member's id to another. */
const digestOf = ({ documentId, password, blocked }: Row): string =>
  hash('sha256', JSON.stringify([documentId, password ?? null, Boolean(blocked)]));

const INSERT = `insert into ${TABLE} (user_id, digest, sessions_ended_at) values (?, ?, ?) on conflict (user_id)`;

function record(db: Database, row: Row, endsSessions: boolean): void {
  db.queue(
    `${INSERT} do update set digest = excluded.digest${endsSessions ? ', sessions_ended_at = excluded.sessions_ended_at' : ''}`,
    [row.id, digestOf(row), endsSessions ? Date.now() : 0],
  );
  if (endsSessions) db.queue('delete from mortise_member_sessions where user_id = ?', [String(row.id)]);
}

export function followCredentials(db: Database, { action, before, after }: Content.Change): void {
  const row = (after ?? before)!;
  // An import replaces rows with equal ones, so `readMemberRow` is left to find what differs.
  if (action === 'import') db.queue(`${INSERT} do nothing`, [row.id, digestOf(before ?? row), 0]);
  else if (!before || !after || digestOf(before) !== digestOf(after)) record(db, row, before !== undefined);
}

async function selectRow({ db, content }: Core.Strapi, id: number): Promise<MemberRow | undefined> {
  const { table, declared } = content.model(USER);
  const columns = declared.map(({ column, name }) => `u.${quoteName(column)} as ${quoteName(name)}`);
  const [row] = await db.select<MemberRow>(
    `select u.id, u.document_id as "documentId", u._version, ${columns.join(', ')},
       c.digest as "_digest", c.sessions_ended_at as "_sessionsEndedAt"
     from ${quoteName(table)} u left join ${TABLE} c on c.user_id = u.id where u.id = ?`,
    [id],
  );
  return row;
}

/** Runs `work` with a member's current row, while nobody else can write it. */
export function withLockedRow<Result>(
  strapi: Core.Strapi,
  { id, documentId }: Row,
  work: (row: MemberRow | undefined) => Result | Promise<Result>,
): Promise<Result> {
  return strapi.db.transaction(
    async () => {
      await strapi.documents(USER).lock({ documentId });
      const row = await selectRow(strapi, id);
      if (!row || row._digest === digestOf(row)) return work(row);
      record(strapi.db, row, row._digest !== null);
      return work(await selectRow(strapi, id));
    },
    { short: true },
  );
}

/** Reads a member in one statement, unless their credentials were changed with SQL or by an import. */
export async function readMemberRow(strapi: Core.Strapi, id: number): Promise<MemberRow | undefined> {
  const row = await selectRow(strapi, id);
  return !row || row._digest === digestOf(row) ? row : withLockedRow(strapi, row, (current) => current);
}

export const endSessions = (strapi: Core.Strapi, member: Row): Promise<void> =>
  withLockedRow(strapi, member, (row) => row && record(strapi.db, row, true));
