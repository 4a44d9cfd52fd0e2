import { errors, z, type Core } from 'mortise-cms/internal';
import { CREATE, READ, UPDATE } from '../access.ts';
import { serviceOf } from '../services.ts';
import { ADDS, registerMediaTool } from './define.ts';
import { assetIds, assetIdsOf, id, ids, item, toRef } from './shapes.ts';

/** A folder can hold any number, so the rest are only counted. */
const MOST_LISTED = 100;

export function registerTrashTools(strapi: Core.Strapi): void {
  registerMediaTool(strapi, {
    name: 'media_list_deleted',
    title: 'Media: list deleted',
    description: 'Lists the deleted media files and folders that can still be restored, newest first.',
    kind: 'read',
    permissions: [READ],
    input: z.strictObject({
      name: z
        .string()
        .max(255)
        .refine((text) => !text.includes('\0'), 'must not hold a NUL character')
        .optional()
        .describe('Part of the name'),
      cursor: id.optional().describe('The `next` of the page before'),
      limit: id.max(100).default(25),
    }),
    output: z.object({ results: z.array(item), next: z.number().optional() }),
    run: (args, { options }) => serviceOf(strapi, 'trash').list(args, options),
  });

  registerMediaTool(strapi, {
    ...ADDS,
    transactional: true,
    name: 'media_restore',
    title: 'Media: restore deleted',
    description:
      'Brings back deleted media files and folders with their ids, URLs and links. A folder brings what was deleted with it.',
    permissions: [READ, CREATE, UPDATE],
    action: 'restore',
    input: z.strictObject({ ...assetIds, folderIds: ids.optional() }),
    output: z.object({ assets: z.array(item), folders: z.array(item) }),
    async run({ folderIds, ...args }, { options }) {
      const fileIds = assetIdsOf(args);
      if (fileIds.length === 0 && !folderIds)
        throw new errors.ValidationError('Give ids or folderIds, from media_list_deleted.');
      const { files, folders } = await serviceOf(strapi, 'trash').restore({ fileIds, folderIds }, options);
      return {
        assets: files.slice(0, MOST_LISTED).map((file) => ({ id: file.id, name: file.name, url: file.url })),
        folders: folders.slice(0, MOST_LISTED).map(toRef),
        totalFileNumber: files.length,
        totalFolderNumber: folders.length,
      };
    },
  });
}
