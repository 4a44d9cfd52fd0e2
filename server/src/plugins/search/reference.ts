import type { Content, Core } from 'mortise-cms/internal';
import { displayName } from '../../shared/content-types.ts';
import { titleFieldOf } from './fields.ts';

const LONGEST_CITED_TITLE = 300;

/** ChatGPT's connectors need these to cite a document. */
export interface Reference {
  id: string;
  title: string;
  url: string;
}

export const idOf = (model: Content.Model, { documentId, locale }: Content.Document): string =>
  [model.uid, encodeURIComponent(documentId), ...(model.localized ? [locale as string] : [])].join('/');

export function parseId(id: string): { uid: string; documentId: string; locale: string | undefined } | undefined {
  const [, uid, documentId, locale] = /^([^/]+)\/([^/]+)(?:\/([^/]+))?$/.exec(id.trim()) ?? [];
  try {
    return uid && documentId ? { uid, documentId: decodeURIComponent(documentId), locale } : undefined;
  } catch {
    return undefined;
  }
}

export function titleOf(model: Content.Model, document: Content.Document): string {
  const title: unknown = document[titleFieldOf(model)?.name ?? ''];
  if (typeof title !== 'string' || title.trim() === '') return `${displayName(model)} ${document.documentId}`;
  return title.length > LONGEST_CITED_TITLE ? `${title.slice(0, LONGEST_CITED_TITLE).toWellFormed()}…` : title;
}

/** Gives the document's URL in the Content API. */
function urlOf({ config }: Core.Strapi, model: Content.Model, { documentId, locale }: Content.Document): string {
  const { singularName, pluralName } = model.schema.info ?? {};
  const path = model.kind === 'singleType' ? singularName : `${pluralName}/${encodeURIComponent(documentId)}`;
  const query = model.localized ? `?locale=${encodeURIComponent(locale as string)}` : '';
  return `${config.get<string>('server.absoluteUrl')}${config.get('api.rest.prefix', '/api')}/${path}${query}`;
}

export const referenceTo = (strapi: Core.Strapi, model: Content.Model, document: Content.Document): Reference => ({
  id: idOf(model, document),
  title: titleOf(model, document),
  url: urlOf(strapi, model, document),
});
