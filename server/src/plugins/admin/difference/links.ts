import { FILE_UID, isRecord, type Content, type Core } from 'mortise-cms/internal';
import { titleField, titleOf } from '../names.ts';
import type { FieldChange, LinkChange } from '../shapes/difference.ts';
import { align } from './align.ts';

/** A field lists this many changed links, and counts the rest. */
const MOST_LINKS = 500;

type LinkField = Content.RelationField | Content.MorphField;
type Link = Pick<LinkChange, 'uid' | 'documentId' | 'locale'>;

export interface Reader {
  strapi: Core.Strapi;
  guard: Content.Guard;
  /** Targets are also looked for in this change set, where their titles come first. */
  changeSet?: number;
}

function linksIn(field: LinkField, value: unknown): Link[] {
  return [value ?? []].flat().map((item: unknown) => {
    const { documentId, locale, __type } = isRecord(item) ? item : ({ documentId: item } as Content.Values);
    const uid = field.kind === 'relation' ? field.target.uid : String(__type);
    return { uid, documentId: String(documentId), locale: typeof locale === 'string' ? locale : undefined };
  });
}

/** Adds the title of each target that the admin may read, and the address of each file. */
export async function addTitles<Named extends Link>(
  { strapi, guard, changeSet }: Reader,
  links: readonly Named[],
): Promise<(Named & Pick<LinkChange, 'title' | 'file'>)[]> {
  const named = new Map<string, Pick<LinkChange, 'title' | 'file'>>();
  const { default: mainLocale } = await strapi.content.locales();
  for (const uid of new Set(links.map((link) => link.uid))) {
    if (!strapi.content.models.has(uid) || !strapi.content.access(uid, 'read', guard).allowed) continue;
    const view = strapi.content.view(uid, guard);
    const wanted = [titleField(view), 'locale', ...(uid === FILE_UID ? ['url', 'mime', 'formats'] : [])];
    const find = (): Promise<Content.Document[]> =>
      strapi.documents
        .as(guard)(uid)
        .findMany({
          filters: { documentId: { $in: links.flatMap((link) => (link.uid === uid ? link.documentId : [])) } },
          fields: wanted.filter((name) => view.find(name)),
          locale: '*',
        });
    const documents = await find();
    if (changeSet) documents.push(...(await strapi.content.changeSets.run(changeSet, find, { readOnly: true })));
    for (const document of documents) {
      const { documentId, locale, url, mime, formats } = document;
      const file = uid === FILE_UID && url ? { url: formats?.thumbnail?.url ?? url, mime: mime ?? '' } : undefined;
      const name = { title: titleOf(view, document) ?? documentId, file };
      named.set(`${documentId} ${locale}`, name);
      // A link that names no locale goes by the title in the default one, if there is one.
      const anyLocale = `${documentId} undefined`;
      if (!locale || locale === mainLocale || !named.has(anyLocale)) named.set(anyLocale, name);
    }
  }
  return links.map((link) => ({ ...link, ...named.get(`${link.documentId} ${link.locale}`) }));
}

/** Links are compared by their targets, so two that have one title are still told apart. */
export async function linkChanges(
  reader: Reader,
  field: LinkField,
  { name, before, after }: { name: string; before: unknown; after: unknown },
): Promise<FieldChange | undefined> {
  const entries = align(linksIn(field, before), linksIn(field, after), [(link) => JSON.stringify(link)]);
  const changed = entries.flatMap(({ before: was, after: is, ...entry }) =>
    entry.state === 'kept' ? [] : { ...entry, ...(is ?? was)!, changeSet: is && reader.changeSet },
  );
  if (changed.length === 0) return undefined;
  const links = await addTitles(reader, changed.slice(0, MOST_LINKS));
  const [unchanged, notShown] = [entries.length - changed.length, changed.length - links.length];
  return { name, kind: 'links', isList: field.many, links, unchanged, notShown };
}
