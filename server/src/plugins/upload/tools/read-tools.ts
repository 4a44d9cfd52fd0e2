import { errors, FILE_UID, z, type Content, type Core } from 'mortise-cms/internal';
import { bytesOf, resultLimit } from '../../../shared/result-size.ts';
import { usedBy } from '../../../shared/used-by.ts';
import { READ } from '../access.ts';
import { byUse, missingAlternativeText } from '../files/filters.ts';
import { noSuchFile } from '../files/media-file.ts';
import type { FolderNode } from '../folders/folder-service.ts';
import { inFolder } from '../folders/tree.ts';
import { serviceOf } from '../services.ts';
import { registerMediaTool, type ToolCall } from './define.ts';
import { assetSchema, id, item, toAsset, WITH_FOLDER } from './shapes.ts';

const SORTS = ['createdAt:DESC', 'createdAt:ASC', 'name:ASC', 'name:DESC', 'updatedAt:DESC', 'updatedAt:ASC'] as const;

export async function readAsset(assetId: number, { strapi, options }: ToolCall): Promise<Content.Values> {
  const file = await serviceOf(strapi, 'upload').findOne(assetId, WITH_FOLDER, options);
  if (!file) throw noSuchFile(assetId);
  return toAsset(file);
}

const flatten = (nodes: FolderNode[]): FolderNode[] => nodes.flatMap((node) => [node, ...flatten(node.children)]);

export function registerReadTools(strapi: Core.Strapi): void {
  registerMediaTool(strapi, {
    name: 'media_list_assets',
    title: 'Media: list assets',
    description: 'Lists media files. Put an asset’s id in a media field to use it.',
    kind: 'read',
    permissions: [READ],
    input: z.strictObject({
      folderId: id.nullish().describe('Only this folder, without subfolders. null is the root; omit for all.'),
      mime: z.string().min(1).optional().describe('"image" or "image/png"'),
      name: z.string().min(1).optional().describe('Part of the name'),
      missingAlternativeText: z.boolean().optional().describe('Only images that have none, in `locale` if given'),
      locale: z.string().optional(),
      used: z.boolean().optional().describe('false: only files that no document uses'),
      page: id.optional(),
      pageSize: id.max(100).default(25),
      sort: z.enum(SORTS).default('createdAt:DESC'),
    }),
    output: z.object({ results: z.array(item), pagination: z.looseObject({ total: z.number() }) }),
    async run(
      { folderId, mime, name, missingAlternativeText: isMissing, locale, used, page, pageSize, sort },
      { options },
    ) {
      const type = mime?.replace(/\/\*$/, '');
      const missing = await missingAlternativeText(strapi, locale);
      const filters = {
        ...(isMissing !== undefined && (isMissing ? missing : { $not: missing })),
        ...(used !== undefined && byUse(used)),
        ...(folderId !== undefined && { folder: inFolder(folderId) }),
        ...(type && { mime: type.includes('/') ? { $eqi: type } : { $startsWithi: `${type}/` } }),
        ...(name && { name: { $containsi: name.normalize() } }),
      };
      const query = { filters, page, pageSize, sort: [sort, `id:${sort.split(':')[1]}`], populate: WITH_FOLDER };
      const { results, pagination } = await serviceOf(strapi, 'upload').findPage(query, options);
      return { results: results.map(toAsset), pagination };
    },
  });

  registerMediaTool(strapi, {
    name: 'media_get_asset',
    title: 'Media: get asset',
    description: 'Gives one media file by its numeric id, and the documents that use it.',
    kind: 'read',
    permissions: [READ],
    input: z.strictObject({ id }),
    output: z.object({ data: assetSchema.loose() }),
    async run(args, { options }) {
      const file = await serviceOf(strapi, 'upload').findOne(args.id, WITH_FOLDER, options);
      if (!file) throw noSuchFile(args.id);
      const uses = await usedBy(strapi, { uid: FILE_UID, documentIds: [file.documentId] }, options.guard);
      return { data: toAsset(file), usedBy: uses };
    },
  });

  registerMediaTool(strapi, {
    name: 'media_list_folders',
    title: 'Media: list folders',
    description: 'Gives the tree of media folders, each as {id, name, children}.',
    kind: 'read',
    permissions: [READ],
    input: z.strictObject({ parent: id.optional().describe('Only what is below this folder') }),
    output: z.object({ data: z.array(item) }),
    async run({ parent }, { options }) {
      const tree = await serviceOf(strapi, 'folder').getStructure(options);
      const data = parent ? flatten(tree).find((node) => node.id === parent)?.children : tree;
      if (!data) throw new errors.NotFoundError(`There is no folder with the id ${parent}.`);
      if (bytesOf({ data }) < resultLimit(strapi)) return { data };
      const howToRead = 'The tree is too large. Call again with a folder’s id as parent.';
      return {
        data: data.map(({ children: _children, ...node }) => node),
        omitted: { fields: ['children'], howToRead },
      };
    },
  });
}
