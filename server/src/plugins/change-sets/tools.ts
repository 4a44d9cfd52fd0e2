import { hash } from 'node:crypto';
import { ai, errors, suggest, z, type Core, type McpCallContext, type McpPreview } from 'mortise-cms/internal';
import { slugOf } from '../../shared/content-types.ts';
import { describeOutcome, describeSet, warningOf } from './describe.ts';
import { callerOf, guardOf, OTHERS_ACTIONS, writePolicies } from './permissions.ts';
import { reviewView, titlesOf } from './review-view.ts';
import { changeSetsOf, type MergeRequest } from './service.ts';

const STATES = ['open', 'submitted', 'scheduled', 'merged', 'reverted', 'discarded'] as const;
const PREVIEWED_DOCUMENTS = 20;

const text = (description: string): z.ZodString => z.string().describe(description);
const count = (description: string): z.ZodOptional<z.ZodInt> => z.int().min(1).describe(description).optional();

const id = z.int().describe('Change set id');
const title = text('For the reviewer');
const description = text('What and why').optional();
const documentId = text('Document id').max(255);
const change = { id, type: text('As in get_change_set'), documentId, locale: text('Locale code').optional() };
const outputSchema = { data: z.looseObject({ id: z.int() }) };

/** Activity links an audit entry to the set that its detail names. */
function reply(context: McpCallContext, set: { id: number; warning?: string }): { data: { id: number } } {
  context.recordDetail({ changeSet: set.id });
  return { data: set };
}

/** Finds a type that the caller may read, by its uid or the name that tools give it. */
function uidOf(context: McpCallContext, name: string): string {
  const { content } = context.strapi;
  const guard = guardOf(context.strapi, callerOf(context));
  const uids = content.contentTypes().flatMap(({ uid }) => (content.access(uid, 'read', guard).allowed ? uid : []));
  const found = uids.find((uid) => uid === name) ?? uids.find((uid) => slugOf(uid) === name);
  if (found) return found;
  throw new errors.ValidationError(`There is no type "${name.slice(0, 100)}". ${suggest(name, uids.map(slugOf))}`);
}

/** Whoever approves sees what the set is and its first changes. The approval lapses when the set changes. */
async function preview(args: { id: number }, context: McpCallContext): Promise<McpPreview & { version: string }> {
  const service = changeSetsOf(context.strapi);
  const set = await service.get(callerOf(context), args.id);
  const { version, outsideVersion, counts, documents, problems } = await service.review(callerOf(context), args.id, {
    limit: PREVIEWED_DOCUMENTS,
  });
  const first = documents
    .flatMap(({ changes }) => changes)
    .map(({ type, documentId, locale, action }) => ({ type: slugOf(type), documentId, locale, action }));
  // A draft that is edited outside the set may be published with it, and leaves the set's version as it was.
  const digest = hash('sha256', JSON.stringify([version, outsideVersion, counts]), 'base64url');
  return { change: { changeSet: set.id, title: set.title, counts, first, problems }, version: digest };
}

/** Holds a merge to the set's version that the gate checked, and to the outside edits that its approval covered. */
async function checkedState(
  { id, expectedVersion }: { id: number; expectedVersion?: number },
  context: McpCallContext,
): Promise<Pick<MergeRequest, 'expectedVersion' | 'outsideChanges'>> {
  const [version, approvedDigest] = context.approvedVersion!.split(' ');
  const checked = Number(version);
  if ((expectedVersion ?? checked) !== checked)
    throw new errors.ConflictError(
      `The change set has changed since version ${expectedVersion} and is now at version ${checked}. Review it again.`,
    );
  if (!approvedDigest) return { expectedVersion: checked };
  // These are read before the comparison, so that a review which the agent makes meanwhile adds nothing to them.
  const outsideChanges = await context.strapi.content.changeSets.reviewedOutsideChanges(id);
  if ((await preview({ id }, context)).version !== approvedDigest)
    throw new errors.ConflictError('The change set has changed since this call was agreed to. Call the tool again.');
  return { expectedVersion: checked, outsideChanges };
}

