import { errors, z, type Content } from 'mortise-cms/internal';
import { revisionScopeOf } from '../changes.ts';
import { findToken } from '../names.ts';
import { route, type PanelRequest } from '../route.ts';
import type { UndoReport } from '../shapes/activity.ts';
import { undoChanges } from '../undo/undo.ts';
import { findEntry, canReadActivityOf } from './activity.ts';

const id = z.coerce.number().int().min(0);
const time = z.iso.datetime().transform((text) => new Date(text));

const undoSchema = z.intersection(
  z.union([z.object({ entryId: id }), z.object({ tokenId: id, since: time })]),
  z.object({ upTo: id.optional(), before: id.optional() }),
);

async function undo(request: PanelRequest<z.output<typeof undoSchema>>, dryRun: boolean): Promise<UndoReport> {
  const { strapi, caller, guard, input, addAuditDetail } = request;
  let scope: Content.RevisionScope | undefined;
  if ('entryId' in input) {
    const entry = await findEntry(request, input.entryId);
    if (entry.kind === 'import')
      throw new errors.ValidationError('An import cannot be undone. Import a backup instead.');
    scope = await revisionScopeOf(strapi, entry);
  } else {
    const token = await findToken(strapi, input.tokenId);
    if (!token || !canReadActivityOf(caller, token)) throw new errors.NotFoundError('There is no such token.');
    scope = { tokenId: token.id, since: input.since.getTime() };
  }
  if (!scope) throw new errors.NotFoundError('This entry changed no content, or its revisions are no longer kept.');
  const report = await undoChanges(strapi, scope, guard, { ...input, dryRun });
  addAuditDetail({ undone: report.undone.length, skipped: report.skipped.length });
  if (report.undone.length === 0) request.auditAsUnchanged();
  return report;
}

export const undoRoutes = [
  route({
    method: 'POST',
    path: '/undo/preview',
    permission: null,
    input: undoSchema,
    handle: (request) => undo(request, true),
  }),
  route({
    method: 'POST',
    path: '/undo',
    permission: null,
    audit: 'undo',
    input: undoSchema,
    handle: (request) => undo(request, false),
  }),
];
