import { errors, FILE_UID, z, type Content, type Core } from 'mortise-cms/internal';
import { usedBy } from '../../../shared/used-by.ts';
import { READ, UPDATE } from '../access.ts';
import { fileToChange } from '../files/media-file.ts';
import { findFolder } from '../folders/tree.ts';
import { description, fileName, focalPoint } from '../processing/input.ts';
import { serviceOf } from '../services.ts';
import { CHANGES, registerMediaTool, type ToolCall } from './define.ts';
import { readAsset } from './read-tools.ts';
import { assetIds, assetIdsOf, dryRun, failures, id, ids, item, oneItem, toRef } from './shapes.ts';

interface BatchResult {
  done: Content.Values[];
  failed: { id: number; reason: string }[];
}

/** All assets share one commit. One that is refused is reported, and does not hold up the others. */
function forEachAsset(
  strapi: Core.Strapi,
  fileIds: number[],
  work: (id: number) => Promise<Content.Values>,
): Promise<BatchResult> {
  return strapi.db.transaction(async () => {
    const outcome: BatchResult = { done: [], failed: [] };
    for (const assetId of new Set(fileIds)) {
      try {
        outcome.done.push(await strapi.db.transaction(() => work(assetId)));
      } catch (error) {
        if (!(error instanceof errors.ApplicationError)) throw error;
        outcome.failed.push({ id: assetId, reason: error.message });
      }
    }
    return outcome;
  });
}

const deleteInput = z
  .strictObject({ ...assetIds, dryRun })
  .refine((args) => assetIdsOf(args).length > 0, { path: ['ids'], message: 'Give the ids of the files.' });

async function deleteAssets(args: z.output<typeof deleteInput>, call: ToolCall): Promise<Content.Values> {
  const { strapi, options } = call;
  const hashes: string[] = [];
  const documentIds: string[] = [];
  const { done, failed } = await forEachAsset(strapi, assetIdsOf(args), async (assetId) => {
    const asset = await readAsset(assetId, call);
    const file = await fileToChange(strapi, assetId, options);
    const remove = (): Promise<{ hash: string }> => serviceOf(strapi, 'upload').remove(file, options);
    if (args.dryRun) {
      await strapi.db.rehearse(remove);
      documentIds.push(file.documentId);
    } else hashes.push((await remove()).hash);
    return asset;
  });
  if (hashes.length > 0) await serviceOf(strapi, 'retention').settle(hashes);
  const uses = await usedBy(strapi, { uid: FILE_UID, documentIds }, options.guard);
  return { dryRun: args.dryRun, deleted: done, failed, totalFileNumber: done.length, usedBy: uses };
}

export function registerAssetTools(strapi: Core.Strapi): void {
  const common = { ...CHANGES, permissions: [READ, UPDATE] };

  registerMediaTool(strapi, {
    ...common,
    name: 'media_update_asset',
    title: 'Media: update asset',
    description:
      'Changes the name, alternative text, caption or focal point of a media file. "" erases a text; null leaves it.',
    action: 'update',
    input: z.strictObject({
      id,
      name: fileName.min(1).optional(),
      alternativeText: description.nullish(),
      locale: z.string().optional().describe('Sets alternativeText for this locale only'),
      caption: description.nullish(),
      focalPoint: focalPoint.optional().describe('Percent from the top left'),
    }),
    output: oneItem,
    preview: async (args, call) => ({ change: { asset: await readAsset(args.id, call), becomes: args } }),
    async run({ id: assetId, locale, ...info }, call) {
      if (Object.values(info).every((value) => value == null))
        throw new errors.ValidationError(
          'Give name, alternativeText or caption, or focalPoint. To erase a text, give "".',
        );
      const { alternativeText, ...shared } = info;
      if (locale !== undefined && (alternativeText == null || Object.values(shared).some((value) => value != null)))
        throw new errors.ValidationError(
          'With locale, give only alternativeText. The rest is the same in all locales.',
        );
      const changes = locale === undefined ? info : { alternativeTexts: { [locale]: alternativeText! } };
      await serviceOf(strapi, 'upload').updateFileInfo(assetId, changes, call.options);
      const unchanged = Object.entries(info).flatMap(([name, value]) => (value === null ? [name] : []));
      return { data: await readAsset(assetId, call), ...(unchanged.length > 0 && { unchanged }) };
    },
  });

  registerMediaTool(strapi, {
    ...common,
    name: 'media_move_assets',
    title: 'Media: move assets',
    description: 'Moves media files to a folder. Their URLs stay the same.',
    action: 'update',
    input: z.strictObject({ ids, folder: id.nullable().describe('null is the root') }),
    output: z.object({ destinationFolder: item.nullable(), moved: z.array(item), failed: failures }),
    async run({ ids: fileIds, folder }, call) {
      const destinationFolder = toRef(folder && (await findFolder(strapi, folder, call.options)));
      const { done, failed } = await forEachAsset(strapi, fileIds, async (assetId) => {
        await serviceOf(strapi, 'upload').updateFileInfo(assetId, { folder }, call.options);
        return readAsset(assetId, call);
      });
      return { destinationFolder, moved: done, failed };
    },
  });

  registerMediaTool(strapi, {
    ...common,
    name: 'media_delete_assets',
    title: 'Media: delete assets',
    description:
      'Deletes media files: their URLs stop working and documents stop showing them. media_restore undoes it.',
    action: 'delete',
    input: deleteInput,
    output: z.object({ dryRun: z.boolean(), deleted: z.array(item), failed: failures, totalFileNumber: z.number() }),
    preview: async (args, call) =>
      args.dryRun ? { changesNothing: true } : { change: await deleteAssets({ ...args, dryRun: true }, call) },
    run: deleteAssets,
  });
}
