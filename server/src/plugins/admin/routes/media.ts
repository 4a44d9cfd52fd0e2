import { errors, toArray, z, type Content, type Core, type UploadedFile } from 'mortise-cms/internal';
import { CREATE, READ, UPDATE } from '../../upload/access.ts';
import { areaSchema } from '../../upload/files/crop.ts';
import { byUse, missingAlternativeText } from '../../upload/files/filters.ts';
import { fileToChange, lockedFile, noSuchFile, type MediaFile } from '../../upload/files/media-file.ts';
import { inFolder, lockTree } from '../../upload/folders/tree.ts';
import { focalPoint } from '../../upload/processing/input.ts';
import { serviceOf } from '../../upload/services.ts';
import { route } from '../route.ts';

const PAGE_SIZE = 40;
const WITH_FOLDER = Object.freeze({ folder: { fields: ['id'] } });

const id = z.coerce.number().int().min(1);
const ids = z.array(z.int()).max(1000);
/** Null means the root folder. */
const folder = z.int().nullable();

const listSchema = z.object({
  folder: id.optional(),
  q: z.string().trim().normalize().optional(),
  /** It lists kinds as a media field's `allowedTypes` does, with commas between them. */
  kinds: z.string().optional(),
  use: z.enum(['used', 'unused']).optional(),
  /** Only images without alternative text in this locale, or in the "default" one, are listed. */
  missingText: z.string().optional(),
  sort: z.string().default('createdAt:desc'),
  page: id.default(1),
});

const MIMES = new Map([
  ['images', { mime: { $startsWith: 'image/' } }],
  ['videos', { mime: { $startsWith: 'video/' } }],
  ['audios', { mime: { $startsWith: 'audio/' } }],
]);

/** A search looks in every folder, and so do the filters by use and by alternative text. */
async function filtersOf(strapi: Core.Strapi, input: z.output<typeof listSchema>): Promise<Content.Filters[]> {
  const { folder, q, kinds, use, missingText } = input;
  const texts = ['name', 'alternativeText', 'caption'].map((name) => ({ [name]: { $containsi: q } }));
  const ofKinds = kinds?.split(',').map((kind) => MIMES.get(kind) ?? { $not: { $or: [...MIMES.values()] } });
  const everywhere = [
    ...(q ? [{ $or: texts }] : []),
    ...(use ? [byUse(use === 'used')] : []),
    ...(missingText ? [await missingAlternativeText(strapi, missingText === 'default' ? undefined : missingText)] : []),
  ];
  return [
    ...(everywhere.length > 0 ? everywhere : [{ folder: inFolder(folder) }]),
    ...(ofKinds ? [{ $or: ofKinds }] : []),
  ];
}

const detailsSchema = z
  .object({
    name: z.string().min(1),
    alternativeText: z.string(),
    alternativeTexts: z.record(z.string(), z.string()),
    caption: z.string(),
    focalPoint,
    folder,
  })
  .partial();

const saveSchema = detailsSchema.extend({
  /** This is the file's `updatedAt` as the form last read it. */
  updatedAt: z.string().optional(),
});

async function findFile(strapi: Core.Strapi, fileId: string, guard: Content.Guard): Promise<MediaFile> {
  const file = await serviceOf(strapi, 'upload').findOne(fileId, WITH_FOLDER, { guard });
  if (!file) throw noSuchFile(fileId);
  return file;
}

function refuseIfStale(file: MediaFile, updatedAt: string | undefined): void {
  if (updatedAt !== undefined && updatedAt !== file.updatedAt)
    throw new errors.ConflictError('Someone else has just changed this file. Look at it again, and then save.');
}

export function fileOf(ctx: Core.Context): UploadedFile {
  const [file, ...more] = toArray(ctx.request.files?.file ?? []);
  if (!file || more.length > 0) throw new errors.ValidationError('Send one file, in the field "file".');
  return file;
}

