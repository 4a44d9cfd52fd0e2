import { hash } from 'node:crypto';
import { isRecord, type Content, type ContentTypeSchema, type Core } from 'mortise-cms/internal';

/** A tool name has at most 64 characters, which leaves this many beside "discard_" and "_draft". */
const LONGEST_SLUG = 50;

/** Lists the types that editors work on. A type opts out with `pluginOptions["content-manager"].visible`. */
export const managedTypes = (strapi: Core.Strapi): ContentTypeSchema[] =>
  Object.values(strapi.contentTypes).filter(({ pluginOptions }) => {
    const options = pluginOptions?.['content-manager'];
    return !isRecord(options) || options.visible !== false;
  });

/** Names a type in tool names: "article", "blog_post" for api::blog.post, "plugin-shop_item" for a plugin's. */
export function slugOf(uid: string): string {
  const [namespace, owner, name] = uid.toLowerCase().split(/::|\./);
  if (name === undefined) return `${namespace}-${owner}`;
  const slug = namespace !== 'api' ? `${namespace}-${owner}_${name}` : owner === name ? name! : `${owner}_${name}`;
  return slug.length <= LONGEST_SLUG ? slug : `${slug.slice(0, LONGEST_SLUG - 7)}-${hash('sha256', uid).slice(0, 6)}`;
}

/** A relation's inverse side has no bound, so a read that does not name it loads no more links than this. */
export const MOST_INVERSE_LINKS = 100;

export const displayName = ({ schema, uid }: Content.Model): string => schema.info?.displayName ?? uid;

export const isList = (field: Content.Field): boolean =>
  field.kind === 'localizations' || ('many' in field && field.many);

/** Finds a type by its uid or its name in tools, or else by a singular or plural name that no other has. */
export function typeNamed(name: string, types: readonly ContentTypeSchema[]): string | undefined {
  const wanted = name.trim().toLowerCase();
  const loose = types.filter(({ info }) => [info?.singularName, info?.pluralName].includes(wanted));
  return (types.find(({ uid }) => [uid, slugOf(uid)].includes(wanted)) ?? (loose.length === 1 ? loose[0] : undefined))
    ?.uid;
}
