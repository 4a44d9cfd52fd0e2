import { FILE_UID, FOLDER_UID, type Content, type Core } from 'mortise-cms/internal';
import { registerActions } from './access.ts';
import { setImportService } from './change-sets/import-file.ts';
import { onFileMerged, onFolderMerged } from './change-sets/merged-folders.ts';
import { PREVIEW_ROUTE, previewUrls, servePreview } from './change-sets/previews.ts';
import { StagedBytes } from './change-sets/staged-bytes.ts';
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
  setImport: setImportService,
  stagedBytes: ({ strapi }) => new StagedBytes(strapi),
  retention: ({ strapi }) => new Retention(strapi),
  pendingUploads: ({ strapi }) => new PendingUploads(strapi),
};

/** In a long list of tools, the first of these are the last to give way. */
const TOOLS = [
  registerUploadTool,
  registerReadTools,
  registerViewTool,
  registerAssetTools,
  registerFolderTools,
  registerTrashTools,
];

function onChange(strapi: Core.Strapi, change: Content.Change): Promise<void> | undefined {
  const { uid } = change.model;
  if (uid !== FILE_UID && uid !== FOLDER_UID) return undefined;
  indexTrash(strapi.db, change);
  if (uid === FOLDER_UID) return change.merge && onFolderMerged(strapi, change);
  if (change.changeSet !== undefined) return serviceOf(strapi, 'stagedBytes').onStagedChange(change);
  const retained = serviceOf(strapi, 'retention').onFileChange(change);
  return change.merge ? retained.then(() => onFileMerged(strapi, change)) : retained;
}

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
    const retention = serviceOf(strapi, 'retention');
    strapi.content.onChange((change) => onChange(strapi, change), { staged: true });
    strapi.content.changeSets.onDiscard(() => retention.onDiscard());
    strapi.content.images.previewUrls = (changeSet, documentIds) => previewUrls(strapi, changeSet, documentIds);
    strapi.content.onErase((erasure) => eraseFile(strapi, erasure));
    retention.defineJobs();
    strapi.content.onErase(() => serviceOf(strapi, 'privateFiles').erase());
    strapi.server.intercept(pathOf('upload'), (ctx) => receiveUpload(strapi, ctx));
    strapi.server.intercept(pathOf('download'), (ctx) => sendDownload(strapi, ctx));
    strapi.server.router.get('/uploads/:name', (ctx, next) => serveUpload(strapi, ctx as Core.Context, next));
    strapi.server.router.get(PREVIEW_ROUTE, (ctx) => servePreview(strapi, ctx as Core.Context));
    for (const register of TOOLS) register(strapi);
  },

  bootstrap: ({ strapi }) => signPopulatedMedia(strapi),
  destroy: ({ strapi }) => serviceOf(strapi, 'retention').stop(),
};
