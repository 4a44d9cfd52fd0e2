import {
  contentAction,
  errors,
  type ActionAttributes,
  type Caller,
  type Content,
  type Core,
} from 'mortise-cms/internal';
import type { McpAuthPolicy, McpCallContext } from 'mortise-cms/internal';

export type SetCaller = Pick<Caller, 'user' | 'token' | 'ability'>;
export type Level = 'read' | 'update' | 'merge';

export const callerOf = ({ user, token, userAbility }: McpCallContext): SetCaller => ({
  user,
  token,
  ability: userAbility,
});

const LABELS: Record<Level, string> = { read: 'See', update: 'Change', merge: 'Merge' };
const LEVELS = Object.keys(LABELS) as Level[];

const actionOf = (level: Level): string => `plugin::change-sets.${level}`;

export const OTHERS_ACTIONS: readonly string[] = LEVELS.map(actionOf);

export const permissionActions: ActionAttributes[] = LEVELS.map((uid) => ({
  uid,
  pluginName: 'change-sets',
  category: 'Change sets',
  displayName: `${LABELS[uid]} other people's change sets`,
}));

/** Whoever holds any of these may write content, and so may open a set. */
export const writePolicies = (strapi: Core.Strapi): McpAuthPolicy[] => [
  ...Object.keys(strapi.contentTypes).flatMap((subject) =>
    (['create', 'update', 'delete', 'publish'] as const).map((verb) => ({ action: contentAction(verb), subject })),
  ),
  ...['create', 'update'].map((verb) => ({ action: `plugin::upload.assets.${verb}` })),
];

export function assertMayOpen(strapi: Core.Strapi, { ability }: SetCaller): void {
  if (!writePolicies(strapi).some(({ action, subject = 'all' }) => ability.can(action, subject)))
    throw new errors.ForbiddenError('Opening a change set needs the permission to write some content.');
}

/** A person owns the sets of their tokens too, but a token owns only those that it opened. */
export const owns = ({ user, token }: SetCaller, set: Content.ChangeSet): boolean =>
  token ? set.tokenId === token.id : set.userId === user.id;

export function mayOnOthers({ token, ability }: SetCaller, level: Level): boolean {
  return !token?.isProposer && (level === 'read' ? LEVELS : [level]).some((each) => ability.can(actionOf(each), 'all'));
}

export function may(caller: SetCaller, level: Level, set: Content.ChangeSet): boolean {
  if (level === 'merge' && caller.token?.isProposer) return false;
  return owns(caller, set) || mayOnOthers(caller, level);
}

/** Gives a set on which the caller holds one of these levels. A set that they may not see looks like none. */
export async function requireSet(
  { content }: Core.Strapi,
  caller: SetCaller,
  id: number,
  ...levels: [Level, ...Level[]]
): Promise<Content.ChangeSet> {
  const set = await content.changeSets.get(id);
  if (!set || !may(caller, 'read', set)) throw new errors.NotFoundError(`There is no change set ${id}.`);
  if (levels.some((level) => may(caller, level, set))) return set;
  throw new errors.ForbiddenError(
    caller.token?.isProposer
      ? 'This token can only propose changes. A person merges, schedules or reverts them.'
      : `The change set ${id} is someone else's, so this needs the permission ${actionOf(levels[0])}.`,
  );
}

export const guardOf = ({ content }: Core.Strapi, { ability, user }: SetCaller): Content.Guard =>
  content.guardFor(ability, user.id);
