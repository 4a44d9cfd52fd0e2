import { errors, type Content, type Core, type Database } from 'mortise-cms/internal';
import { COMMENTS } from './tables.ts';

const LONGEST_COMMENT = 10_000;
const MOST_COMMENTS = 1000;

export interface NewComment {
  text: string;
  /** The comment is about this document of the set. */
  documentId?: string;
}

export interface Comment {
  id: number;
  /** Mortise's own comments have no user. */
  userId: number | null;
  tokenId: number | null;
  documentId: string | null;
  text: string;
  /** This says why a scheduled merge failed. It may quote content. */
  error: string | null;
  createdAt: string;
}

type Stored = NewComment & Partial<Pick<Comment, 'userId' | 'tokenId' | 'error'>>;

const COLUMNS = `id, user_id as "userId", token_id as "tokenId", document_id as "documentId", text, error, created_at as "createdAt"`;

const toComment = (row: Comment): Comment => ({ ...row, createdAt: new Date(row.createdAt).toISOString() });

export async function addComment(db: Database, id: number, comment: Stored): Promise<Comment> {
  const { text, documentId = null, userId = null, tokenId = null, error = null } = comment;
  if (text.trim() === '' || text.length > LONGEST_COMMENT || `${text}${documentId}`.includes('\0'))
    throw new errors.ValidationError(`A comment must be text of 1 to ${LONGEST_COMMENT} characters, without NUL.`);
  const [held] = await db.select<{ count: number }>(`select count(*) as count from ${COMMENTS} where change_set = ?`, [
    id,
  ]);
  if (userId !== null && held!.count >= MOST_COMMENTS)
    throw new errors.ValidationError(`A change set holds at most ${MOST_COMMENTS} comments.`);
  const [row] = await db.write<Comment>(
    `insert into ${COMMENTS} (change_set, user_id, token_id, document_id, text, error, created_at)
     values (?, ?, ?, ?, ?, ?, ?) returning ${COLUMNS}`,
    [id, userId, tokenId, documentId, text, error, Date.now()],
  );
  return toComment(row!);
}

/** The oldest comment comes first. */
export async function readComments({ db }: Core.Strapi, id: number): Promise<Comment[]> {
  return (await db.select<Comment>(`select ${COLUMNS} from ${COMMENTS} where change_set = ? order by id`, [id])).map(
    toComment,
  );
}

export function eraseComments({ db, content }: Core.Strapi): void {
  for (const column of ['text', 'error'])
    content.onErase((erasure: Content.Erasure) => erasure.deleteMentions(COMMENTS, column));
  content.onErase(({ documentId }) => ({
    erase: () => db.queue(`delete from ${COMMENTS} where document_id = ?`, [documentId]),
  }));
}
