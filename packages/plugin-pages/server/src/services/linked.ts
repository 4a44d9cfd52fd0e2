// A page shows the files and documents that its blocks link to, so a change to one of those changes the page.
import type { Content, Core } from 'mortise-cms';
import { PAGE } from '../content-types.ts';
import type { Touched } from './change-listener.ts';
import { tagsOf } from './page-rules.ts';
import { Tree } from './tree.ts';

const FILE = 'plugin::upload.file';

type LinkingFields = Map<string, Set<Content.Field>>;

/** Groups a page's fields, also those in its components, by the type that they can show. */
function linkingFields(page: Content.Model): LinkingFields {
  const byTarget: LinkingFields = new Map();
  const add = (uid: string, field: Content.Field): unknown =>
    byTarget.set(uid, (byTarget.get(uid) ?? new Set()).add(field));
  const models = new Set([page]);
  for (const model of models)
    for (const field of model.declared) {
      if (field.private || (model === page && field.name === 'parent')) continue;
      if (field.kind === 'component') for (const component of field.components) models.add(component);
      else if (field.kind === 'relation') add(field.target.uid, field);
      else if (field.kind === 'morph') for (const [uid, branch] of field.branches) add(uid, branch);
      else if (field.type === 'richtext' || field.type === 'blocks') add(FILE, field);
    }
  return byTarget;
}

async function pagesShowing(
  strapi: Core.Strapi,
  { model, documentId, locale }: Content.Change,
  fields: Set<Content.Field>,
): Promise<Touched | undefined> {
  const uses = await strapi.content.findUses(model.uid, {
    documentIds: [documentId],
    locale: locale ?? undefined,
    limit: Number.MAX_SAFE_INTEGER,
    inFields: (field) => fields.has(field),
  });
  const pages = uses.filter(({ type, status }) => type === PAGE && status === 'published');
  if (pages.length === 0) return undefined;
  const paths: string[][] = [];
  for (const code of new Set(pages.map((page) => page.locale!))) {
    const ids = pages.filter((page) => page.locale === code).map((page) => page.documentId);
    paths.push([...(await new Tree(strapi, code, 'published').pathsOf(ids)).values()]);
  }
  return { tags: tagsOf(pages), paths: paths.flat() };
}

/** Gives a function that finds the live pages that show what has changed. It makes no query where no page could. */
export function linkedPages(strapi: Core.Strapi): (change: Content.Change) => Promise<Touched | undefined> | undefined {
  let byTarget: LinkingFields | undefined;
  return (change) => {
    const { model, action, before, after } = change;
    if (action === 'create' || action === 'import' || (after ?? before)!._draft) return undefined;
    const fields = (byTarget ??= linkingFields(strapi.content.model(PAGE))).get(model.uid);
    return fields && pagesShowing(strapi, change, fields);
  };
}
