import { errors, z, type Content, type Core } from 'mortise-cms/internal';
import { CREATE, READ, UPDATE } from '../access.ts';
import { findFolder, folderName } from '../folders/tree.ts';
import { serviceOf } from '../services.ts';
import { ADDS, CHANGES, registerMediaTool, type ToolCall } from './define.ts';
import { dryRun, id, ids, item, oneItem, toFolder } from './shapes.ts';

const parent = id.nullable().describe('null is the root');

async function deleteFolders(args: { ids: number[]; dryRun: boolean }, call: ToolCall): Promise<Content.Values> {
  const { strapi, options } = call;
  for (const folderId of args.ids)
    await findFolder(strapi, folderId, options).catch((error: unknown) => {
      throw error instanceof errors.NotFoundError
        ? new errors.NotFoundError(`${error.message} Nothing was deleted.`)
        : error;
    });
  const deletion = await serviceOf(strapi, 'folder').deleteByIds(args.ids, { ...options, dryRun: args.dryRun });
  return { dryRun: args.dryRun, ...deletion, folders: deletion.folders.map(toFolder) };
}

export function registerFolderTools(strapi: Core.Strapi): void {
  const changing = { ...CHANGES, permissions: [READ, UPDATE], action: 'update', output: oneItem };
  const update = async (
    args: { id: number; name?: string; parent?: number | null },
    call: ToolCall,
  ): Promise<Content.Values> => ({
    data: toFolder(await serviceOf(strapi, 'folder').update(args.id, args, call.options)),
  });

  registerMediaTool(strapi, {
    ...ADDS,
    transactional: true,
    name: 'media_create_folder',
    title: 'Media: create folder',
    description: 'Creates a media folder.',
    permissions: [CREATE],
    action: 'create',
    input: z.strictObject({ name: folderName, parent: parent.optional() }),
    output: oneItem,
    run: async (args, { options }) => ({ data: toFolder(await serviceOf(strapi, 'folder').create(args, options)) }),
  });

  registerMediaTool(strapi, {
    ...changing,
    name: 'media_rename_folder',
    title: 'Media: rename folder',
    description: 'Renames a media folder.',
    input: z.strictObject({ id, name: folderName }),
    run: update,
  });

  registerMediaTool(strapi, {
    ...changing,
    name: 'media_move_folder',
    title: 'Media: move folder',
    description: 'Moves a media folder, with all that is in it.',
    input: z.strictObject({ id, parent }),
    run: update,
  });

  registerMediaTool(strapi, {
    ...changing,
    name: 'media_delete_folder',
    title: 'Media: delete folder',
    description: 'Deletes media folders with every folder and file in them. media_restore undoes it.',
    action: 'delete',
    input: z.strictObject({ ids, dryRun }),
    output: z.object({
      dryRun: z.boolean(),
      folders: z.array(item),
      totalFolderNumber: z.number(),
      totalFileNumber: z.number(),
    }),
    preview: async (args, call) =>
      args.dryRun ? { changesNothing: true } : { change: await deleteFolders({ ...args, dryRun: true }, call) },
    run: deleteFolders,
  });
}
