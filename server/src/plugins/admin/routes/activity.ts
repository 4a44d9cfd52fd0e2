import {
  AUDIT_STATUSES,
  auditStatusOf,
  errors,
  isRecord,
  MINUTE_MS,
  z,
  type AuditEntry,
  type Caller,
  type Content,
  type Core,
} from 'mortise-cms/internal';
import { READ_AUDIT } from '../actions.ts';
import { findTool, visibleCall } from '../call-values.ts';
import { changesOf, revisionScopeOf } from '../changes.ts';
import { HIDDEN } from '../difference/fields.ts';
import { changedDocumentName, setName, tokenNames, userNames } from '../names.ts';
import { route, type PanelRequest } from '../route.ts';
import type { Entry } from '../shapes/activity.ts';

const PAGE_SIZE = 50;
const DOCUMENTS_SHOWN = 20;

const id = z.coerce.number().int();

const filterSchema = z
  .object({
    tokenId: id,
    name: z.string(),
    status: z.enum(AUDIT_STATUSES),
    via: z.enum(['mcp', 'rest', 'admin', 'cli', 'code']),
    changed: z.stringbool(),
    documentId: z.string(),
  })
  .partial();

const canReadAllActivity = ({ ability }: Caller): boolean => ability.can(READ_AUDIT, 'all');
/** Without the permission, an admin sees what they and their own tokens did. */
const visibleTo = (caller: Caller): { userId?: number } =>
  canReadAllActivity(caller) ? {} : { userId: caller.user.id };

export const canReadActivityOf = (caller: Caller, { ownerId }: { ownerId: number | null }): boolean =>
  canReadAllActivity(caller) || ownerId === caller.user.id;

export async function findEntry({ strapi, caller }: PanelRequest, entryId: number): Promise<AuditEntry> {
  const [entry] = await strapi.audit.list({ id: entryId, ...visibleTo(caller) });
  if (!entry) throw new errors.NotFoundError('There is no such entry. It may be past the retention period.');
  return entry;
}

/** A background tool's output can hold whatever that tool's own permission protects. */
function visibleDetail({ user }: Caller, { detail, userId }: AuditEntry): unknown {
  const hasOutput = isRecord(detail) && 'job' in detail && 'output' in detail;
  return hasOutput && userId !== user.id && !user.isSuperAdmin ? { ...detail, output: HIDDEN } : detail;
}

async function documentsOf(strapi: Core.Strapi, entry: AuditEntry, limit: number): Promise<Content.ChangedDocument[]> {
  const scope = await revisionScopeOf(strapi, entry);
  return scope ? strapi.content.storage.changedDocuments(scope, Number.MAX_SAFE_INTEGER, limit) : [];
}

async function summarise(request: PanelRequest, entries: readonly AuditEntry[]): Promise<Entry[]> {
  const { strapi, guard } = request;
  const [users, tokens] = [await userNames(strapi), await tokenNames(strapi, entries)];
  return Promise.all(
    entries.map(async (entry) => {
      const { id: entryId, at, via, kind, outcome, step, durationMs, tokenId, client } = entry;
      const name = entry.name ?? entry.documents[0]?.action ?? null;
      const decision = kind === 'approval' ? (entry.detail as { decision: string }).decision : undefined;
      const changed = new Set(entry.documents.map(({ documentId }) => documentId)).size;
      const [only] = changed === 1 ? await documentsOf(strapi, entry, 1) : [];
      const named = only && (await changedDocumentName(strapi, guard, only));
      const who = { tokenId, tokenName: tokens.get(tokenId) ?? entry.tokenName, user: users.get(entry.userId), client };
      return {
        id: entryId,
        at,
        via,
        kind,
        name,
        outcome,
        status: auditStatusOf(entry),
        step,
        decision,
        durationMs,
        ...who,
        changed,
        title: named?.title,
        changeSet: await setName(request, (entry.detail as { changeSet?: unknown } | undefined)?.changeSet),
      };
    }),
  );
}

export const activityRoutes = [
  route({
    method: 'GET',
    path: '/activity',
    permission: null,
    input: filterSchema.extend({
      since: id.transform((time) => new Date(time)).optional(),
      after: z
        .string()
        .regex(/^\d{1,15}-\d{1,15}$/)
        .optional(),
    }),
    async handle(request) {
      const { after: cursor, ...filter } = request.input;
      const [at, lastId] = cursor?.split('-').map(Number) ?? [];
      const after = cursor ? { at: new Date(at!).toISOString(), id: lastId! } : undefined;
      const page = { limit: PAGE_SIZE + 1, after };
      const entries = await request.strapi.audit.list({ ...filter, ...visibleTo(request.caller) }, page);
      const last = entries.splice(PAGE_SIZE).length > 0 ? entries.at(-1) : undefined;
      return { entries: await summarise(request, entries), next: last && `${Date.parse(last.at)}-${last.id}` };
    },
  }),
  route({
    method: 'GET',
    path: '/activity/totals',
    permission: null,
    input: filterSchema.extend({
      /** The browser says when each span starts, since only it knows when the viewer's days do. */
      starts: z
        .string()
        .transform((text) => text.split(',').map(Number))
        .pipe(z.array(z.int().multipleOf(5 * MINUTE_MS)).max(100)),
    }),
    handle: ({ strapi, caller, input: { starts, ...filter } }) =>
      strapi.audit.count(
        { ...filter, ...visibleTo(caller) },
        starts.sort((a, b) => a - b),
      ),
  }),
  route({
    method: 'GET',
    path: '/activity/tokens',
    permission: null,
    async handle({ strapi, caller }) {
      const tokens = (await strapi.access.allTokens()).filter((token) => canReadActivityOf(caller, token));
      return tokens.map((token) => ({
        id: token.id,
        name: token.revokedAt ? `${token.name} (revoked)` : token.name,
        isUsed: token.lastUsedAt !== null,
      }));
    },
  }),
  route({
    method: 'GET',
    path: '/activity/:id(\\d{1,15})',
    permission: null,
    async handle(request) {
      const { strapi, caller, guard, params } = request;
      const entry = await findEntry(request, Number(params.id));
      const { endpoint, kind, name, message, errorId } = entry;
      const tool = ['tool', 'approval'].includes(kind) ? findTool(strapi, name) : undefined;
      // The entry of an approval holds the arguments of someone else's call, and a removed tool may have been a write.
      const isOwn = entry.userId === caller.user.id && kind !== 'approval' && (kind !== 'tool' || tool !== undefined);
      const { args, showsReply, hasHiddenValues } = await visibleCall(request, { tool, args: entry.args, isOwn });
      const documents = await documentsOf(strapi, entry, DOCUMENTS_SHOWN + 1);
      return {
        ...(await summarise(request, [entry]))[0]!,
        endpoint,
        args,
        hasHiddenValues,
        ...(showsReply && { detail: visibleDetail(caller, entry), message }),
        errorId,
        // The error may hold a stack trace, or reveal whether a forbidden document exists.
        error: canReadAllActivity(caller) && showsReply && !hasHiddenValues ? entry.error : undefined,
        changes: await changesOf(strapi, guard, documents.slice(0, DOCUMENTS_SHOWN).reverse()),
        hasMoreChanges: documents.length > DOCUMENTS_SHOWN,
      };
    },
  }),
];
