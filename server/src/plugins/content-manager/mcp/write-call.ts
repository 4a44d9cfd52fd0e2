import type { McpCallContext, McpPreview } from 'mortise-cms/internal';
import { desksOf } from '../services/desks.ts';
import { abridged } from '../services/difference.ts';
import { isSpent, once, type Attempt, type Receipt } from '../services/idempotency.ts';
import type { DocumentReply } from '../services/presenting.ts';
import { readVersion } from '../services/reading.ts';
import { rehearse, runIfUnchanged } from '../services/rehearsal.ts';
import { usedByDeleted } from '../../../shared/used-by.ts';
import type { Write } from '../services/write.ts';
import { documentResult, type Result } from './replies.ts';
import { fittedResult, resultLimit } from '../../../shared/result-size.ts';
import type { Args, ArgumentName } from './schemas.ts';

export interface WritingTool {
  name: string;
  plan: (args: Args, call: McpCallContext) => Promise<Write>;
}

/** The arguments of every tool that changes a document that exists. */
export const SAFETY: readonly ArgumentName[] = ['expectedVersion', 'idempotencyKey', 'dryRun'];

function attemptOf(tool: string, given: Args, call: McpCallContext): Attempt | undefined {
  if (given.idempotencyKey === undefined) return undefined;
  const { idempotencyKey: key, dryRun: _dryRun, ...args } = given;
  const owner = call.token ? `token ${call.token.id}` : `user ${call.user.id}`;
  return { owner, tool, key, args };
}

async function dryRun(write: Write, args: Args, call: McpCallContext): Promise<Result> {
  const { strapi } = write.desk;
  const { reply, changes, alsoChanges, andMore, version } = await rehearse(write, args, call.callId);
  // The ids of a document that was never saved would lead nowhere.
  const { id: _id, documentId: _documentId, ...unsaved } = reply.data;
  const value = {
    dryRun: true,
    note: 'Nothing was written. Repeat the call without dryRun to make these changes.',
    changes: abridged(changes, resultLimit(strapi) / 2),
    alsoChanges,
    andMore,
    usedBy: await usedByDeleted(write),
    data: write.documentId === undefined ? unsaved : reply.data,
    meta: { version },
    unchanged: reply.unchanged,
    warning: reply.warning,
    omitted: reply.omitted,
    unpublishedLinks: reply.unpublishedLinks,
  };
  return fittedResult(strapi, value, [value.data], () => 'Repeat the dry run with fewer "fields" to see them.');
}

async function replay({ uid, documentId, locale, shows }: Receipt, args: Args, call: McpCallContext): Promise<Result> {
  const desk = desksOf(call.strapi).open(call, uid);
  const { fields, richText } = args;
  const current = shows && (await readVersion(desk, documentId, { locale, status: shows, fields, richText }));
  const reply = { data: shows ? { documentId } : {}, ...current, replayed: true };
  const note = 'An earlier call with this idempotencyKey made the change. Nothing was written now.';
  return documentResult(desk, { ...reply, note }, args);
}

const run = (write: Write, { approvedVersion }: McpCallContext): Promise<DocumentReply> =>
  approvedVersion === undefined ? write.run() : runIfUnchanged(write, approvedVersion);

/** What every tool that writes does around its own change. */
export async function callWrite({ name, plan }: WritingTool, args: Args, call: McpCallContext): Promise<Result> {
  if (args.dryRun) return dryRun(await plan(args, call), args, call);

  async function write(): Promise<{ reply: Result; receipt: Receipt }> {
    const planned = await plan(args, call);
    const { desk, locale, shows } = planned;
    const reply = await run(planned, call);
    const documentId = (reply.data.documentId ?? planned.documentId) as string;
    return { reply: documentResult(desk, reply, args), receipt: { uid: desk.model.uid, documentId, locale, shows } };
  }

  const attempt = attemptOf(name, args, call);
  if (!attempt) return (await write()).reply;
  return once(call.strapi.db, attempt, write, (receipt) => replay(receipt, args, call));
}

/** What an admin sees before approving the call. */
export async function previewWrite({ name, plan }: WritingTool, args: Args, call: McpCallContext): Promise<McpPreview> {
  const attempt = attemptOf(name, args, call);
  if (args.dryRun || (attempt && (await isSpent(call.strapi.db, attempt)))) return { changesNothing: true };
  const write = await plan(args, call);
  const { changes, alsoChanges, andMore, stamp } = await rehearse(write, { richText: 'markdown' }, call.callId);
  const { desk, documentId, locale } = write;
  const usedBy = await usedByDeleted(write);
  return { change: { type: desk.slug, documentId, locale, changes, alsoChanges, andMore, usedBy }, version: stamp };
}
