import { errors, type McpCallContext, type McpPreview } from 'mortise-cms/internal';
import { resultWithinLimit, resultLimit } from '../../../shared/result-size.ts';
import { usedBy, type UsedBy } from '../../../shared/used-by.ts';
import { changeSetsOf } from '../../change-sets/service.ts';
import type { Args } from '../schemas/input.ts';
import { dryRun, runIfUnchanged } from '../services/dry-run.ts';
import { guardedType } from '../services/guarded-type.ts';
import { isKeyUsed, runOnce, type IdempotentCall, type WriteRecord } from '../services/idempotency.ts';
import { readVersion } from '../services/reads.ts';
import type { DocumentReply } from '../services/replies.ts';
import type { PlannedWrite } from '../services/writes.ts';
import { abridged, documentResult, type Result } from './results.ts';

export interface WriteTool {
  name: string;
  plan: (args: Args, call: McpCallContext) => Promise<PlannedWrite>;
}

function idempotentCallOf(tool: string, given: Args, call: McpCallContext): IdempotentCall | undefined {
  if (given.idempotencyKey === undefined) return undefined;
  const { idempotencyKey: key, dryRun: _dryRun, ...args } = given;
  const owner = call.token ? `token ${call.token.id}` : `user ${call.user.id}`;
  // The same change in another set, or in none, is no retry.
  return { owner, tool, key, args: { changeSet: call.changeSet, ...args } };
}

/** Finds the documents that link to one that is being deleted. Only a delete has no `shows`. */
const usedByIfDelete = async ({ type, documentId, locale, shows }: PlannedWrite): Promise<UsedBy | undefined> =>
  shows === undefined && documentId !== undefined
    ? usedBy(type.strapi, { uid: type.model.uid, documentIds: [documentId], locale }, type.guard)
    : undefined;

async function dryRunResult(write: PlannedWrite, args: Args, call: McpCallContext): Promise<Result> {
  const { strapi } = write.type;
  const { reply, changes, alsoChanges, andMore, version } = await dryRun(write, args, call.callId);
  // The ids of a document that was never saved would lead nowhere.
  const { id: _id, documentId: _documentId, ...unsaved } = reply.data;
  const value = {
    dryRun: true,
    note: 'Nothing was written. Repeat the call without dryRun to make these changes.',
    changes: abridged(changes, resultLimit(strapi) / 2),
    alsoChanges,
    andMore,
    usedBy: await usedByIfDelete(write),
    data: write.documentId === undefined ? unsaved : reply.data,
    meta: { version },
    unchanged: reply.unchanged,
    warning: reply.warning,
    omitted: reply.omitted,
    unpublishedLinks: reply.unpublishedLinks,
  };
  return resultWithinLimit(strapi, value, [value.data], () => 'Repeat the dry run with fewer "fields" to see them.');
}

async function replay(
  { uid, documentId, locale, shows }: WriteRecord,
  args: Args,
  call: McpCallContext,
): Promise<Result> {
  const type = guardedType(call.strapi, call, uid);
  const { fields, richText } = args;
  const current = shows && (await readVersion(type, documentId, { locale, status: shows, fields, richText }));
  const reply = { data: shows ? { documentId } : {}, ...current, replayed: true };
  const note = 'An earlier call with this idempotencyKey made the change. Nothing was written now.';
  return documentResult(type, { ...reply, note }, args);
}

/** Stages a publish or an unpublish in a change set of its own, which merges at the given time. */
async function schedule(
  tool: string,
  { type, documentId, locale }: PlannedWrite,
  { at = '', timeZone, discardDraft }: Args,
  { strapi, user, token, userAbility: ability, changeSet }: McpCallContext,
  run: () => Promise<DocumentReply>,
): Promise<DocumentReply> {
  if (changeSet !== undefined)
    throw new errors.ValidationError(
      'A change in a change set cannot have a time of its own. Leave out "at": the whole set is scheduled when it is merged.',
    );
  if (discardDraft) throw new errors.ValidationError('"discardDraft" cannot be scheduled. Leave out that or "at".');
  const action = tool.startsWith('unpublish_') ? 'unpublish' : 'publish';
  const { set, result } = await changeSetsOf(strapi).scheduleWork(
    { user, token, ability },
    { uid: type.model.uid, documentId: documentId!, locale, action, at, timeZone },
    run,
  );
  const note = 'Nothing has changed yet: "data" is the document as it will be. discard_change_set cancels this.';
  return Object.assign(result, { changeSet: set.id, scheduledFor: set.schedule?.at, note });
}

/** This is the handler of every tool that writes. `plan` gives the tool's own change. */
export async function handleWrite({ name, plan }: WriteTool, args: Args, call: McpCallContext): Promise<Result> {
  if (args.dryRun) return dryRunResult(await plan(args, call), args, call);

  async function write(): Promise<{ reply: Result; record: WriteRecord }> {
    const planned = await plan(args, call);
    const { type, locale, shows } = planned;
    const { approvedVersion } = call;
    const run = (): Promise<DocumentReply> =>
      approvedVersion === undefined ? planned.run() : runIfUnchanged(planned, approvedVersion);
    const reply = await ((args.at ?? args.timeZone) === undefined ? run() : schedule(name, planned, args, call, run));
    const documentId = (reply.data.documentId ?? planned.documentId) as string;
    return { reply: documentResult(type, reply, args), record: { uid: type.model.uid, documentId, locale, shows } };
  }

  const idempotent = idempotentCallOf(name, args, call);
  if (!idempotent) return (await write()).reply;
  return runOnce(call.strapi.db, idempotent, write, (record) => replay(record, args, call));
}

/** Makes the preview that an admin sees before approving the call. */
export async function previewWrite({ name, plan }: WriteTool, args: Args, call: McpCallContext): Promise<McpPreview> {
  const idempotent = idempotentCallOf(name, args, call);
  if (args.dryRun || (idempotent && (await isKeyUsed(call.strapi.db, idempotent)))) return { changesNothing: true };
  const write = await plan(args, call);
  const { changes, alsoChanges, andMore, digest } = await dryRun(write, { richText: 'markdown' }, call.callId);
  const { type, documentId, locale } = write;
  const usedBy = await usedByIfDelete(write);
  return { change: { type: type.slug, documentId, locale, changes, alsoChanges, andMore, usedBy }, version: digest };
}
