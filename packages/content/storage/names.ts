import { createHash } from 'node:crypto';

/** PostgreSQL silently cuts identifiers at 63 bytes. */
const LONGEST_NAME = 63;
const DIGEST_LENGTH = 8;

const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, DIGEST_LENGTH);
const withDigest = (name: string, of: string): string =>
  `${name.slice(0, LONGEST_NAME - DIGEST_LENGTH - 1)}_${digest(of)}`;

export const shortName = (name: string): string => (name.length <= LONGEST_NAME ? name : withDigest(name, name));

/** Index names share one namespace, where table "a_b" with column "c" would meet table "a" with column "b_c". */
export const indexName = (table: string, purpose: string): string =>
  withDigest(`${table}_${purpose}`, `${table} ${purpose}`);

export const snakeCase = (name: string): string =>
  shortName(
    name
      .replace(/([a-z\d])([A-Z])/g, '$1_$2')
      .replace(/[^A-Za-z\d]+/g, '_')
      .toLowerCase(),
  );