const fileRoutes = [
  route({
    method: 'GET',
    path: '/media',
    permission: READ,
    input: listSchema,
    handle: async ({ strapi, guard, input }) =>
      serviceOf(strapi, 'upload').findPage(
        {
          filters: await filtersOf(strapi, input),
          populate: WITH_FOLDER,
          sort: input.sort,
          page: input.page,
          pageSize: PAGE_SIZE,
        },
        { guard },
      ),
  }),
  route({
    method: 'POST',
    path: '/media',
    permission: CREATE,
    audit: 'media.upload',
    input: z.object({ folder: id.optional() }),
    handle: ({ strapi, ctx, guard, input }) =>
      serviceOf(strapi, 'upload').upload({ files: fileOf(ctx), data: { fileInfo: input } }, { guard }),
  }),
  route({
    method: 'PUT',
    path: '/media/:id(\\d+)',
    permission: UPDATE,
    audit: 'media.update',
    input: saveSchema,
    handle: ({ strapi, params, guard, input }) =>
      strapi.db.transaction(async () => {
        // A move locks the folders before its file, so this must too.
        if (input.folder) lockTree(strapi);
        refuseIfStale(await lockedFile(strapi, await fileToChange(strapi, params.id!, { guard })), input.updatedAt);
        return serviceOf(strapi, 'upload').updateFileInfo(params.id!, input, { guard });
      }),
  }),
  route({
    method: 'GET',
    path: '/media/:id(\\d+)',
    permission: READ,
    handle: ({ strapi, params, guard }) => findFile(strapi, params.id!, guard),
  }),
  route({
    method: 'POST',
    path: '/media/:id(\\d+)/crop',
    permission: UPDATE,
    audit: 'media.crop',
    input: areaSchema.extend({ updatedAt: z.string() }),
    async handle({ strapi, params, guard, input }) {
      refuseIfStale(await fileToChange(strapi, params.id!, { guard }), input.updatedAt);
      return serviceOf(strapi, 'upload').crop(params.id!, input, { guard });
    },
  }),
  route({
    method: 'POST',
    path: '/media/:id(\\d+)/replace',
    permission: UPDATE,
    audit: 'media.replace',
    handle: ({ strapi, ctx, params, guard }) =>
      serviceOf(strapi, 'upload').replace(params.id!, { file: fileOf(ctx) }, { guard }),
  }),
  route({
    method: 'POST',
    path: '/media/move',
    permission: UPDATE,
    audit: 'media.move',
    input: z.object({ ids, folder }),
    handle: ({ strapi, guard, input }) =>
      strapi.db.transaction(async () => {
        for (const one of input.ids)
          await serviceOf(strapi, 'upload').updateFileInfo(one, { folder: input.folder }, { guard });
      }),
  }),
  route({
    method: 'POST',
    path: '/media/delete',
    permission: UPDATE,
    audit: 'media.delete',
    input: z.object({ ids }),
    handle: ({ strapi, guard, input }) => serviceOf(strapi, 'file').deleteByIds(input.ids, { guard }),
  }),
];

const folderSchema = z.object({ name: z.string(), parent: folder });

const folderRoutes = [
  route({
    method: 'GET',
    path: '/media/folders',
    permission: READ,
    handle: ({ strapi, guard }) => serviceOf(strapi, 'folder').getStructure({ guard }),
  }),
  route({
    method: 'POST',
    path: '/media/folders',
    permission: CREATE,
    audit: 'media.folder.create',
    input: folderSchema,
    handle: ({ strapi, guard, input }) => serviceOf(strapi, 'folder').create(input, { guard }),
  }),
  route({
    method: 'PUT',
    path: '/media/folders/:id(\\d+)',
    permission: UPDATE,
    audit: 'media.folder.update',
    input: folderSchema.partial(),
    handle: ({ strapi, params, guard, input }) =>
      serviceOf(strapi, 'folder').update(Number(params.id), input, { guard }),
  }),
  route({
    method: 'DELETE',
    path: '/media/folders/:id(\\d+)',
    permission: UPDATE,
    audit: 'media.folder.delete',
    handle: ({ strapi, params, guard }) => serviceOf(strapi, 'folder').deleteByIds([Number(params.id)], { guard }),
  }),
];

const trashRoutes = [
  route({
    method: 'GET',
    path: '/media/trash',
    permission: READ,
    input: z.object({ name: z.string().optional(), cursor: id.optional() }),
    handle: ({ strapi, guard, input }) => serviceOf(strapi, 'trash').list(input, { guard }),
  }),
  route({
    method: 'POST',
    path: '/media/restore',
    permission: UPDATE,
    audit: 'media.restore',
    input: z.object({ fileIds: ids, folderIds: ids }).partial(),
    handle: ({ strapi, guard, input }) => serviceOf(strapi, 'trash').restore(input, { guard }),
  }),
];

export const mediaRoutes = [...fileRoutes, ...folderRoutes, ...trashRoutes];
