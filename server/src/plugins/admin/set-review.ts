// Turns the engine's review of a change set into what the review page shows.
import { errors, FILE_UID, type Content } from 'mortise-cms/internal';
import { displayName } from '../../shared/content-types.ts';
import { Differences } from './difference/fields.ts';
import { addTitles, type Reader } from './difference/links.ts';
import { authorNames, titleOf } from './names.ts';
import type { ConflictSide, SetDocument, SetReview, SetVersion, ShownConflict } from './shapes/change-sets.ts';
import type { FieldChange } from './shapes/difference.ts';

export const DOCUMENTS_PER_PAGE = 20;

/** This is the path of a conflict in which one side removed the document. */
const WHOLE_DOCUMENT = '*';
const STORAGE_FIELDS = 'url previewUrl formats hash provider provider_metadata folderPath'.split(' ');
const TEXT_TYPES = ['string', 'text', 'richtext', 'uid', 'email'];

async function showConflict(differences: Differences, conflict: Content.SetConflict): Promise<ShownConflict> {
  const { type, locale, status, path, base, mine, theirs } = conflict;
  async function side(after: unknown): Promise<ConflictSide> {
    if (path !== WHOLE_DOCUMENT)
      return { isRemoved: false, fields: await differences.ofPaths(type, [{ path, before: base, after }]) };
    const fields = after ? await differences.ofDocuments(type, base as Content.Values, after as Content.Values) : [];
    return { isRemoved: !after, fields };
  }
  const [inSet, onSite] = [await side(mine), await side(theirs)];
  const [field] = path === WHOLE_DOCUMENT ? [] : inSet.fields;
  const text = field?.kind === 'value' && TEXT_TYPES.includes(field.type) ? ((mine ?? '') as string) : undefined;
  return { locale, status, path, name: field?.name ?? '', inSet, onSite, text };
}

/** Shows a file's bytes as pictures, in place of the fields that say where they are stored. */
async function withPictures(reader: Reader, change: Content.SetChange, fields: FieldChange[]): Promise<FieldChange[]> {
  const described = fields.filter(({ name }) => !STORAGE_FIELDS.includes(name));
  if (!fields.some(({ name }) => name !== 'folderPath' && STORAGE_FIELDS.includes(name))) return described;
  const file = { uid: FILE_UID, documentId: change.documentId };
  // After the merge, only the new bytes can be shown.
  const removed = change.before && reader.changeSet ? [{ ...file, state: 'removed' as const }] : [];
  const links = [
    ...(await addTitles({ ...reader, changeSet: undefined }, removed)),
    ...(await addTitles(reader, change.after ? [{ ...file, state: 'added' as const }] : [])),
  ];
  if (links.length === 0) return described;
  return [{ name: 'file', kind: 'links', isList: false, links, unchanged: 0, notShown: 0 }, ...described];
}

async function showDocuments(reader: Reader, documents: Content.Review['documents']): Promise<SetDocument[]> {
  const { strapi, guard } = reader;
  const differences = new Differences(reader);
  const changes = documents.flatMap((document) => document.changes);
  const nameOf = await authorNames(
    strapi,
    changes.map(({ author }) => author),
  );
  const titles = await addTitles(
    reader,
    changes.map(({ type, documentId, locale }) => ({ uid: type, documentId, locale: locale ?? undefined })),
  );
  const { default: mainLocale } = await strapi.content.locales();

  async function showChange(change: Content.SetChange): Promise<SetVersion> {
    const { type, locale, action, before, after, alsoPublishes: also } = change;
    const view = strapi.content.view(type, guard);
    const fields = await differences.ofDocuments(type, before, after);
    const isLive = !view.model.draftAndPublish || action === 'publish' || action === 'unpublish';
    return {
      locale,
      action,
      status: isLive ? 'published' : 'draft',
      title: titleOf(view, after ?? before ?? {}) ?? titles[changes.indexOf(change)]!.title,
      author: nameOf(change.author),
      fields: type === FILE_UID ? await withPictures(reader, change, fields) : fields,
      alsoPublishes: also && (await differences.ofDocuments(type, also.before, also.after)),
      editedAfterPublish: change.editedAfterPublish,
    };
  }

  const shown: SetDocument[] = [];
  for (const { type: uid, documentId, ...found } of documents) {
    const versions = await Promise.all(found.changes.map(showChange));
    versions.sort((a, b) => Number(b.locale === mainLocale) - Number(a.locale === mainLocale));
    shown.push({
      uid,
      documentId,
      typeName: displayName(strapi.content.model(uid)),
      title: versions[0]?.title ?? (await addTitles(reader, [{ uid, documentId }]))[0]!.title ?? documentId,
      versions,
      conflicts: await Promise.all(found.conflicts.map((conflict) => showConflict(differences, conflict))),
      problems: found.problems.map(({ kind, stops, locale, path, message }) => ({
        kind,
        stops,
        locale,
        path,
        message,
      })),
    });
  }
  return shown;
}

export async function showReview(reader: Reader, review: Content.Review): Promise<SetReview> {
  const { version, total, counts, readsAll } = review;
  // A draft that was changed outside the set stops nothing once the reviewer has been shown it.
  const problems = review.problems.filter(({ kind }) => kind !== 'changed-outside');
  const stopsMerge = counts.conflicts > 0 || problems.some(({ stops }) => stops === 'merge');
  return {
    version,
    total,
    counts,
    readsAll,
    pageCount: Math.ceil(total / DOCUMENTS_PER_PAGE),
    stops: { merge: stopsMerge, publish: stopsMerge || problems.length > 0 },
    types: Object.entries(review.types).map(([uid, count]) => ({
      uid,
      count,
      name: displayName(reader.strapi.content.model(uid)),
    })),
    documents: await showDocuments(reader, review.documents),
  };
}

/** The engine's refusal names documents by type and id, which suits an agent. A person gets their titles. */
export async function withTitlesInErrors<Result>(reader: Reader, work: Promise<Result>): Promise<Result> {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof errors.ApplicationError)) throw error;
    const { conflicts = [], problems = [] } = (error.details ?? {}) as Partial<Content.Review>;
    const named = [...conflicts, ...problems].map(({ type, documentId }) => ({ uid: type, documentId }));
    for (const { uid, documentId, title } of await addTitles(reader, named))
      if (title) error.message = error.message.replaceAll(`${uid} ${documentId}`, () => `“${title}”`);
    throw error;
  }
}
