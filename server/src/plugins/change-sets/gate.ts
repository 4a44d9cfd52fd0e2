import { currentChangeSet, errors, FILE_UID, FOLDER_UID, outsideChangeSet } from 'mortise-cms/internal';
import type { Caller, Content, Core, McpChangeSets } from 'mortise-cms/internal';
import { requireSet } from './permissions.ts';
import { changeSetsOf } from './service.ts';
import { DEFERRED_APPROVALS, IMPLICIT_SETS } from './tables.ts';

/** Gives a proposer's newest open set, and opens one for a write. */
async function ownSet(strapi: Core.Strapi, caller: Caller, opens: boolean): Promise<Content.ChangeSet | undefined> {
  const { db, content } = strapi;
  const { id: tokenId, name } = caller.token!;
  const newest = async (): Promise<Content.ChangeSet | undefined> =>
    (await content.changeSets.list({ tokenId, states: ['open'], limit: 1 }))[0];
  const found = await newest();
  if (found !== undefined || !opens) return found;
  return db.transaction(async () => {
    // Several first writes at once must share one set.
    db.lock(`change-sets:proposer:${tokenId}`);
    const opened = await newest();
    if (opened !== undefined) return opened;
    const set = await changeSetsOf(strapi).create(caller, {
      title: `Proposal by ${name.slice(0, 100)}`.toWellFormed(),
    });
    await db.write(`insert into ${IMPLICIT_SETS} (change_set) values (?)`, [set.id]);
    return set;
  });
}

/** Gives the MCP gate what it must know of change sets. */
export const forGate = (strapi: Core.Strapi): McpChangeSets<Content.ChangeSet> => ({
  current: () => currentChangeSet()?.id ?? undefined,

  choose: (caller, id, level) =>
    outsideChangeSet(async () => {
      if (id !== undefined) return requireSet(strapi, caller, id, level === 'write' ? 'update' : 'read');
      return caller.token?.isProposer ? ownSet(strapi, caller, level === 'write') : undefined;
    }),

  run: (set, options, work) => strapi.content.changeSets.run(set ?? null, work, options),

  async deferApproval(id, tool) {
    const sql = `insert into ${DEFERRED_APPROVALS} (change_set, tool) values (?, ?) on conflict do nothing`;
    await outsideChangeSet(() => strapi.db.write(sql, [id, tool]));
  },

  async effectsOf(caller, tool, args) {
    const { id, version } = await requireSet(strapi, caller, args.id as number, 'merge');
    const options = { publish: args.publish === true, revert: tool === 'revert_change_set' };
    const actions = await strapi.content.changeSets.actions(id, options);
    const staged = await strapi.db.select<{ tool: string }>(
      `select tool from ${DEFERRED_APPROVALS} where change_set = ?`,
      [id],
    );
    const domainOf = (uid: string): string => (uid === FILE_UID || uid === FOLDER_UID ? 'media' : 'content');
    return {
      version,
      changes: actions.map(({ uid, action }) => ({ uid, action, domain: domainOf(uid) })),
      tools: staged.map((row) => row.tool),
    };
  },
});

/** Only a change to the live site reaches this listener. It holds whatever app code does in a proposer's call. */
export function refuseLiveChange({ ai }: Core.Strapi): void {
  if (ai.mcp.currentCall()?.token?.isProposer)
    throw new errors.ForbiddenError(
      'This token can only propose changes, so nothing outside its change set was changed.',
    );
}
