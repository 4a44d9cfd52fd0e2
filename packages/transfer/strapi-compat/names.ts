// Strapi derives the names of its tables and columns from the schemas, by these rules.
import { createHash } from 'node:crypto';
import snakeCase from 'lodash/snakeCase.js';

const LONGEST_NAME = 55;
const HASH_LENGTH = 5;

function shorten(part: string, length: number): string {
  if (part.length <= length) return part;
  const hash = createHash('shake256', { outputLength: 3 }).update(part).digest('hex');
  return part.slice(0, length - HASH_LENGTH) + hash.slice(0, HASH_LENGTH);
}

/** The parts of a long name share the room that is left in turns, and each that does not fit ends in a hash. */
function nameOf(parts: string[], suffix?: string, prefix?: string): string {
  const join = (middle: string[]): string => [prefix ?? [], middle, suffix ?? []].flat().join('_');
  const lengths = parts.map(() => 0);
  let room = LONGEST_NAME - join(parts.map(() => '')).length;
  for (let turn = 0; turn < LONGEST_NAME; turn++)
    for (const [index, part] of parts.entries())
      if (room > 0 && part.length > turn) [lengths[index], room] = [turn + 1, room - 1];
  return join(parts.map((part, index) => shorten(part, lengths[index]!)));
}

export const tableName = (collectionName: string): string => nameOf([collectionName]);

export const componentsTableName = (collectionName: string): string => nameOf([collectionName], 'cmps');

export const linkTableName = (collectionName: string, attribute: string, suffix: 'lnk' | 'mph'): string =>
  nameOf([snakeCase(tableName(collectionName)), snakeCase(attribute)], suffix);

export const columnName = (name: string, suffix?: 'id' | 'ord' | 'type', prefix?: 'inv'): string =>
  nameOf([snakeCase(name)], suffix, prefix);
