import { currentActor, errors, linkedDocuments, type Content, type Core } from 'mortise-cms';
import { foldSlug, formatPath, HOME, isSlug, localeOfSlug, type Place } from './paths.ts';
import { lockPaths, redirectIfFree, redirectMoves, releasePaths } from './redirects.ts';
import { rejectField } from './errors.ts';
import { MAX_DEPTH, Tree, type Node } from './tree.ts';
import type { Touched } from './change-listener.ts';

interface Position {
  slug: string;
  parent: string | undefined;
}

/** This maps each live page of a locale that a merge has moved so far to where it was. */
type FormerPositions = Map<string, Position | undefined>;

function positionOf(model: Content.Model, row: Content.StoredRow | undefined): Position | undefined {
  const field = model.fields.get('parent') as Content.RelationField;
  return row && { slug: (row.slug as string | null) ?? '', parent: linkedDocuments(row, field)[0]?.documentId };
}

export const tagsOf = (pages: readonly { documentId: string }[]): string[] => [
  'pages',
  ...pages.map(({ documentId }) => `page:${documentId}`),
];

/** Checks and applies one change of a page in the tree of its locale and status. */
class PageChange {
  readonly #strapi: Core.Strapi;
  readonly #locales: Content.Locales;
  readonly #row: Content.StoredRow;
  readonly #tree: Tree;

  constructor(strapi: Core.Strapi, locales: Content.Locales, row: Content.StoredRow) {
    this.#strapi = strapi;
    this.#locales = locales;
    this.#row = row;
    this.#tree = new Tree(strapi, row.locale, row._draft ? 'draft' : 'published');
  }

