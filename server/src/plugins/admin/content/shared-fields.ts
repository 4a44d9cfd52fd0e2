import { changedFields, populateEverything, z, type Content } from 'mortise-cms/internal';
import type { Address } from './open.ts';
import type { TypeRequest } from './types.ts';

export const sharedSchema = z.object({
  locale: z.string().nullish(),
  write: z.enum(['publish', 'discard', 'restore']),
  /** A restore takes its values from this revision. */
  revisionId: z.coerce.number().int().optional(),
});

/** The draft and the published row of a linked document have different ids, and are the same link. */
const comparable = (values: Content.Values): Content.Values =>
  JSON.parse(JSON.stringify(values, (key, inner: unknown) => (key === 'id' ? undefined : inner))) as Content.Values;

/** Lists the other locales that a write reaches, each with the shared fields that it would change there. */
export async function sharedChanges(
  { strapi, guard, model, view, service, input }: TypeRequest<z.output<typeof sharedSchema>>,
  { documentId, locale }: Address,
): Promise<{ locale: string; fields: string[] }[]> {
  if (!documentId || !model.localized) return [];
  const { write, revisionId } = input;
  const populate = populateEverything(
    view,
    (field) => field.kind === 'relation' && !field.owningField && { fields: 'documentId' },
  );
  const rowsOf = (status: Content.Status): Promise<Content.Document[]> =>
    service.findMany({ filters: { documentId }, locale: '*', status, populate });
  const [drafts, published] = [await rowsOf('draft'), await rowsOf('published')];
  const own = (rows: Content.Document[]): Content.Document | undefined => rows.find((row) => row.locale === locale);
  const revision = revisionId ? await strapi.content.revisions.get(revisionId, { populate }, guard) : undefined;
  // A new locale starts with the shared fields of the others, and a deleted one comes back with them.
  const source = {
    publish: own(drafts) ?? drafts[0],
    discard: own(published),
    restore: own(drafts) && revision?.document,
  }[write];
  if (!source) return [];
  const reached = strapi.content.access(model.uid, write === 'publish' ? 'publish' : 'update', guard).locales;
  const shared = model.declared.filter((field) => field.shared && field.name in source);
  return (write === 'publish' ? published : drafts)
    .filter((other) => other.locale !== locale && (reached?.includes(other.locale!) ?? true))
    .map((other) => ({
      locale: other.locale!,
      fields: changedFields(shared, comparable(source), comparable(other)).map(({ name }) => name),
    }));
}
