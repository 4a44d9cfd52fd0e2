import type { Core } from 'mortise-cms/internal';
import type { SetImportService } from './change-sets/import-file.ts';
import type { StagedBytes } from './change-sets/staged-bytes.ts';
import type { ContentsService } from './files/contents-service.ts';
import type { FileService } from './files/file-service.ts';
import type { UploadService } from './files/upload-service.ts';
import type { ApiFolderService, FolderService } from './folders/folder-service.ts';
import type { PrivateFiles } from './private/private-files.ts';
import type { Renderer } from './processing/render.ts';
import type { Retention } from './retention/retention.ts';
import type { PendingUploads } from './retention/pending-uploads.ts';
import type { TrashService } from './retention/trash.ts';
import type { Storage } from './storage/storage.ts';
import type { Variants } from './variants/variants.ts';

export interface Services {
  upload: UploadService;
  file: FileService;
  folder: FolderService;
  'api-upload-folder': ApiFolderService;
  trash: TrashService;
  contents: ContentsService;
  privateFiles: PrivateFiles;
  renderer: Renderer;
  storage: Storage;
  setImport: SetImportService;
  stagedBytes: StagedBytes;
  variants: Variants;
  retention: Retention;
  pendingUploads: PendingUploads;
}

/** Looked up on each use, so that an app's extension of a service applies everywhere. */
export const serviceOf = <Name extends keyof Services>(strapi: Core.Strapi, name: Name): Services[Name] =>
  strapi.plugin('upload').service<Services[Name]>(name);
