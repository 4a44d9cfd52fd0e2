import { errors, FILE_UID, outsideChangeSet, type Core } from 'mortise-cms/internal';
import { fieldsOf, objectsOf, type ByFormat, type FileBytes, type MediaFile } from '../files/media-file.ts';
import { stage, withUploads } from '../files/write.ts';
import type { PreparedObject } from '../processing/prepare.ts';
import { VERSION_KEY } from '../retention/versions.ts';
import { serviceOf } from '../services.ts';

export interface SetImportService {
  /**
   * Stores the bytes of another site's file for the current set, and gives the fields that its staged row must have.
   * Call it in the transaction that stages the row. `pathOf` gives the path of a format's bytes, and "" is the original.
   */
  storeFile(row: MediaFile, pathOf: (format: string) => string | undefined): Promise<FileBytes>;
}

export function setImportService({ strapi }: { strapi: Core.Strapi }): SetImportService {
  const contentVersion = (file: FileBytes): unknown => file.provider_metadata?.[VERSION_KEY];
  return {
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
