import { isRecord } from '../../utils/index.ts';
import type { Values } from '../schema/model.ts';

/** Gives URLs for the files whose bytes in a set are not at their own URLs yet, by documentId and then by format. */
export type PreviewUrls = (setId: number, documentIds: readonly string[]) => Promise<Map<string, Values>>;

/** Changes the `url` and `formats` of a file, as far as it has those fields. The original's format is named "". */
export function setPreviewUrls(file: Values, urls: Values | undefined): void {
  if (!urls) return;
  if (file.url) file.url = urls[''];
  if (!isRecord(file.formats)) return;
  const formats = Object.entries(file.formats).map(([name, one]) => [name, { ...(one as Values), url: urls[name] }]);
  file.formats = Object.fromEntries(formats);
}
