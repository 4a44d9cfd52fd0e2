import { z, type Core } from 'mortise-cms/internal';
import { displayName, managedTypes, slugOf } from '../../../shared/content-types.ts';
import { usedBy } from '../../../shared/used-by.ts';
import { serviceOf } from '../../upload/services.ts';
import { assertReadableType } from '../content/types.ts';
import type { UsedBy } from '../shapes/uses.ts';
import { route } from '../route.ts';

const targetSchema = z.union([
  z.object({ folderId: z.int() }),
  z.object({
    uid: z.string(),
    documentIds: z.array(z.string().regex(/^[\w.~-]+$/)).max(1000),
    locale: z.string().nullish(),
  }),
]);

function withTypes(strapi: Core.Strapi, { documents, andMore }: UsedBy = { documents: [] }): UsedBy {
  const uids = new Map(managedTypes(strapi).map(({ uid }) => [slugOf(uid), uid]));
  const named = documents.map((document) => {
    const uid = uids.get(document.type);
    return { ...document, uid, typeName: uid && displayName(strapi.content.model(uid)) };
  });
  return { documents: named, andMore };
}

export const usedByRoutes = [
  route({
    // This route only reads, but many ids do not fit in a URL.
    method: 'POST',
    path: '/uses',
    permission: null,
    input: targetSchema,
    async handle(request): Promise<UsedBy> {
      const { strapi, guard, input } = request;
      if ('folderId' in input) {
        const deletion = await serviceOf(strapi, 'folder').deleteByIds([input.folderId], { guard, dryRun: true });
        return withTypes(strapi, deletion.usedBy);
      }
      const { uid, documentIds, locale } = input;
      assertReadableType(request, uid);
      const filters = { documentId: { $in: documentIds } };
      const readable = await request.documents(uid).findMany({ filters, locale: locale ?? undefined, fields: 'id' });
      const target = { uid, documentIds: readable.map(({ documentId }) => documentId), locale: locale ?? undefined };
      return withTypes(strapi, await usedBy(strapi, target, guard));
    },
  }),
];
