import { currentChangeSet, z } from 'mortise-cms/internal';
import { addressOf, documentNotFound } from '../content/open.ts';
import { typeRoute } from '../content/types.ts';
import { siteAddressOf } from '../preview/site-address.ts';
import { DOCUMENT, inLocale } from './content.ts';

export const previewRoutes = [
  typeRoute({
    method: 'GET',
    path: `${DOCUMENT}/preview`,
    input: inLocale.extend({ status: z.enum(['draft', 'published']).default('draft') }),
    async handle(request) {
      const { model, service, input } = request;
      const { documentId, locale } = await addressOf(request);
      if (!documentId || !(await service.findOne({ documentId, locale, fields: 'id' }))) throw documentNotFound();
      const changeSet = currentChangeSet()?.id ?? undefined;
      return siteAddressOf(request, { uid: model.uid, documentId, locale, status: input.status, changeSet });
    },
  }),
];
