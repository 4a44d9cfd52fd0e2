import { errors, FILE_UID, z } from 'mortise-cms/internal';
import { serviceOf } from '../../upload/services.ts';
import { ERASE } from '../actions.ts';
import { route } from '../route.ts';

export const eraseRoutes = [
  // A browser asks this about the unsaved edits that it keeps, which may be those of another admin.
  route({
    method: 'GET',
    path: '/erased',
    permission: null,
    input: z.object({ documentId: z.string().regex(/^[\w.~-]{1,255}$/) }),
    async handle({ strapi, input: { documentId } }) {
      const [last] = await strapi.audit.list({ documentId }, { limit: 1 });
      return { isErased: last?.documents.some((one) => one.documentId === documentId && one.action === 'erase') };
    },
  }),
  route({
    method: 'POST',
    path: '/erase',
    permission: ERASE,
    audit: 'content.erase',
    input: z.object({ uid: z.string(), documentId: z.string() }),
    handle({ strapi, guard, input: { uid, documentId } }) {
      if (!strapi.content.contentTypes().some((model) => model.uid === uid))
        throw new errors.NotFoundError('There is no such content type.');
      return strapi.content.erase(uid, documentId, guard);
    },
  }),
  route({
    method: 'POST',
    path: '/media/trash/:id(\\d{1,15})/erase',
    permission: ERASE,
    audit: 'content.erase',
    async handle({ strapi, guard, params }) {
      const documentId = await serviceOf(strapi, 'trash').documentIdOfFile(Number(params.id));
      if (!documentId) throw new errors.NotFoundError('This file is not in the trash.');
      return strapi.content.erase(FILE_UID, documentId, guard);
    },
  }),
];
