import {
  contentAction,
  errors,
  z,
  type Content,
  type Core,
  type McpAuthPolicy,
  type McpCallContext,
} from 'mortise-cms/internal';
import { managedTypes } from '../../shared/content-types.ts';
import { callerOf } from '../change-sets/index.ts';
import { loadTables } from './load.ts';
import { exportOptions, importOptions } from './options.ts';
import type { JobRun, Source } from './service.ts';

const MEDIA_SCOPES = ['*', 'media:read', 'media:write'];

const runOf = ({ changeSet, checkpoint, saveCheckpoint, signal, progress }: McpCallContext): JobRun => ({
  changeSet,
  checkpoint,
  saveCheckpoint,
  progress(done, total, message) {
    signal.throwIfAborted();
    progress(done, total, message);
  },
});

/** A report quotes its file, so an import must be no way round the scopes of the media library. */
function checkSource({ file }: Source, { token }: McpCallContext): void {
  if (
    file &&
    !String(file).startsWith('private_') &&
    token &&
    !MEDIA_SCOPES.some((scope) => token.scopes.includes(scope))
  )
    throw new errors.ForbiddenError('A file of the media library needs read access to the media tools.');
}

export function registerTools(strapi: Core.Strapi): void {
  const collections = managedTypes(strapi).filter(({ kind }) => kind !== 'singleType');
  if (collections.length === 0) return;
  const anyType = (...actions: Content.Action[]): { policies: McpAuthPolicy[] } => ({
    policies: collections.flatMap(({ uid }) =>
      actions.map((action) => ({ action: contentAction(action), subject: uid })),
    ),
  });
  const common = { domain: 'content', replaceable: true, changeSet: true, background: true } as const;

  strapi.ai.mcp.registerTool({
    ...common,
    name: 'import_table',
    description:
      'Import CSV or XLSX rows into a change set. Headers name fields: price, seo.title, category.name (finds the link), ' +
      'locale, title (fr). Bad rows stop it, with their causes, unless skipBadRows.',
    kind: 'write',
    transactional: true,
    annotations: { openWorldHint: false, destructiveHint: false },
    auth: anyType('create', 'update'),
    inputSchema: z.strictObject({
      text: z.string().optional().describe('A small CSV'),
      file: z.coerce.string().optional().describe('Or the id from media_upload with private: true'),
      ...importOptions.shape,
    }),
    async isQuick(args, context) {
      checkSource(args, context);
      return (await loadTables(strapi)).isQuickImport(callerOf(context), args);
    },
    async handler(args, context) {
      checkSource(args, context);
      const report = await (await loadTables(strapi)).import(callerOf(context), args, runOf(context));
      if (report.changeSet !== undefined) context.recordDetail({ changeSet: report.changeSet });
      return { ...report };
    },
  });
  strapi.ai.mcp.registerTool({
    ...common,
    name: 'export_table',
    description: 'Export documents as CSV or XLSX, to download or to edit and give to import_table.',
    kind: 'read',
    annotations: { openWorldHint: false },
    auth: anyType('read'),
    inputSchema: z.strictObject(exportOptions.shape),
    isQuick: async (args, context) => (await loadTables(strapi)).isQuickExport(callerOf(context), args),
    handler: async (args, context) => ({
      ...(await (await loadTables(strapi)).export(callerOf(context), args, runOf(context))),
    }),
  });
}
