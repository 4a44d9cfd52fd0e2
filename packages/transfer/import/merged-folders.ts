import { FILE_UID, FOLDER_UID, type Model, type StoredRow, type Values } from '../../content/index.ts';
import { errors } from '../../utils/index.ts';
import { quoted } from '../archive/limits.ts';

interface Folder {
  pathId: number;
  parent: string | undefined;
}

const firstLink = (references: unknown): string | undefined => (references as string[] | null)?.[0];

/** Each site numbers its folders by itself, and paths are made of those numbers, so a merge must work them out anew. */
export class MergedFolders {
  readonly #folders = new Map<string, Folder>();
  #highest = 0;

  addFromSite(row: StoredRow): void {
    this.#folders.set(row.documentId, { pathId: row.pathId as number, parent: firstLink(row.parent) });
    this.#highest = Math.max(this.#highest, row.pathId as number);
  }

  /** Call it once the site's folders are known. */
  addFromArchive(row: StoredRow): void {
    const pathId = this.#folders.get(row.documentId)?.pathId ?? ++this.#highest;
    this.#folders.set(row.documentId, { pathId, parent: firstLink(row.parent) });
  }

  /** Gives the path fields of a file or folder, and nothing for another type. */
  placeOf({ uid }: Model, row: StoredRow): Values {
    if (uid === FILE_UID) return { folderPath: this.#pathOf(firstLink(row.folder)) };
    if (uid !== FOLDER_UID) return {};
    return { pathId: this.#folders.get(row.documentId)!.pathId, path: this.#pathOf(row.documentId) };
  }

  #pathOf(documentId: string = ''): string {
    const steps: number[] = [];
    for (let folder = this.#folders.get(documentId); folder; folder = this.#folders.get(folder.parent ?? ''))
      if (steps.unshift(folder.pathId) > this.#folders.size)
        throw new errors.ValidationError(
          `The folder ${quoted(documentId)} would be inside itself. Move it at the source and export again.`,
        );
    return `/${steps.join('/')}`;
  }
}
