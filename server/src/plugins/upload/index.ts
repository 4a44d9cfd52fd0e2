import { FILE_UID, type Core } from 'mortise-cms/internal';
import { registerActions } from './access.ts';
import { configOf, parseConfig } from './config.ts';
import { contentTypes } from './content-types.ts';
import { contentsService } from './files/contents-service.ts';
import { fileService, signPopulatedMedia } from './files/file-service.ts';
import { uploadService } from './files/upload-service.ts';
import { apiFolderService, folderService } from './folders/folder-service.ts';
import { PrivateFiles } from './private/private-files.ts';
import { Renderer } from './processing/render.ts';
import { contentApiController, routes } from './rest/controller.ts';
import { eraseFile } from './retention/erase.ts';
import { Retention } from './retention/retention.ts';
import { PendingUploads } from './retention/pending-uploads.ts';
import { migrations } from './retention/tables.ts';
import { indexTrash, trashService } from './retention/trash.ts';
import { serviceOf, type Services } from './services.ts';
import { receiveUpload, sendDownload } from './signed/endpoints.ts';
import { pathOf } from './signed/signed-urls.ts';
import { loadProvider } from './storage/load-provider.ts';
import { Storage } from './storage/storage.ts';
import { registerAssetTools } from './tools/asset-tools.ts';
import { registerFolderTools } from './tools/folder-tools.ts';
import { registerReadTools } from './tools/read-tools.ts';
import { registerTrashTools } from './tools/trash-tools.ts';
import { registerUploadTool } from './tools/upload-tool.ts';
import { registerViewTool } from './tools/view-tool.ts';
import { serveUpload } from './variants/serve.ts';
import { Variants } from './variants/variants.ts';

const services: { [Name in keyof Services]: (context: { strapi: Core.Strapi }) => Services[Name] } = {
  upload: uploadService,
  file: fileService,
  folder: folderService,
  'api-upload-folder': apiFolderService,
  trash: trashService,
  contents: contentsService,
  privateFiles: ({ strapi }) => new PrivateFiles(strapi),
  renderer: ({ strapi }) => new Renderer(strapi),
  storage: ({ strapi }) => new Storage(strapi),
  variants: ({ strapi }) => new Variants(strapi),
  retention: ({ strapi }) => new Retention(strapi),
  pendingUploads: ({ strapi }) => new PendingUploads(strapi),
};

const TOOLS = [
  registerReadTools,
  registerViewTool,
  registerUploadTool,
  registerAssetTools,
  registerFolderTools,
  registerTrashTools,
];

export const upload: Core.PluginDefinition = {
  contentTypes,
  config: { validator: parseConfig },
  services,
  controllers: { 'content-api': contentApiController },
  // Apps add to and change these in place.
  get routes() {
    return routes();
  },

  async register({ strapi }) {
    strapi.config.set('plugin::upload', parseConfig(configOf(strapi)));
    Object.assign(strapi.plugin('upload'), { provider: await loadProvider(strapi) });
    await strapi.db.migrate('upload', migrations);
    await registerActions(strapi);
    strapi.content.onChange((change) => indexTrash(strapi.db, change));
    const retention = serviceOf(strapi, 'retention');
    strapi.content.onChange((change) => (change.model.uid === FILE_UID ? retention.onFileChange(change) : undefined));
    strapi.content.onErase((erasure) => eraseFile(strapi, erasure));
    retention.defineJobs();
    strapi.content.onErase((erasure) => serviceOf(strapi, 'privateFiles').erase(erasure));
    strapi.server.intercept(pathOf('upload'), (ctx) => receiveUpload(strapi, ctx));
    strapi.server.intercept(pathOf('download'), (ctx) => sendDownload(strapi, ctx));
    strapi.server.router.get('/uploads/:name', (ctx, next) => serveUpload(strapi, ctx as Core.Context, next));
    for (const register of TOOLS) register(strapi);
  },

  bootstrap: ({ strapi }) => signPopulatedMedia(strapi),
  destroy: ({ strapi }) => serviceOf(strapi, 'retention').stop(),
};
