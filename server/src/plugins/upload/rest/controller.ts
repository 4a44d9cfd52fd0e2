import {
  errors,
  FILE_UID,
  isRecord,
  toArray,
  type Content,
  type Core,
  type RowLimits,
  type UploadedFile,
} from 'mortise-cms/internal';
import { fieldToFill, type Attachment } from '../files/attach.ts';
import { idFilter, noSuchFile, type MediaFile } from '../files/media-file.ts';
import type { UploadService } from '../files/upload-service.ts';
import { fileInfoSchema, parseInput, type FileInfo } from '../processing/input.ts';
import { serviceOf } from '../services.ts';

const scopeOf = (action: string): string => `plugin::upload.content-api.${action}`;

export const routes = (): Record<string, Core.RouterConfig> => ({
  'content-api': {
    type: 'content-api',
    routes: [
      { method: 'POST', path: '/', handler: 'content-api.upload' },
      { method: 'GET', path: '/files', handler: 'content-api.find' },
      {
        method: 'GET',
        path: '/files/page',
        handler: 'content-api.findPage',
        config: { auth: { scope: [scopeOf('find')] } },
      },
      { method: 'GET', path: '/files/:id', handler: 'content-api.findOne' },
      { method: 'DELETE', path: '/files/:id', handler: 'content-api.destroy' },
    ],
  },
});

/** Folders are private, so the Content API cannot choose one. */
const publicInfoSchema = fileInfoSchema.omit({ folder: true });

function fromJson(value: unknown): unknown {
  try {
    return typeof value === 'string' ? JSON.parse(value.trim() || 'null') : value;
  } catch {
    throw new errors.ValidationError('fileInfo must be JSON, such as {"alternativeText": "A red door"}.');
  }
}

/** `fileInfo` may be one object, a list, or a form field for each file. */
const infosOf = (body: unknown): FileInfo[] =>
  toArray((isRecord(body) && body.fileInfo) || [])
    .flatMap(fromJson)
    .map((info) => parseInput('fileInfo', publicInfoSchema, info ?? {}));

/** A form whose file input was left empty sends a part with neither name nor content. */
const filesOf = (ctx: Core.Context): UploadedFile[] =>
  toArray(ctx.request.files?.files ?? []).filter(({ size, originalFilename }) => size > 0 || originalFilename);

export function contentApiController({ strapi }: { strapi: Core.Strapi }): Core.Controller {
  const service = (): UploadService => serviceOf(strapi, 'upload');
  const schema = strapi.getModel(FILE_UID);
  const show = (ctx: Core.Context, found: MediaFile | MediaFile[]): Promise<unknown> =>
    strapi.contentAPI.sanitize.output(found, schema, { auth: ctx.state.auth });

  async function queryOf(ctx: Core.Context): Promise<Content.FindParams & { pagination?: unknown }> {
    const { auth, route } = ctx.state;
    await strapi.contentAPI.validate.query(ctx.query, schema, { auth, route });
    return strapi.contentAPI.sanitize.query(ctx.query, schema, { auth, route });
  }

  async function demand(ctx: Core.Context, scope: string, purpose: string): Promise<void> {
    await strapi.auth.verify(ctx.state.auth, { scope: [scope] }).catch(() => {
      throw new errors.ForbiddenError(`${purpose} needs the grant ${scope}.`);
    });
  }

  /** A member's role may be limited to updating their own documents. */
  async function demandOwn(ctx: Core.Context, model: Content.Model, id: number | string): Promise<void> {
    const filters = (ctx.state.auth?.rowLimits as RowLimits | undefined)?.guard.grants('update', model)[0]?.filters;
    if (filters && (await strapi.db.query(model.uid).count({ where: { $and: [idFilter(id), filters] } })) === 0)
      throw new errors.NotFoundError(`refId: there is no such ${model.uid}.`);
  }

  async function add(ctx: Core.Context, files: UploadedFile[], infos: FileInfo[]): Promise<MediaFile[]> {
    if (files.length === 0)
      throw new errors.ValidationError('Files are empty. Send them as multipart, in the field "files".');
    const { ref, refId, field } = ctx.request.body as Attachment;
    if (typeof ref === 'string' && ref) await demand(ctx, `${ref}.update`, 'Linking an upload to a document');
    const filled = fieldToFill(strapi, { ref, refId, field });
    if (filled) await demandOwn(ctx, filled.parent, refId!);
    const { id: folder } = await serviceOf(strapi, 'api-upload-folder').getAPIUploadFolder();
    const fileInfo = files.map((_file, index) => ({ ...infos[index], folder }));
    return service().upload({ data: { ref, refId, field, fileInfo }, files });
  }

  async function change(
    ctx: Core.Context,
    [file, ...more]: UploadedFile[],
    fileInfo: FileInfo = {},
  ): Promise<MediaFile> {
    const { id } = ctx.query;
    if (typeof id !== 'string') throw new errors.ValidationError('id must be the id of one file.');
    if (more.length > 0) throw new errors.ValidationError('Cannot replace a file with multiple ones. Send one.');
    // Else an upload form would let any visitor or member overwrite, and read, every file.
    const { credentials, ability } = ctx.state.auth ?? {};
    if (!credentials || ability?.isMember) await demand(ctx, scopeOf('destroy'), 'Changing a file without a token');
    return file ? service().replace(id, { data: { fileInfo }, file }) : service().updateFileInfo(id, fileInfo);
  }

  return {
    async upload(ctx) {
      const [files, infos] = [filesOf(ctx), infosOf(ctx.request.body)];
      ctx.body = await show(ctx, ctx.query.id ? await change(ctx, files, infos[0]) : await add(ctx, files, infos));
      if (!ctx.query.id) ctx.status = 201;
    },
    async find(ctx) {
      const query = await queryOf(ctx);
      return show(
        ctx,
        query.pagination ? (await service().findAndCountPage(query)).results : await service().findMany(query),
      );
    },
    async findPage(ctx) {
      const { results, pagination } = await service().findAndCountPage(await queryOf(ctx));
      return { data: await show(ctx, results), meta: { pagination } };
    },
    async findOne(ctx) {
      const file = await service().findOne(ctx.params.id!, (await queryOf(ctx)).populate);
      if (!file) throw noSuchFile(ctx.params.id!);
      return show(ctx, file);
    },
    async destroy(ctx) {
      const file = await service().findOne(ctx.params.id!);
      if (!file) throw noSuchFile(ctx.params.id!);
      await service().remove(file);
      return show(ctx, file);
    },
  };
}
