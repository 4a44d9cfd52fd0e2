import { errors, type Content, type z } from 'mortise-cms/internal';
import { displayName, managedTypes } from '../../../shared/content-types.ts';
import type { LocalesService } from '../../i18n/index.ts';
import {
  route,
  type Method,
  type NoInput,
  type PanelRequest,
  type PanelRoute,
  type RouteDefinition,
} from '../route.ts';
import type { ContentType } from '../shapes/content.ts';

export interface TypeRequest<Input = unknown> extends PanelRequest<Input> {
  model: Content.Model;
  view: Content.View;
  service: Content.DocumentService;
}

const readableModels = ({ strapi, guard }: PanelRequest): Content.Model[] =>
  managedTypes(strapi)
    .filter(({ uid }) => strapi.content.access(uid, 'read', guard).allowed)
    .map(({ uid }) => strapi.content.model(uid));

const unreadableType = (uid: string | undefined): Error =>
  new errors.NotFoundError(`There is no content type "${uid}" that you may read.`);

/** This also admits the types that have no screen of their own, such as files. */
export function assertReadableType(
  { strapi: { content }, guard }: PanelRequest,
  uid: string,
  alsoUids: string[] = [],
): void {
  const isType = alsoUids.includes(uid) || content.contentTypes().some((model) => model.uid === uid);
  if (!isType || !content.access(uid, 'read', guard).allowed) throw unreadableType(uid);
}

function withContentType<Input>(request: PanelRequest<Input>): TypeRequest<Input> {
  const { strapi, guard, params, documents } = request;
  const model = readableModels(request).find(({ uid }) => uid === params.uid);
  if (!model) throw unreadableType(params.uid);
  return { ...request, model, view: strapi.content.view(model.uid, guard), service: documents(model.uid) };
}

/** Defines a route under `/content/:uid`. It admits admins who may read that type, and the guard checks the rest. */
export const typeRoute = <Verb extends Method, Path extends string, Reply, Schema extends z.ZodType = NoInput>(
  definition: RouteDefinition<Verb, Path, Schema, TypeRequest<z.output<Schema>>, Reply>,
): PanelRoute<Verb, Path, z.input<Schema>, Reply> =>
  route({ ...definition, permission: null, handle: (request) => definition.handle(withContentType(request)) });

export async function listTypes(request: PanelRequest): Promise<ContentType[]> {
  const { strapi, guard } = request;
  const { default: first } = await strapi.content.locales();
  const locales = (await strapi.plugin('i18n').service<LocalesService>('locales').find())
    .map(({ code, name }) => ({ code: code as string, name: (name ?? code) as string }))
    .sort((a, b) => Number(b.code === first) - Number(a.code === first));
  const types = readableModels(request).map((model): ContentType => {
    const readable = strapi.content.access(model.uid, 'read', guard).locales;
    return {
      uid: model.uid,
      name: displayName(model),
      description: model.schema.info?.description,
      isSingle: model.kind === 'singleType',
      hasDrafts: model.draftAndPublish,
      locales: model.localized ? locales.filter(({ code }) => readable?.includes(code) ?? true) : [],
      canCreate: strapi.content.access(model.uid, 'create', guard).allowed,
    };
  });
  return types.sort((a, b) => a.name.localeCompare(b.name));
}

/** Finds the document of a single type, without a permission check. */
export const singleId = async ({ strapi, model }: TypeRequest): Promise<string | undefined> =>
  (await strapi.db.query(model.uid).findOne({ select: 'documentId' }))?.documentId;
