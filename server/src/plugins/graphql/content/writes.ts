// Resolves the mutations of content types, with the checks of the REST route that does the same.
import {
  canReadDrafts,
  checkLocale,
  errors,
  guardsOf,
  inverseLinkLimit,
  limitedDocuments,
  type Content,
  type Core,
} from 'mortise-cms/internal';
import type { Loose, Resolver } from '../services/extension.ts';
import { asRoute, type App } from './caller.ts';

export type WriteAction = 'create' | 'update' | 'delete';

const METHODS = { create: 'POST', update: 'PUT', delete: 'DELETE' };

/** Of a document that the caller may write but not read, only the ids and times are shown, and nothing can be loaded. */
async function shown(strapi: Core.Strapi, ctx: Core.Context, model: Content.Model, saved: Loose): Promise<unknown> {
  if (!saved) return null;
  const { auth } = ctx.state;
  const document = await strapi.contentAPI.sanitize.output(saved, model.schema, { auth });
  const isHiddenDraft = saved.publishedAt === null && !canReadDrafts(await guardsOf(strapi, auth), model);
  return isHiddenDraft ? { ...document, id: undefined } : document;
}

async function save(strapi: Core.Strapi, ctx: Core.Context, model: Content.Model, args: Loose): Promise<unknown> {
  const { uid } = model;
  await checkLocale(strapi, uid, args.locale);
  const params = {
    data: await strapi.contentAPI.sanitize.input(args.data, model.schema, { auth: ctx.state.auth }),
    status: args.status ?? 'published',
    ...(args.locale != null && { locale: args.locale }),
    ...(await inverseLinkLimit(strapi, uid, ctx)),
  };
  const documents = limitedDocuments(strapi, uid);
  const write = (documentId: string | undefined): Promise<unknown> =>
    documentId === undefined ? documents.create(params) : documents.update({ ...params, documentId });
  const saved = await (model.kind === 'singleType' ? strapi.content.writeSingle(uid, write) : write(args.documentId));
  return shown(strapi, ctx, model, saved);
}

async function remove(strapi: Core.Strapi, { uid }: Content.Model, args: Loose): Promise<unknown> {
  const documentId =
    args.documentId ?? (await strapi.content.query(uid).findOne({ select: ['documentId'] }))?.documentId;
  if (documentId === undefined) throw new errors.NotFoundError('Document not found');
  await limitedDocuments(strapi, uid).delete({ documentId, ...(args.locale != null && { locale: args.locale }) });
  return { documentId };
}

export const writeResolver =
  ({ strapi }: App, model: Content.Model, action: WriteAction): Resolver =>
  (_parent, args, context) => {
    const { documentId, data } = args;
    const call = { method: METHODS[action], scope: `${model.uid}.${action}`, params: { documentId }, body: { data } };
    return asRoute(context, call, (ctx) =>
      action === 'delete' ? remove(strapi, model, args) : save(strapi, ctx, model, args),
    );
  };
