import { setImmediate } from 'node:timers/promises';
import { errors, LIMITS, type Content, type Core } from 'mortise-cms';
import { PAGE } from '../content-types.ts';
import { formatPath, type Place } from './paths.ts';

/** A path is found with one filter, which follows a relation for each level. */
export const MAX_DEPTH: number = LIMITS.relationDepth;

const PATHS_PER_READ = 500;

export interface Node {
  documentId: string;
  slugs: string[];
}

export const TOP_LEVEL: Content.Filters = { documentId: { $null: true } };

const populateParents = (levels: number): Content.SelectParams => ({
  fields: 'slug',
  ...(levels > 1 && { populate: { parent: populateParents(levels - 1) } }),
});

const withAncestors = (page: Content.Document | null | undefined): Content.Document[] =>
  page ? [...withAncestors(page.parent), page] : [];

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

  /** Finds the pages at these slugs. There is at most one, except during a write that is about to be refused. */
  async at(slugs: readonly string[]): Promise<string[]> {
    if (slugs.length > MAX_DEPTH) return [];
    // The index of slugs starts with the locale. Without it, SQLite would read every page to find an ancestor.
    const { locale } = this.#version;
    const filters = slugs.reduce((parent, slug) => ({ locale, slug, parent }), TOP_LEVEL);
    return (await this.#find({ filters, fields: 'id' })).map(({ documentId }) => documentId);
  }

  /** Lists a page's ancestors from the top down, and then the page. The list is empty if it is not in this tree. */
  async lineage(documentId: string): Promise<Content.Document[]> {
    const [page] = await this.#find({ filters: { documentId }, ...populateParents(MAX_DEPTH) });
    return withAncestors(page);
  }

  async pathOf(documentId: string): Promise<string | null> {
    return (await this.pathsOf([documentId])).get(documentId) ?? null;
  }

  /** Maps each documentId that is in this tree to its path. */
  async pathsOf(documentIds: readonly string[]): Promise<Map<string, string>> {
    const { locale } = this.#version;
    const locales = await this.#strapi.content.locales();
    const paths = new Map<string, string>();
    for (let start = 0; start < documentIds.length; start += PATHS_PER_READ) {
      if (start > 0) await setImmediate();
      const filters = { documentId: { $in: documentIds.slice(start, start + PATHS_PER_READ) } };
      for (const page of await this.#find({ filters, ...populateParents(MAX_DEPTH) })) {
        const slugs = withAncestors(page).map(({ slug }): string => slug);
        paths.set(page.documentId, formatPath({ locale, slugs }, locales));
      }
    }
    return paths;
  }

  /** Lists a page's descendants. The slugs start below that page. */
  async below(documentId: string): Promise<Node[]> {
    const levels: Node[][] = [];
    let parents = new Map<string, string[]>([[documentId, []]]);
    while (parents.size > 0 && levels.length < MAX_DEPTH) {
      const parent = { documentId: { $in: [...parents.keys()] } };
      const level = (await this.#find({ filters: { parent }, ...populateParents(2) })).map((page): Node => ({
        documentId: page.documentId,
        slugs: [...parents.get(page.parent.documentId)!, page.slug],
      }));
      levels.push(level);
      parents = new Map(level.map((node) => [node.documentId, node.slugs]));
    }
    return levels.flat();
  }

  /** Lists the first descendants of a page, or of the top level, in the order of their slugs. Each follows its parent. */
  async firstBelow(documentId: string | undefined, count: number): Promise<string[]> {
    const filters = { parent: documentId ? { documentId } : TOP_LEVEL };
    const children = await this.#find({ filters, fields: 'slug', sort: 'slug', limit: count });
    const ids = children.map((child) => child.documentId);
    const parents = await this.#strapi.documents(PAGE).aggregate({
      ...this.#version,
      filters: { parent: { documentId: { $in: ids } } },
      groupBy: 'parent.documentId',
      metrics: { children: { count: true } },
    });
    const withChildren = new Set(parents.map((group) => group['parent.documentId']));
    let found: string[] = [];
    for (const id of ids) {
      if (found.length >= count) break;
      found.push(id);
      if (withChildren.has(id)) found = found.concat(await this.firstBelow(id, count - found.length));
    }
    return found;
  }

  /** Counts a page's descendants, or without a page the whole tree. */
  async countBelow(documentId?: string): Promise<number> {
    const count = (filters?: Content.Filters): Promise<number> =>
      this.#strapi.documents(PAGE).count({ ...this.#version, filters });
    if (!documentId) return count();
    let total = 0;
    for (let depth = 1, filters: Content.Filters = { documentId }; depth < MAX_DEPTH; depth++) {
      const onLevel = await count((filters = { parent: filters }));
      if (onLevel === 0) break;
      total += onLevel;
    }
    return total;
  }

  /** Counts the stored links, because a filter no longer sees links to a page that has just been removed. */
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

/** Gives the slug and the parent that put a draft at this place. */
export async function fieldsFor(strapi: Core.Strapi, place: Place): Promise<{ slug: string; parent: string | null }> {
  const above = { ...place, slugs: place.slugs.slice(0, -1) };
  const parent = above.slugs.length > 0 ? await pageAt(strapi, above, 'draft') : null;
  if (parent !== undefined) return { slug: place.slugs.at(-1)!, parent };
  const path = formatPath(above, await strapi.content.locales());
  throw new errors.ValidationError(`There is no page at ${path} to put this one under. Create or translate it first.`);
}
