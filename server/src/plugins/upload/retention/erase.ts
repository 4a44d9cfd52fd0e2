import { errors, FILE_UID, type Content, type Core } from 'mortise-cms/internal';
import { serviceOf } from '../services.ts';

/** This time is before any retention period. */
const LONG_AGO = -(2 ** 52);

/** Marks every version of an erased file as expired, so that the sweep removes its bytes, even after a crash. */
export function eraseFile(strapi: Core.Strapi, erasure: Content.Erasure): Content.EraseSteps | undefined {
  if (erasure.model.uid !== FILE_UID) return undefined;
  const { db } = strapi;
  const ofFile = db.dialect.inList('hash');
  const hashes = (): ReturnType<typeof db.dialect.list> => db.dialect.list(erasure.valuesOf('hash'));
  return {
    erase() {
      // No set has a negative id, so the sweep removes what sets had of the file.
      db.queue('update mortise_media_staged set change_set = -abs(change_set) where document_id = ?', [
        erasure.documentId,
      ]);
      serviceOf(strapi, 'variants').markStale(erasure.documentId);
      db.queue('delete from mortise_media_trash where document_id = ?', [erasure.documentId]);
      db.queue(`update mortise_media_versions set changed_at = ?, retry_at = 0 where ${ofFile}`, [LONG_AGO, hashes()]);
    },
    async finish() {
      await serviceOf(strapi, 'retention').sweep();
      const left = `select 1 from mortise_media_versions where ${ofFile}
        union all select 1 from mortise_media_variants where document_id = ?
        union all select 1 from mortise_media_staged where document_id = ?`;
      if ((await db.select(left, [hashes(), erasure.documentId, erasure.documentId])).length > 0)
        throw new errors.UnavailableError(
          'The file is erased, but the storage failed to remove its bytes. The server keeps trying.',
        );
    },
  };
}
