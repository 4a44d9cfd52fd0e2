import { z, type Content } from 'mortise-cms/internal';
import type { Folder } from '../folders/tree.ts';

export const id = z.int().min(1);
export const ids = z.array(id).min(1).max(100);
/** Deleting and restoring both take either name. */
export const assetIds = { ids: ids.optional(), assetIds: ids.optional().describe('The same as ids') };
export const assetIdsOf = (args: { ids?: number[]; assetIds?: number[] }): number[] => [
  ...new Set([...(args.ids ?? []), ...(args.assetIds ?? [])]),
];
export const dryRun = z.boolean().default(true).describe('Only previews, unless false.');

export const WITH_FOLDER = Object.freeze({ folder: { fields: ['name'] } });

const text = z.string().nullable();
const number = z.number().nullable();
const folderRef = z.object({ id: z.number(), name: z.string() }).nullable();

export const assetSchema = z.object({
  id: z.number(),
  name: z.string(),
  alternativeText: text,
  caption: text,
  url: z.string(),
  mime: z.string(),
  size: z.number().describe('kB'),
  width: number,
  height: number,
  ext: text,
  folder: folderRef,
  createdAt: text,
  updatedAt: text,
});

/** Only media_get_asset spells an item's fields out, which keeps the tool list short. */
export const item = z.looseObject({ id: z.number() });
export const oneItem = z.object({ data: item });
export const failures = z.array(z.object({ id: z.number(), reason: z.string() }));

export function toRef(folder: unknown): { id: number; name: string } | null {
  const linked = folder as Folder | null | undefined;
  return linked ? { id: linked.id, name: linked.name } : null;
}

export const toAsset = (file: Content.Document): Content.Values => ({
  ...Object.fromEntries(Object.keys(assetSchema.shape).map((name) => [name, file[name] ?? null])),
  ...(file.alternativeTexts != null && { alternativeTexts: file.alternativeTexts }),
  ...(file.focalPoint != null && { focalPoint: file.focalPoint }),
  folder: toRef(file.folder),
});

export function toFolder(folder: Folder): Content.Values {
  const { name, createdAt = null, updatedAt = null } = folder;
  return { id: folder.id, name, parent: toRef(folder.parent), createdAt, updatedAt };
}