/** The most useful tools come first, since the later ones are the first to give way in a long list. */
export function registerTools(strapi: Core.Strapi): void {
  const { mcp } = strapi.ai;
  const sets = changeSetsOf(strapi);
  const writers = writePolicies(strapi);
  const common = {
    domain: 'content',
    replaceable: true,
    auth: { policies: [...writers, ...OTHERS_ACTIONS.map((action) => ({ action }))] },
    annotations: { openWorldHint: false },
  } as const;
  const manages = { ...common, kind: 'write', sessionOnly: true, transactional: true, outputSchema } as const;
  const adds = { ...manages, annotations: { openWorldHint: false, destructiveHint: false } } as const;
  const goesLive = { ...common, kind: 'publish', outputSchema, preview, timeoutMs: 600_000 } as const;

  mcp.registerTool({
    ...adds,
    auth: { policies: writers },
    name: 'create_change_set',
    description:
      'Open a branch of all content. Pass its id as changeSet to other tools; nothing is live until it is merged.',
    inputSchema: { title, description },
    handler: async (args, context) => reply(context, await sets.create(callerOf(context), args)),
  });
  mcp.registerTool({
    ...common,
    name: 'get_change_set',
    description: "A change set's changes, conflicts, problems that stop a merge, comments and preview keys.",
    kind: 'read',
    inputSchema: {
      id,
      page: count('From 1'),
      pageSize: z.int().min(1).max(100).describe('Documents. Default 25').optional(),
      documentId: text('Only this one, in more detail').optional(),
    },
    outputSchema,
    view: reviewView,
    async handler({ id, ...paging }, context) {
      const set = await describeSet(strapi, callerOf(context), id, paging);
      return ai.mcp.withMeta(reply(context, set), { titles: await titlesOf(context, set.changes) });
    },
  });
  mcp.registerTool({
    ...adds,
    name: 'submit_change_set',
    description: 'Ask a person to review a change set.',
    inputSchema: { id, title: title.optional(), description },
    async handler({ id, ...details }, context) {
      const warning = await warningOf(strapi, callerOf(context), id);
      return reply(context, { ...(await sets.submit(callerOf(context), id, details)), warning });
    },
  });
  mcp.registerTool({
    ...goesLive,
    name: 'merge_change_set',
    description: 'Apply a change set to the site, all or nothing, now or at a set time.',
    action: 'merge',
    inputSchema: {
      id,
      publish: z.boolean().describe('Also publish the drafts that it changed').optional(),
      at: text('Schedule for this ISO time').optional(),
      timeZone: text('Of a local "at", e.g. Europe/Paris').optional(),
      expectedVersion: count('The version that was reviewed'),
    },
    async handler({ id, at, timeZone, ...request }, context) {
      const checked = await checkedState({ id, ...request }, context);
      // Models fill the arguments that they do not use with "".
      const time = { at: at || undefined, timeZone: timeZone || undefined };
      const caller = callerOf(context);
      const warning = at && !request.publish ? await warningOf(strapi, caller, id) : undefined;
      const set = await describeOutcome(sets.merge(caller, id, { ...request, ...time, ...checked }));
      return reply(context, { warning, ...set });
    },
  });
  mcp.registerTool({
    ...common,
    name: 'list_change_sets',
    description: 'The change sets that you may see, newest first.',
    kind: 'read',
    inputSchema: {
      state: z.enum(STATES).describe('Only these').optional(),
      before: count('nextBefore of the last page'),
    },
    outputSchema: { results: z.array(z.looseObject({})), nextBefore: z.int().optional() },
    async handler({ state, before }, context) {
      const { results, nextBefore } = await sets.list(callerOf(context), { states: state && [state], before });
      return { results: results.map(({ description: _description, ...set }) => set), nextBefore };
    },
  });
  mcp.registerTool({
    ...goesLive,
    name: 'revert_change_set',
    description: 'Take back exactly what a merged change set did. Later edits by others stay.',
    action: 'revert',
    inputSchema: { id, skipConflicts: z.boolean().describe('Leave what conflicts, and revert the rest').optional() },
    handler: async ({ id, skipConflicts }, context) =>
      reply(context, await describeOutcome(sets.revert(callerOf(context), id, skipConflicts))),
  });
  mcp.registerTool({
    ...manages,
    name: 'discard_change_set',
    description: 'Give up a change set that is not merged, with all its changes and its schedule.',
    inputSchema: { id },
    handler: async ({ id }, context) => reply(context, await sets.discard(callerOf(context), id)),
  });
  mcp.registerTool({
    ...adds,
    name: 'comment_on_change_set',
    description: 'Comment on a change set, or on one of its documents.',
    inputSchema: {
      id,
      text: text('The comment').min(1),
      documentId: documentId.optional(),
      sendBack: z.boolean().describe('Also reopen it, which cancels its schedule').optional(),
    },
    async handler({ id, sendBack, ...comment }, context) {
      const caller = callerOf(context);
      if (sendBack) return reply(context, await sets.sendBack(caller, id, comment.text, comment.documentId));
      await sets.comment(caller, id, comment);
      return reply(context, await sets.get(caller, id));
    },
  });
  mcp.registerTool({
    ...manages,
    name: 'resolve_change_set_conflict',
    description: "Settle a conflict. Without path, take a document's outside edits into the set.",
    inputSchema: {
      ...change,
      path: text("The conflict's path").optional(),
      status: z.enum(['draft', 'published']).describe('If both have that conflict').optional(),
      keep: z.enum(['set', 'site']).describe('Whose value wins').optional(),
      value: z.unknown().describe('Or another JSON value').optional(),
    },
    async handler({ id, type, keep, value, ...place }, context) {
      const winner = keep ? ({ take: keep === 'set' ? 'mine' : 'theirs' } as const) : { value };
      return reply(
        context,
        await sets.resolve(callerOf(context), id, { ...place, ...winner, type: uidOf(context, type) }),
      );
    },
  });
  mcp.registerTool({
    ...manages,
    name: 'drop_change_set_change',
    description: "Take a document's changes out of a change set.",
    inputSchema: {
      ...change,
      action: z.enum(['create', 'update', 'delete', 'publish', 'unpublish']).describe('Only this change').optional(),
    },
    async handler({ id, type, ...target }, context) {
      return reply(context, await sets.drop(callerOf(context), id, { ...target, type: uidOf(context, type) }));
    },
  });
  mcp.registerInstructions({
    id: 'change-sets',
    order: 35,
    title: 'Change sets',
    requiresTools: ['merge_change_set'],
    body: 'For work that must be reviewed, or go live at once or at a set time, call create_change_set and pass its id as "changeSet" to each call. Then use submit_change_set for review, or merge_change_set.',
  });
}
