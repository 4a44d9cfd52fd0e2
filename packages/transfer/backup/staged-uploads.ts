import { mkdirSync, mkdtempSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Scratch } from '../scratch.ts';
import { STAGING_PREFIX } from './manifest.ts';

/** A backup's uploads, unpacked on the disk where they will stay, and out of sight until the rest is known to fit. */
export class StagedUploads {
  readonly #uploadsDir: string;
  readonly #staging: string;
  readonly #names = new Scratch('create table names (id integer primary key, name text);');
  #count = 0;

  constructor(uploadsDir: string) {
    mkdirSync(uploadsDir, { recursive: true });
    this.#uploadsDir = uploadsDir;
    this.#staging = mkdtempSync(join(uploadsDir, STAGING_PREFIX));
  }

  add(name: string, content: AsyncIterable<Buffer>): Promise<void> {
    this.#names.run('insert into names values (?, ?)', ++this.#count, name);
    return writeFile(join(this.#staging, String(this.#count)), content, { flush: true });
  }

  async moveIn(): Promise<void> {
    for (const { id, name } of this.#names.each<{ id: number; name: string }>('select id, name from names')) {
      const path = join(this.#uploadsDir, name);
      await mkdir(dirname(path), { recursive: true });
      await rename(join(this.#staging, String(id)), path);
    }
  }

  close(): Promise<void> {
    this.#names.close();
    return rm(this.#staging, { recursive: true, force: true });
  }
}
