// Adds the mutations of files. They call the upload plugin's controller, which has the checks of its REST routes.
import { nonNull } from 'nexus';
import { asRoute, nullIfNotFound } from '../content/caller.ts';
import type { Loose } from '../services/extension.ts';
import type { SchemaBuilder } from './builder.ts';

const CONTROLLER = 'plugin::upload.content-api';

export function addUpload(builder: SchemaBuilder): void {
  const controller = (): Loose => builder.app.strapi.controller(CONTROLLER);
  const [upload, destroy] = [`${CONTROLLER}.upload`, `${CONTROLLER}.destroy`];
  builder.input('FileInfoInput', { name: 'String', alternativeText: 'String', caption: 'String' });
  builder.root('Mutation', {
    updateUploadFile: {
      type: nonNull('UploadFile'),
      args: { id: nonNull('ID'), info: 'FileInfoInput' },
      scope: upload,
      resolve: (_parent, { id, info }, context) =>
        asRoute(
          context,
          { method: 'POST', scope: upload, query: { id }, body: { fileInfo: { ...info } } },
          async (ctx) => {
            await controller().upload(ctx);
            return ctx.body;
          },
        ),
    },
    deleteUploadFile: {
      type: 'UploadFile',
      args: { id: nonNull('ID') },
      scope: destroy,
      resolve: (_parent, { id }, context) =>
        asRoute(
          context,
          { method: 'DELETE', scope: destroy, params: { id } },
          async (ctx) => (await controller().destroy(ctx)) ?? ctx.body,
        ).catch(nullIfNotFound),
    },
  });
}