  /** Checks a new position, or that nothing is left without its parent. Gives what changed for visitors. */
  async relocate(
    from: Position | undefined,
    to: Position | undefined,
    former?: FormerPositions,
  ): Promise<Touched | undefined> {
    const { documentId, _draft: isDraft } = this.#row;
    lockPaths(this.#strapi);
    const place = to && (await this.#checkedPlace(to));
    const below = place ? await this.#tree.below(documentId) : [];
    if (place) this.#checkDepth(place, below);
    else await this.#checkNoChildren();
    if (isDraft) return undefined;

    const paths = (root: Place): string[] =>
      [[], ...below.map(({ slugs }) => slugs)].map((rest) => this.#path({ ...root, slugs: [...root.slugs, ...rest] }));
    const current = place ? paths(place) : [];
    await releasePaths(this.#strapi, current);
    let old: string[] = [];
    if (former) old = await this.#redirectMerged([this.#row, ...below], current, former.set(documentId, from));
    else if (from) {
      old = paths(this.#place(await this.#ancestors(from), from));
      if (place) await redirectMoves(this.#strapi, old, current);
    }
    return { tags: tagsOf([this.#row, ...below]), paths: [...old, ...current] };
  }

  /** A merge writes all its pages before any comes here, so the tree no longer shows where they were. Gives those paths. */
  async #redirectMerged(
    pages: readonly { documentId: string }[],
    current: readonly string[],
    former: FormerPositions,
  ): Promise<string[]> {
    const old: string[] = [];
    for (const [index, { documentId }] of pages.entries()) {
      const slugs = await this.#formerSlugs(documentId, former);
      if (!slugs) continue;
      old.push(this.#path({ locale: this.#row.locale, slugs }));
      if (current[index]) await redirectIfFree(this.#strapi, { from: old.at(-1)!, to: current[index] });
    }
    return old;
  }

  async #formerSlugs(documentId: string, former: FormerPositions): Promise<string[] | undefined> {
    const slugs: string[] = [];
    for (let id: string | undefined = documentId; id !== undefined;) {
      const [page, parent]: (Content.Document | undefined)[] = former.has(id)
        ? []
        : (await this.#tree.lineage(id)).reverse();
      const position: Position | undefined = page ? { slug: page.slug, parent: parent?.documentId } : former.get(id);
      if (!position || slugs.unshift(position.slug) > MAX_DEPTH) return undefined;
      id = position.parent;
    }
    return slugs;
  }

  async touchedWithoutMove(): Promise<Touched> {
    const path = await this.#tree.pathOf(this.#row.documentId);
    return { tags: tagsOf([this.#row]), paths: path === null ? [] : [path] };
  }

  async #checkedPlace(position: Position): Promise<Place> {
    const { documentId, locale, _draft: isDraft } = this.#row;
    const { slug, parent } = position;
    if (!isSlug(slug)) {
      const example = isSlug(foldSlug(slug)) ? foldSlug(slug) : 'our-story';
      rejectField('slug', `slug must be lower-case letters and digits joined by hyphens, such as "${example}".`);
    }
    if (!parent && localeOfSlug(slug, this.#locales))
      rejectField('slug', `slug "${slug}" is a language's prefix, so a top-level page cannot have it.`);

    const ancestors = await this.#ancestors(position);
    const advice = isDraft ? 'Restore it first.' : 'Publish it first.';
    if (parent && ancestors.length === 0)
      rejectField(
        'parent',
        `The parent page ${parent} is ${isDraft ? 'deleted' : 'not published'} in "${locale}". ${advice}`,
      );
    if (ancestors.some((page) => page.documentId === documentId))
      rejectField(
        'parent',
        `A page cannot go under itself.${isDraft ? '' : ' Publish the move of its new parent first.'}`,
      );

    const place = this.#place(ancestors, position);
    if ((await this.#tree.at(place.slugs)).length > 1)
      rejectField(
        'slug',
        isDraft
          ? `Another page is at ${this.#path(place)}. Choose another slug, or move that page first.`
          : `Another page is still live at ${this.#path(place)}. Publish its move, or unpublish it, first.`,
      );
    return place;
  }

  #checkDepth({ slugs }: Place, below: readonly Node[]): void {
    const depth = slugs.length + (below.at(-1)?.slugs.length ?? 0);
    if (depth > MAX_DEPTH)
      rejectField('parent', `Pages nest at most ${MAX_DEPTH} levels deep. Choose a parent nearer the top.`);
    if (slugs[0] === HOME && depth > 1)
      rejectField('parent', 'The home page cannot have pages under it. A top-level page has no parent.');
  }

  async #checkNoChildren(): Promise<void> {
    const count = await this.#tree.countChildren(this.#row.documentId);
    if (count === 0) return;
    const [kind, advice] = this.#row._draft
      ? ['', 'Move or delete them']
      : [' live', 'Unpublish them, or publish them under another parent,'];
    throw new errors.ConflictError(`This page has ${count}${kind} page(s) directly under it. ${advice} first.`);
  }

  async #ancestors({ parent }: Position): Promise<Content.Document[]> {
    return parent ? this.#tree.lineage(parent) : [];
  }

  #place(ancestors: readonly Content.Document[], { slug }: Position): Place {
    return { locale: this.#row.locale, slugs: [...ancestors.map((page): string => page.slug), slug] };
  }

  #path(place: Place): string {
    return formatPath(place, this.#locales);
  }
}

/** Refuses cycles and duplicate paths, and leaves redirects behind live pages that move. */
async function afterPageChange(
  strapi: Core.Strapi,
  change: Content.Change,
  former: FormerPositions | undefined,
): Promise<Touched | undefined> {
  const { model, before, after } = change;
  const row = (after ?? before)!;
  const [from, to] = [positionOf(model, before), positionOf(model, after)];
  const stays = from?.slug === to?.slug && from?.parent === to?.parent;
  if (stays && row._draft) return undefined;
  const page = new PageChange(strapi, await strapi.content.locales(), row);
  return stays ? page.touchedWithoutMove() : page.relocate(from, to, former);
}

/** Gives the listener for changes to pages. Merges take turns, so it has to remember only the latest. */
export function pageRules(): (strapi: Core.Strapi, change: Content.Change) => Promise<Touched | undefined> {
  let merge = { callId: '', byLocale: new Map<string | null, FormerPositions>() };
  return (strapi, change) => {
    if (!change.merge) return afterPageChange(strapi, change, undefined);
    const { callId = '' } = currentActor();
    if (merge.callId !== callId) merge = { callId, byLocale: new Map() };
    if (!merge.byLocale.has(change.locale)) merge.byLocale.set(change.locale, new Map());
    return afterPageChange(strapi, change, merge.byLocale.get(change.locale));
  };
}
