import { errors, FILE_UID, FOLDER_UID, outsideChangeSet, type Core } from 'mortise-cms/internal';
import { fieldsOf, objectsOf, type ByFormat, type FileBytes, type MediaFile } from '../files/media-file.ts';
import { stage, withUploads } from '../files/write.ts';
import { highestPathId, pathBelow, reservePathIds, updatePaths, type Folder } from '../folders/tree.ts';
import type { PreparedObject } from '../processing/prepare.ts';
import { VERSION_KEY } from '../retention/versions.ts';
import { serviceOf } from '../services.ts';

export interface SetImportService {
  /**
   * Stores the bytes of another site's file for the current set, and gives the fields that its staged row must have.
   * Call it in the transaction that stages the row. `pathOf` gives the path of a format's bytes, and "" is the original.
   */
  storeFile(row: MediaFile, pathOf: (format: string) => string | undefined): Promise<FileBytes>;
  /** Gives another site's staged folders and files their paths here. One whose folder is missing goes to the root. */
  place(staged: { folders: string[]; files: string[] }): Promise<void>;
}

async function place(strapi: Core.Strapi, staged: { folders: string[]; files: string[] }): Promise<void> {
  const [folders, files] = [strapi.db.query(FOLDER_UID), strapi.db.query(FILE_UID)];
  const unplaced = new Set(staged.folders);
  async function pathOf(documentId: unknown): Promise<string> {
    const found =
      typeof documentId === 'string' && (await folders.findOne({ where: { documentId }, populate: ['parent'] }));
    if (!found || !unplaced.delete(documentId)) return (found && (found.path as string | null)) || '/';
    const parentPath = await pathOf((found.parent as Folder | null)?.documentId);
    const pathId = (found.pathId as number | null) ?? (await highestPathId(strapi)) + 1;
    const folder = (await folders.update({
      where: { id: found.id },
      data: { pathId, path: pathBelow(parentPath, pathId) },
    })) as Folder;
    await updatePaths(strapi, folder);
    await reservePathIds(strapi);
    return folder.path;
  }
  for (const documentId of staged.folders) await pathOf(documentId);
  for (const documentId of staged.files) {
    const file = await files.findOne({ where: { documentId }, populate: ['folder'] });
    const folder = file?.folder as Folder | null;
    if (file && file.folderPath !== (folder?.path ?? '/'))
      await files.update({
        where: { id: file.id },
        data: folder ? { folderPath: folder.path } : { folder: null, folderPath: '/' },
      });
  }
}

export function setImportService({ strapi }: { strapi: Core.Strapi }): SetImportService {
  const contentVersion = (file: FileBytes): unknown => file.provider_metadata?.[VERSION_KEY];
  return {
    place: (staged) => place(strapi, staged),
    async storeFile(row, pathOf) {
      const find = (): Promise<unknown> => strapi.db.query(FILE_UID).findOne({ where: { hash: row.hash } });
      const live = (await outsideChangeSet(find)) as MediaFile | null;
      if (live && contentVersion(live) === contentVersion(row)) return fieldsOf(objectsOf(live));
      const prepared: ByFormat<PreparedObject> = {};
      for (const [
        format,
        { url: _url, provider: _provider, provider_metadata: _metadata, ...object },
      ] of Object.entries(objectsOf(row))) {
        const filepath = pathOf(format);
        if (filepath) prepared[format] = { object, filepath };
      }
      if (!prepared[''])
        throw new errors.ValidationError(`The bytes of "${row.name}" are missing. Export the set again.`);
      return withUploads(strapi, async (store) => {
        if (!live) return fieldsOf(await store(prepared));
        // The live file is served at this address, so its replacement has to wait for the merge.
        const { bytes, kept } = await stage(store, prepared, live);
        await serviceOf(strapi, 'stagedBytes').own(row.documentId, bytes, kept);
        return bytes;
      });
    },
  };
}
