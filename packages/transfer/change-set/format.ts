// An exported change set is a .tar.gz with `change-set.json`, its documents as JSON Lines, and the bytes of their files.
// It names documents by documentId alone, since the ids of rows, files and users differ between sites.
import { z } from 'zod';
import { FILE_UID, FOLDER_UID, isDocumentId, type Model } from '../../content/index.ts';
import { shapeOf } from '../import/match-schemas.ts';

export const MANIFEST = 'change-set.json';
export const FORMAT = 1;

const typeSchema = z.object({
  draftAndPublish: z.boolean(),
  localized: z.boolean(),
  /** This describes what each attribute holds. */
  shapes: z.record(z.string(), z.string()),
});

export const manifestSchema = z.object({
  format: z.int(),
  title: z.string(),
  description: z.string().nullable(),
  /** Files of any other provider have no bytes in the archive. */
  provider: z.string(),
  documents: z.int(),
  /** This covers components too. */
  types: z.record(z.string(), typeSchema),
});

const time = z.iso.datetime();
const rowSchema = z.object({
  locale: z.string().max(100),
  isDraft: z.boolean(),
  version: z.int().min(0),
  createdAt: time,
  updatedAt: time,
  publishedAt: time.nullable(),
  values: z.record(z.string(), z.unknown()),
});

export const documentSchema = z.object({
  type: z.string(),
  documentId: z.string().refine(isDocumentId),
  /** These are the document's rows before the set, and as the set leaves them. */
  base: z.array(rowSchema),
  rows: z.array(rowSchema),
  /** These say which text of its source each translation that the set worked on is up to date with. */
  translations: z
    .array(z.object({ locale: z.string(), sourceLocale: z.string(), text: z.record(z.string(), z.unknown()) }))
    .optional(),
  /** The set only uses this file, which is imported if the site lacks it. */
  isOnlyUsed: z.boolean().optional(),
});

export type Manifest = z.output<typeof manifestSchema>;
export type ArchivedRow = z.output<typeof rowSchema>;
export type ArchivedDocument = z.output<typeof documentSchema>;

export const describeType = ({ draftAndPublish, localized, declared }: Model): z.output<typeof typeSchema> => ({
  draftAndPublish,
  localized,
  shapes: Object.fromEntries(declared.map(({ name, attribute }) => [name, shapeOf(attribute)])),
});

/** Each site numbers its own folders. */
export const isOfOneSite = ({ uid }: Model, name: string): boolean =>
  uid === FILE_UID ? name === 'folderPath' : uid === FOLDER_UID && (name === 'pathId' || name === 'path');

export const bytesName = (documentId: string, format: string = ''): string =>
  `files/${Buffer.from(`${documentId}/${format}`).toString('base64url')}`;
