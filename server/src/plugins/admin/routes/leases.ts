import { errors, z, type Core } from 'mortise-cms/internal';
import type { Leases } from '../../leases/index.ts';
import { addressOf, openDocument } from '../content/open.ts';
import { typeRoute } from '../content/types.ts';
import { userNames } from '../names.ts';
import { route } from '../route.ts';
import { DOCUMENT, inLocale } from './content.ts';

const tab = z.string().regex(/^[\w-]{1,64}$/);

const leasesOf = (strapi: Core.Strapi): Leases => strapi.service<Leases>('plugin::leases.leases');

export const leaseRoutes = [
  typeRoute({
    method: 'GET',
    path: `${DOCUMENT}/presence`,
    input: inLocale.extend({ tab }),
    async handle(request) {
      const { strapi, model, service, caller, input } = request;
      const { documentId, locale } = await addressOf(request);
      const document = documentId && (await service.findOne({ documentId, locale, fields: 'id', withState: true }));
      const others = document ? await leasesOf(strapi).others({ uid: model.uid, documentId, tab: input.tab }) : [];
      const people = others.filter((id) => id !== null && id !== caller.user.id);
      const names = people.length > 0 ? await userNames(strapi) : undefined;
      return {
        saved: document ? { version: document._state!.version, status: document._state!.status } : null,
        people: people.map((id) => names!.get(id) ?? 'Someone'),
        hasOwnTab: others.includes(caller.user.id),
        hasAgent: others.includes(null),
      };
    },
  }),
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
