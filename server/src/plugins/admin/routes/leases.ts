import { errors, z, type Core } from 'mortise-cms/internal';
import type { Leases } from '../../leases/index.ts';
import { addressOf, openDocument } from '../content/open.ts';
import { typeRoute } from '../content/types.ts';
import { route } from '../route.ts';
import { DOCUMENT, inLocale } from './content.ts';

const tab = z.string().regex(/^[\w-]{1,64}$/);

const leasesOf = (strapi: Core.Strapi): Leases => strapi.service<Leases>('plugin::leases.leases');

export const leaseRoutes = [
  typeRoute({
    method: 'PUT',
    path: `${DOCUMENT}/lease`,
    input: inLocale.extend({ tab }),
    async handle(request) {
      const { documentId, can } = await openDocument(request, await addressOf(request));
      if (!documentId || !can.save)
        throw new errors.ForbiddenError('Only those who may change a document can hold it.');
      return leasesOf(request.strapi).take({ uid: request.model.uid, documentId, tab: request.input.tab });
    },
  }),
  route({
    method: 'DELETE',
    path: `${DOCUMENT}/lease`,
    permission: null,
    input: z.object({ tab }),
    handle: ({ strapi, params, input }) =>
      leasesOf(strapi).release({ uid: params.uid!, documentId: params.documentId!, tab: input.tab }),
  }),
];
