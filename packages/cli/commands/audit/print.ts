import { pipeline } from 'node:stream/promises';
import { completeName } from '../../../access/index.ts';
import { CSV_HEADER, csvLine, type AuditEntry, type AuditFilter } from '../../../audit/index.ts';
import type { Core } from '../../../host/index.ts';
import { printable } from '../../output.ts';

export interface AuditOptions extends Pick<AuditFilter, 'outcome' | 'via' | 'since' | 'until'> {
  tool?: string;
  token?: string;
  user?: string;
  type?: string;
  document?: string;
  limit?: number;
  all?: boolean;
  follow?: boolean;
  format: 'text' | 'jsonl' | 'csv';
}

const DOCUMENTS_SHOWN = 3;

function textLine(entry: AuditEntry): string {
  const { at, outcome, via, name, tokenName, userId, durationMs, documents, step, error, message } = entry;
  const changed = documents.slice(0, DOCUMENTS_SHOWN).map((each) => `${each.action} ${each.uid} ${each.documentId}`);
  if (documents.length > DOCUMENTS_SHOWN) changed.push(`${documents.length - DOCUMENTS_SHOWN} more`);
  const parts = [
    `${at.slice(0, 19)}Z`,
    (entry.notApplied ?? outcome).padEnd(11),
    `${via} ${name ?? ''}`.padEnd(28),
    tokenName ? `token "${tokenName}"` : userId && `user ${userId}`,
    durationMs !== null && `${durationMs} ms`,
    changed.join(', '),
    step && `refused at: ${step}`,
    (error ?? message)?.split('\n', 1)[0]?.slice(0, 200),
  ];
  return `${printable(parts.filter(Boolean).join('  '))}\n`;
}

const FORMATS = { text: textLine, csv: csvLine, jsonl: (entry: AuditEntry): string => `${JSON.stringify(entry)}\n` };

/** An id or a uid is not looked up, because the audit trail outlives users, tokens and types. */
async function filterOf({ access, contentTypes }: Core.Strapi, options: AuditOptions): Promise<AuditFilter> {
  const { tool: name, outcome, via, since, until, document: documentId, type, token, user } = options;
  const idOf = async (
    given: string | undefined,
    find: (name: string) => Promise<{ id: number }>,
  ): Promise<number | undefined> => {
    if (given === undefined) return undefined;
    return /^\d+$/.test(given) ? Number(given) : (await find(given)).id;
  };
  const uid =
    type === undefined || type.includes('::') ? type : completeName('content type', type, Object.keys(contentTypes));
  const tokenId = await idOf(token, (given) => access.getToken(given));
  const userId = await idOf(user, (email) => access.users.getByEmail(email));
  return { name, outcome, via, since, until, documentId, uid, tokenId, userId };
}

async function* entriesFor(
  strapi: Core.Strapi,
  options: AuditOptions,
  signal: AbortSignal,
): AsyncGenerator<AuditEntry> {
  const { audit } = strapi;
  const { all, limit, follow, format } = options;
  const filter = await filterOf(strapi, options);
  if (all || (format !== 'text' && !limit && !follow)) return yield* audit.all(filter);
  // Following starts before the listing, so that no entry is missed between the two.
  const coming = follow ? await audit.follow(filter, signal) : [];
  const newest = await audit.list(filter, { limit });
  if (newest.length === 0 && !follow) console.error('No entries match.');
  const shown = new Set(newest.map(({ id }) => id));
  yield* newest.reverse();
  for await (const entry of coming) if (!shown.has(entry.id)) yield entry;
}

export async function printAudit(strapi: Core.Strapi, options: AuditOptions): Promise<void> {
  const interrupted = new AbortController();
  if (options.follow) for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupted.abort());
  const tokenNames = new Map((await strapi.access.allTokens()).map(({ id, name }) => [id, name]));
  async function* lines(): AsyncGenerator<string> {
    if (options.format === 'csv') yield CSV_HEADER;
    for await (const entry of entriesFor(strapi, options, interrupted.signal))
      yield FORMATS[options.format]({ ...entry, tokenName: entry.tokenName ?? tokenNames.get(entry.tokenId ?? 0) });
  }
  await pipeline(lines, process.stdout, { end: false }).catch((error: NodeJS.ErrnoException) => {
    // The reader, such as `head`, has closed the pipe.
    if (error.code !== 'EPIPE') throw error;
  });
}
