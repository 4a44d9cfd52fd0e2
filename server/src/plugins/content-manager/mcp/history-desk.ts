import { errors, FILE_UID, type McpCallContext } from 'mortise-cms/internal';
import type { Desk } from '../services/desk.ts';
import { desksOf } from '../services/desks.ts';

const LEVELS = {
  read: { actions: ['read'], scopes: ['*', 'media:write', 'media:read'], mediaTool: 'media_list_deleted' },
  write: { actions: ['update', 'create'], scopes: ['*', 'media:write'], mediaTool: 'media_restore' },
} as const;

/** Files belong to the media domain, and their history must be no way round its scopes or its being turned off. */
export async function historyDesk(call: McpCallContext, type: string, level: keyof typeof LEVELS): Promise<Desk> {
  const { actions, scopes, mediaTool } = LEVELS[level];
  const desk = desksOf(call.strapi).named(call, type, actions);
  if (desk.model.uid !== FILE_UID) return desk;
  const hasScope = scopes.some((scope) => call.token?.scopes.includes(scope) ?? true);
  if (hasScope && (await call.listTools()).some(({ name }) => name === mediaTool)) return desk;
  throw new errors.ForbiddenError(`This needs ${level} access to the media tools.`);
}
