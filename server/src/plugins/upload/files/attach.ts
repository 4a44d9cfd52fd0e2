import { errors, suggest, type Content, type Core } from 'mortise-cms/internal';
import { documentsFor, type CallOptions } from '../access.ts';
import { idFilter, type MediaFile } from './media-file.ts';

/** Names a media field of a document that new files are linked to. */
export interface Attachment {
  ref?: string;
  /** The id of a row, or a documentId. */
  refId?: number | string;
  field?: string;
}

export function fieldToFill(strapi: Core.Strapi, { ref, refId, field }: Attachment): Content.RelationField | undefined {
  if (!ref && !refId && !field) return undefined;
  if (typeof ref !== 'string' || typeof field !== 'string' || !refId)
    throw new errors.ValidationError('To link the upload to a document, give each of ref, refId and field once.');
  const model = strapi.content.models.get(ref);
  if (!model || model.kind === 'component')
    throw new errors.ValidationError(
      'ref must be the uid of a content type. For media in a component, upload first and then update its document.',
    );
  const media = model.declared.filter((one) => one.kind === 'relation').filter((one) => one.media && !one.private);
  const found = media.find(({ name }) => name === field);
  if (found) return found;
  const names = media.map(({ name }) => name);
  throw new errors.ValidationError(`field: ${ref} has no such media field. ${suggest(field, names)}`);
}

/** Links the files in the draft, and in the published version too unless `refId` is the draft's own id. */
export async function attach(
  strapi: Core.Strapi,
  field: Content.RelationField,
  refId: number | string,
  files: MediaFile[],
  options: CallOptions,
): Promise<void> {
  const { uid, localized, draftAndPublish } = field.parent;
  const where = idFilter(refId);
  const inLocale = localized && 'documentId' in where ? { locale: (await strapi.content.locales()).default } : {};
  const rows = await strapi.db.query(uid).findMany({ where: { ...where, ...inLocale } });
  const data = { [field.name]: { connect: files.map(({ id }) => ({ id })) } };
  const [row] = rows;
  const params = row && { documentId: row.documentId, locale: row.locale as string | undefined, data };
  if (!params || !(await documentsFor(strapi, uid, options).update(params)))
    throw new errors.NotFoundError(`refId: there is no such ${uid}.`);
  const live = draftAndPublish && !options.guard && rows.find(({ publishedAt }) => publishedAt);
  if (live) await strapi.content.query(uid).update({ where: { id: live.id }, data });
}
