// The SQL that sorts text as a dictionary does, and that finds it through an index of sort prefixes.
import { foldCase, isPlain, PREFIX_LENGTH } from '../../database/index.ts';
import type { Field } from '../schema/model.ts';
import { castTo } from '../storage/columns.ts';
import { hasPrefixIndex } from '../storage/indexes.ts';
import { computedPrefix, storedPrefix } from '../storage/sort-prefixes.ts';
import type { Scope, Sql } from './sql.ts';

/** These characters fold to ASCII letters, which LIKE does not know. Folding drops a dot above after "i". */
const FOLDED_TO_ASCII = 'ßẞſİıŉẚ\u212aﬀﬁﬂﬃﬄﬅﬆ'
  .split('')
  .map((character) => ({ character, letters: foldCase(character) }))
  .concat({ character: '\u0307', letters: 'i' });

/** LIKE takes these characters literally. */
const LITERAL = /[a-z\d ,.@-]{1,100}/g;

/** A quick test that rules out most texts that lack a folded needle, since folding every script is slow. */
export function containsPrefilter(sql: Sql, text: string, needle: string): string | undefined {
  const part = (needle.match(LITERAL) ?? []).reduce((best: string, one) => (one.length > best.length ? one : best), '');
  if (!part) return undefined;
  const others = FOLDED_TO_ASCII.filter(({ letters }) => letters.split('').some((letter) => part.includes(letter)));
  const holdsOther = others.map(({ character }) => `${sql.dialect.position(text, `'${character}'`)} > 0`);
  const unlessAscii = `octet_length(${text}) > length(${text}) and (${holdsOther.join(' or ') || 'false'})`;
  return `(${sql.dialect.holdsInAnyCase(text, sql.bind(part))} or ${unlessAscii})`;
}

export const indexedPrefix = (sql: Sql, { json, row, isInMemory }: Scope, field: Field): string | undefined =>
  !json && !isInMemory && hasPrefixIndex(field) ? storedPrefix(sql.dialect, field.column, row) : undefined;

const plainPrefix = (text: string): string => text.slice(0, PREFIX_LENGTH).toLowerCase();

const prefixOf = (sql: Sql, text: string): string =>
  isPlain(text)
    ? sql.bind(plainPrefix(text))
    : computedPrefix(sql.dialect, castTo('text', sql.bind(text), sql.dialect));

/** SQLite takes no hint about an indexed expression, so the hint goes on the text, which follows it in the index. */
const selective = ({ dialect }: Sql, test: string): string =>
  dialect.name === 'sqlite' ? `likelihood(${test}, 0.0005)` : test;

/** The index finds the texts that have the same letters, and the exact test picks among them. */
export const compileTextEquals = (sql: Sql, text: string, wanted: string, prefix: string): string =>
  `${prefix} = ${prefixOf(sql, wanted)} and ${selective(sql, `${text} = ${sql.bind(wanted)}`)}`;

export function compileTextIn(sql: Sql, text: string, wanted: readonly string[], prefix: string): string {
  const { dialect } = sql;
  const isSqlite = dialect.name === 'sqlite';
  // The "+" keeps SQLite from looking up every text under every prefix.
  const exact = isSqlite
    ? `${selective(sql, `${text} >= ''`)} and ${sql.inList(`+${text}`, wanted)}`
    : sql.inList(text, wanted);
  if (wanted.every(isPlain)) return `${sql.inList(prefix, wanted.map(plainPrefix))} and ${exact}`;
  const list = sql.bind(dialect.list(wanted));
  const prefixes = `select ${computedPrefix(dialect, 'given.value')} from`;
  return isSqlite
    ? `${prefix} in (${prefixes} json_each(${list}) given) and ${exact}`
    : `${prefix} = any(array(${prefixes} unnest(cast(${list} as text[])) given(value))) and ${exact}`;
}

/** Compares by "<", "<=", ">" or ">=". The prefixes decide unless they are equal. */
export function compileTextRange(sql: Sql, text: string, sign: string, bound: string, prefix?: string): string {
  const { dialect } = sql;
  const boundKey = `(select ${dialect.sortKey(castTo('text', sql.bind(bound), dialect))})`;
  const byKey = `${dialect.sortKey(text)} ${sign} ${boundKey}`;
  if (!prefix) return byKey;
  const [strictly, boundPrefix] = [sign[0]!, prefixOf(sql, bound)];
  return `${prefix} ${strictly}= ${boundPrefix} and (${prefix} ${strictly} ${boundPrefix} or ${byKey})`;
}
