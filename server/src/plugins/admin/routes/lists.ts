import { z } from 'mortise-cms/internal';
import { bulkSchema, describeBulk, ownRun, startBulk } from '../content/bulk.ts';
import { storeOfColumns } from '../content/list-columns.ts';
import { matching, matchSchema } from '../content/list-query.ts';
import { listDocuments, listSchema } from '../content/list.ts';
import { typeRoute } from '../content/types.ts';

export const listRoutes = [
  typeRoute({
    method: 'GET',
    path: '/content/:uid/documents',
    input: listSchema,
    handle: (request) => listDocuments(request, request.input),
  }),
  typeRoute({
    method: 'GET',
    path: '/content/:uid/count',
    input: matchSchema,
    handle: async (request) => ({
      total: await request.service.count((await matching(request, request.input)).params),
    }),
  }),
  typeRoute({
    method: 'PUT',
    path: '/content/:uid/columns',
    audit: 'content.columns',
    input: z.object({ columns: z.string().max(10_000).nullable() }),
    async handle(request) {
      const [store, { columns }] = [storeOfColumns(request), request.input];
      await (columns === null ? store.delete() : store.set({ value: columns }));
    },
  }),
  typeRoute({
    method: 'POST',
    path: '/content/:uid/bulk',
    audit: 'content.bulk',
    unrecorded: ['key'],
    input: bulkSchema,
    handle: startBulk,
  }),
  typeRoute({
    method: 'GET',
    path: '/content/:uid/bulk/:id',
    input: z.object({ page: z.coerce.number().int().min(1).default(1) }),
    handle: (request) => describeBulk(request, request.params.id!, request.input.page),
  }),
  typeRoute({
    method: 'POST',
    path: '/content/:uid/bulk/:id/stop',
    audit: 'content.bulk.stop',
    async handle(request) {
      await request.strapi.jobs.cancel((await ownRun(request, request.params.id!)).id);
    },
  }),
];
