import { contentTypes, errors, FILE_UID, type Core } from 'mortise-cms/internal';

type ContentType = Core.Strapi['contentTypes'][string];
type Component = Core.Strapi['components'][string];
type Schema = ContentType | Component;
type Attribute = Schema['attributes'][string];

const isVisible = ({ pluginOptions }: Schema): boolean =>
  (pluginOptions?.['content-type-builder'] as { visible?: boolean } | undefined)?.visible !== false;

/** Strapi spells out the defaults of relations and media, and leaves other attributes as they were written. */
function describeAttribute(attribute: Attribute): object {
  const { type, required, configurable, pluginOptions, allowedTypes, multiple, inversedBy, mappedBy } = attribute;
  const flags = {
    required: Boolean(required),
    private: Boolean(attribute.private),
    configurable: configurable === false ? false : undefined,
  };
  if (type === 'media') return { type, multiple: Boolean(multiple), ...flags, allowedTypes, pluginOptions };
  return type === 'relation' ? { ...attribute, targetAttribute: inversedBy ?? mappedBy ?? null, ...flags } : attribute;
}

function describeSchema(schema: Schema): object {
  const { info, collectionName, pluginOptions, attributes } = schema;
  const names = contentTypes.getVisibleAttributes(schema);
  return {
    displayName: info.displayName,
    description: info.description ?? '',
    collectionName,
    pluginOptions,
    attributes: Object.fromEntries(names.map((name) => [name, describeAttribute(attributes[name]!)])),
  };
}

const describeContentType = (schema: ContentType): object => ({
  uid: schema.uid,
  plugin: schema.plugin,
  apiID: schema.modelName,
  schema: {
    ...contentTypes.getOptions(schema),
    ...describeSchema(schema),
    singularName: schema.info.singularName,
    pluralName: schema.info.pluralName,
    kind: schema.kind,
    visible: isVisible(schema),
    restrictRelationsTo: schema.uid === FILE_UID || !isVisible(schema) ? [] : null,
  },
});

const describeComponent = (schema: Component): object => ({
  uid: schema.uid,
  category: schema.category,
  apiId: schema.modelName,
  schema: { ...describeSchema(schema), icon: (schema.info as { icon?: string }).icon },
});

/** These routes answer a missing schema with a bare code, not in the Content API's error shape. */
function notFound(ctx: Core.Context, error: string): object {
  ctx.status = 404;
  return { error };
}

export function listContentTypes(strapi: Core.Strapi, kind: unknown): object {
  if (kind && kind !== 'collectionType' && kind !== 'singleType')
    throw new errors.ValidationError('kind must be collectionType or singleType.');
  const schemas = Object.values(strapi.contentTypes).filter((schema) => !kind || schema.kind === kind);
  return { data: schemas.map(describeContentType) };
}

export function showContentType(strapi: Core.Strapi, ctx: Core.Context): object {
  const schema = Object.values(strapi.contentTypes).find(({ uid }) => uid === ctx.params.uid);
  return schema && isVisible(schema) ? { data: describeContentType(schema) } : notFound(ctx, 'contentType.notFound');
}

export const listComponents = (strapi: Core.Strapi): object => ({
  data: Object.values(strapi.components).map(describeComponent),
});

export function showComponent(strapi: Core.Strapi, ctx: Core.Context): object {
  const schema = Object.values(strapi.components).find(({ uid }) => uid === ctx.params.uid);
  return schema ? { data: describeComponent(schema) } : notFound(ctx, 'component.notFound');
}
