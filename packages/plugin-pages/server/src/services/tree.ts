import { errors, LIMITS, type Content, type Core } from 'mortise-cms';
import { PAGE } from '../content-types.ts';
import { formatPath, type Place } from './paths.ts';

/** A path is found with one filter, which follows a relation for each level. */
export const DEEPEST: number = LIMITS.relationDepth;

export interface Node {
  documentId: string;
  slugs: string[];
}

const TOP_LEVEL: Content.Filters = { documentId: { $null: true } };

const ancestry = (levels: number): Content.SelectParams => ({
  fields: 'slug',
  ...(levels > 1 && { populate: { parent: ancestry(levels - 1) } }),
});

const lineOf = (page: Content.Document | null | undefined): Content.Document[] =>
  page ? [...lineOf(page.parent), page] : [];

/**
 * The pages of one language, as drafted or as published. A page stores only its slug and its parent, so no path can
 * go stale, and a draft cannot move a live page. It sees every page: read what you show with the caller's `documents`.
 */
export class Tree {
  readonly #strapi: Core.Strapi;
  readonly #version: { locale: string; status: Content.Status };

  constructor(strapi: Core.Strapi, locale: string, status: Content.Status) {
    this.#strapi = strapi;
    this.#version = { locale, status };
  }

  /** The documentIds at these slugs: at most one, except during a write that is about to be refused. */
  async at(slugs: readonly string[]): Promise<string[]> {
    if (slugs.length > DEEPEST) return [];
    const filters = slugs.reduce((parent, slug) => ({ slug, parent }), TOP_LEVEL);
    return (await this.#find({ filters, fields: 'id' })).map(({ documentId }) => documentId);
  }

  /** The page's ancestors from the top down, and then itself. Empty if it is not in this tree. */
  async line(documentId: string): Promise<Content.Document[]> {
    const [page] = await this.#find({ filters: { documentId }, ...ancestry(DEEPEST) });
    return lineOf(page);
  }

  async pathOf(documentId: string): Promise<string | null> {
    return (await this.pathsOf([documentId])).get(documentId) ?? null;
  }

  /** By documentId, for those that are in this tree. */
  async pathsOf(documentIds: readonly string[]): Promise<Map<string, string>> {
    const { locale } = this.#version;
    const locales = await this.#strapi.content.locales();
    const pages = await this.#find({ filters: { documentId: { $in: documentIds } }, ...ancestry(DEEPEST) });
    const slugsOf = (page: Content.Document): string[] => lineOf(page).map(({ slug }): string => slug);
    return new Map(pages.map((page) => [page.documentId, formatPath({ locale, slugs: slugsOf(page) }, locales)]));
  }

  /** The page at these slugs and everything under it, with their whole slugs. */
  async branch(slugs: string[]): Promise<Node[]> {
    const [documentId] = await this.at(slugs);
    if (!documentId) return [];
    const below = await this.below(documentId);
    return [{ documentId, slugs }, ...below.map((node) => ({ ...node, slugs: [...slugs, ...node.slugs] }))];
  }

  /** Everything under a page, or with none the whole tree. The slugs start below that page. */
  async below(documentId?: string): Promise<Node[]> {
    const levels: Node[][] = [];
    let parents = new Map<string | undefined, string[]>([[documentId, []]]);
    while (parents.size > 0 && levels.length < DEEPEST) {
      const parent = parents.has(undefined) ? TOP_LEVEL : { documentId: { $in: [...parents.keys()] } };
      const level = (await this.#find({ filters: { parent }, ...ancestry(2) })).map((page): Node => ({
        documentId: page.documentId,
        slugs: [...parents.get(page.parent?.documentId)!, page.slug],
      }));
      levels.push(level);
      parents = new Map(level.map((node) => [node.documentId, node.slugs]));
    }
    return levels.flat();
  }

  /** Asks the links themselves, since a filter no longer sees those to a page that has just been removed. */
  async countChildren(documentId: string): Promise<number> {
    const { content } = this.#strapi;
    const field = content.model(PAGE).fields.get('parent') as Content.RelationField;
    return content.storage.countLinksTo(field, { documentId, locale: this.#version.locale }, this.#version.status);
  }

  #find(params: Content.FindParams): Promise<Content.Document[]> {
    return this.#strapi.documents(PAGE).findMany({ ...this.#version, ...params });
  }
}

export const pageAt = async (strapi: Core.Strapi, place: Place, status: Content.Status): Promise<string | undefined> =>
  (await new Tree(strapi, place.locale, status).at(place.slugs))[0];

/** The fields that put a draft at this place. */
export async function fieldsFor(strapi: Core.Strapi, place: Place): Promise<{ slug: string; parent: string | null }> {
  const above = { ...place, slugs: place.slugs.slice(0, -1) };
  const parent = above.slugs.length > 0 ? await pageAt(strapi, above, 'draft') : null;
  if (parent !== undefined) return { slug: place.slugs.at(-1)!, parent };
  const path = formatPath(above, await strapi.content.locales());
  throw new errors.ValidationError(`There is no page at ${path} to put this one under. Create or translate it first.`);
}
