import { populateEverything, remember, type Content, type Core, type McpHandlerContext } from 'mortise-cms/internal';
import { searchedPaths, titleFieldOf, type SearchedType } from './fields.ts';
import type { SearchIndex } from './search-index.ts';

/** `fetch` names this many of the documents in a relation. */
export const LINKS_SHOWN = 25;

export interface ReadableType {
  type: SearchedType;
  /** These are the slots of the fields that are readable on at least some documents. */
  slots: string[];
  /** This is undefined if the caller may read every locale. */
  locales: readonly string[] | undefined;
  documents: Content.DocumentService;
  /** `text` populates only components, and `whole` populates relations and files as well. */
  populate: { text: Content.Populate; whole: Content.Populate };
}

export function readableType(strapi: Core.Strapi, type: SearchedType, guard: Content.Guard): ReadableType {
  const { uid } = type.model;
  const view = strapi.content.view(uid, guard);
  const whole = populateEverything(view, (field) => {
    if (field.kind !== 'relation') return false;
    const limit = field.many ? { limit: LINKS_SHOWN + 1 } : {};
    if (field.media) return { fields: ['name', 'url'], ...limit };
    const title = titleFieldOf(field.target);
    const seesTitle = title && strapi.content.view(field.target.uid, guard).sees(title);
    return { fields: seesTitle ? [title.name] : ['documentId'], ...limit };
  });
  return {
    type,
    slots: [...new Set(searchedPaths(view).flatMap((path) => type.slots.get(path) ?? []))],
    locales: view.access.locales,
    documents: strapi.documents.as(guard)(uid),
    populate: { text: populateEverything(view, () => false), whole },
  };
}

const known = new WeakMap<Content.Guard, ReadableType[]>();

export function readableTypes(strapi: Core.Strapi, index: SearchIndex, caller: McpHandlerContext): ReadableType[] {
  const guard = strapi.content.guardFor(caller.userAbility, caller.user.id);
  return remember(known, guard, () =>
    [...index.types.values()]
      .filter(({ model }) => strapi.content.access(model.uid, 'read', guard).allowed)
      .map((type) => readableType(strapi, type, guard)),
  );
}
