import { itemsOf, modelOfItem, remember, z, type Content } from 'mortise-cms/internal';
import { refined } from '../../search/lists/narrowing.ts';
import { TextFinder } from '../../search/lists/by-text.ts';
import { titleField, titleOf } from '../names.ts';
import type { PanelRequest } from '../route.ts';
import type { DocumentLink, FieldSpec } from '../shapes/content.ts';

const SUGGESTIONS = 20;
const MOST_SKIPPED = 5000;
const LOOKED_UP_AT_ONCE = 500;

/** Lists the fields that `linkTo` needs. */
export const linkFields = (view: Content.View): string[] => [
  titleField(view),
  ...(view.model.localized ? ['locale'] : []),
];

export function linkTo(view: Content.View, document: Content.Values): DocumentLink {
  const { documentId, locale = null } = document as Content.Document;
  return { documentId, locale, title: titleOf(view, document) ?? documentId };
}

/** Copies the declared fields of a document or component, and reduces each linked document to its id and title. */
export function withLinks(view: Content.View, values: Content.Values): Content.Values {
  function valueOf(field: Content.StoredField): unknown {
    if (field.kind === 'scalar' || (field.kind === 'relation' && field.media)) return values[field.name];
    const across = field.kind === 'relation' && view.across(field);
    const items = itemsOf(values[field.name]).map((item) => {
      if (across) return linkTo(across, item);
      const component = field as Content.ComponentField;
      return { ...item, ...withLinks(view.inside(component, modelOfItem(component, item)!), item) };
    });
    return field.many ? items : (items[0] ?? null);
  }
  const present = view.model.declared.filter(({ name }) => name in values);
  return Object.fromEntries(present.map((field) => [field.name, valueOf(field)]));
}

/** Sets `isDraft` on the links whose target has no published version. */
async function markDrafts({ strapi }: PanelRequest, uid: string, links: DocumentLink[]): Promise<void> {
  const { draftAndPublish, localized } = strapi.content.model(uid);
  for (let start = 0; draftAndPublish && start < links.length; start += LOOKED_UP_AT_ONCE) {
    const some = links.slice(start, start + LOOKED_UP_AT_ONCE);
    const live = await strapi.db.query(uid).findMany({
      where: { documentId: { $in: some.map(({ documentId }) => documentId) }, publishedAt: { $notNull: true } },
      select: localized ? ['documentId', 'locale'] : ['documentId'],
    });
    const published = new Set(live.map(({ documentId, locale }) => `${documentId} ${locale ?? null}`));
    for (const link of some) link.isDraft = !published.has(`${link.documentId} ${link.locale}`);
  }
}

/** Marks the drafts among all the documents that a form links to. */
export async function markLinkedDrafts(request: PanelRequest, specs: FieldSpec[], all: Content.Values): Promise<void> {
  const byType = new Map<string, DocumentLink[]>();
  function collect(fields: FieldSpec[], values: Content.Values): void {
    for (const { name, type, link, components } of fields.filter((field) => field.link ?? field.components))
      for (const item of itemsOf(values[name])) {
        if (components)
          collect((components.find(({ uid }) => uid === item.__component) ?? components[0]!).fields, item);
        else if (type === 'relation') remember(byType, link!.uid, () => []).push(item as unknown as DocumentLink);
      }
  }
  collect(specs, all);
  for (const [uid, links] of byType) await markDrafts(request, uid, links);
}

export const suggestSchema = z.object({
  q: z.string().default(''),
  locale: z.string().optional(),
  /** The form has this many links already, and leaves them out of what it offers. */
  linked: z.coerce.number().int().min(0).default(0),
});

/** Searches for documents to link to. Those that match by their title come first. */
export async function suggestLinks(
  request: PanelRequest<z.output<typeof suggestSchema>>,
  uid: string,
): Promise<DocumentLink[]> {
  const { strapi, guard, input } = request;
  const { locale, linked } = input;
  const view = strapi.content.view(uid, guard);
  const [title, text] = [titleField(view), input.q.trim()];
  const limit = SUGGESTIONS + Math.min(linked, MOST_SKIPPED);
  const read = (params: Content.FindParams): Promise<Content.Document[]> =>
    request.documents(uid).findMany({ fields: linkFields(view), locale, sort: 'updatedAt:desc', limit, ...params });
  async function search(): Promise<Content.Document[]> {
    const finder = await TextFinder.open({ strapi, uid, guard, locale }, text);
    const inTitle = title === 'id' ? [] : [{ [title]: { $containsi: text } }];
    if (!finder) return read({ filters: { $or: [{ documentId: text }, ...inTitle] } });
    const best = await read(refined([(await finder.narrow('title')).where]));
    const others = best.length < limit ? await read(refined([(await finder.narrow('anywhere')).where])) : [];
    return [...new Map([...best, ...others].map((document) => [document.id, document])).values()].slice(0, limit);
  }
  const found = await (text ? search() : read({}));
  const links = found.map((document) => linkTo(view, document));
  await markDrafts(request, uid, links);
  return links;
}
