// Puts the rules of text.ts into the database, so that an index stays right whichever client writes a row.
import type { Database } from './database.ts';
import type { Migration } from './migrations.ts';
import { CASE_VARIANTS, lettersOf, MARKS, PREFIX_LENGTH, SHORT_I, SPELLINGS, type Replacements } from './text.ts';

/** A prefix is made from no more characters than this, however many of them are accents. */
const SOURCE_LENGTH = PREFIX_LENGTH * 4;
/** Hangul syllables decompose by arithmetic, which saves 11,172 rows. */
const [FIRST_SYLLABLE, LAST_SYLLABLE] = [0xac00, 0xd7a3];
const LAST_DECOMPOSED = 0x2ffff;
const BLOCK = 256;

const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;

const replacing = (replacements: Replacements, expression: string): string =>
  replacements.reduce((inner, [from, to]) => `replace(${inner}, ${literal(from)}, ${literal(to)})`, expression);

export const isPlainInSqlite = (text: string): string =>
  `(length(${text}) = length(cast(${text} as blob)) and instr(${text}, char(1)) = 0)`;

/** The start of `lettersOf(text)`, in SQL that needs no function of ours and so runs in any SQLite client. */
export function prefixInSqlite(text: string): string {
  const syllable = `(unicode(rest) - ${FIRST_SYLLABLE})`;
  return `(with recursive walk(rest, done) as (
      select ${replacing(SHORT_I, `substr(${text}, 1, ${SOURCE_LENGTH})`)}, ''
      union all
      select substr(rest, 2), done || case when unicode(rest) between ${FIRST_SYLLABLE} and ${LAST_SYLLABLE}
        then char(0x1100 + ${syllable} / 588, 0x1161 + ${syllable} % 588 / 28) || iif(${syllable} % 28, char(0x11a7 + ${syllable} % 28), '')
        else coalesce((select letters from mortise_letters where source = substr(rest, 1, 1)), substr(rest, 1, 1)) end
      from walk where length(rest) > 0 and length(done) < ${PREFIX_LENGTH})
    select substr(done, 1, ${PREFIX_LENGTH}) from walk where length(rest) = 0 or length(done) >= ${PREFIX_LENGTH})`;
}

let lettersJson: string | undefined;

/** Maps each character that `lettersOf` changes to its letters. */
function changedLetters(): Record<string, string> {
  const letters: Record<string, string> = {};
  for (let first = 0; first < LAST_DECOMPOSED; first += BLOCK) {
    const codes: number[] = [];
    for (let code = first; code < first + BLOCK; code++) if (code < FIRST_SYLLABLE || code > 0xdfff) codes.push(code);
    const block = String.fromCodePoint(...codes);
    if (lettersOf(block) === block) continue;
    for (const character of block) if (lettersOf(character) !== character) letters[character] = lettersOf(character);
  }
  return letters;
}

async function createLetterTable(db: Database): Promise<void> {
  lettersJson ??= JSON.stringify(changedLetters());
  await db.write('create table mortise_letters (source text primary key, letters text not null) without rowid');
  await db.write('insert into mortise_letters select key, value from json_each(?)', [lettersJson]);
}

/** No function calls another, because PostgreSQL rebuilds an index without the app's search path. */
async function createFunctions(db: Database): Promise<void> {
  const icu = (text: string): string => `${text} collate "und-x-icu"`;
  const withoutCase = (text: string): string => `lower(upper(${icu(text)})) collate "C"`;
  const decompose = (text: string): string =>
    `replace(replace(${withoutCase(`normalize(${replacing(SHORT_I, text)}, nfkd)`)}, 'ς', 'σ'), chr(1), '')`;
  const removeAccents = (text: string): string => replacing(SPELLINGS, `regexp_replace(${text}, '${MARKS}', '', 'g')`);
  const caseOf = (text: string): string =>
    `case source when lower(${text}) then '0' when upper(${text}) then '2' else '1' end`;
  const ascii = 'source collate "C"';
  const bodies = {
    fold_case: {
      plain: `lower(${ascii})`,
      other: `work := ${replacing(CASE_VARIANTS, withoutCase('source'))};
        return case when work is nfc normalized then work else normalize(work, nfc) end`,
    },
    sort_key: {
      plain: `lower(${ascii}) || chr(1) || chr(1) || ${caseOf(ascii)} || source`,
      other: `work := ${decompose('source')};
        return ${removeAccents('work')} || chr(1) || work || chr(1) || ${caseOf(icu('source'))} || source`,
    },
    sort_prefix: {
      plain: `lower(left(${ascii}, ${PREFIX_LENGTH}))`,
      other: `return left(${removeAccents(decompose(`left(source, ${SOURCE_LENGTH})`))}, ${PREFIX_LENGTH})`,
    },
  };
  for (const [name, { plain, other }] of Object.entries(bodies))
    await db.write(
      `create or replace function mortise_${name}(source text) returns text
       language plpgsql immutable strict parallel safe cost 10 as $$
       declare work text collate "C";
       begin
         if octet_length(source) = length(source) and strpos(${ascii}, chr(1)) = 0 then return ${plain}; end if;
         ${other};
       end $$`,
    );
}

export const textMigrations: Migration[] = [
  (_knex, db) => (db.dialect.name === 'sqlite' ? createLetterTable(db) : createFunctions(db)),
];
