import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { CsvError, parse } from 'csv-parse';
import { invalid, LIMITS, megabytes, quoted } from '../limits.ts';
import type { ImportOptions } from '../options.ts';
import { isEmpty, type Row, type Sheet } from './sheet.ts';
import { unguardText } from './text-guard.ts';

const DELIMITERS = [',', ';', '\t', '|'];
const DELIMITER_NAMES: Record<string, string> = { comma: ',', semicolon: ';', tab: '\t', '\\t': '\t' };
const SEPARATOR_LINE = /^"?sep=(.)"?[,;\t]*(?:\r\n|\r|\n)/i;

/** A byte order mark is surer than an option. Without one, only UTF-16 has zeros among its first bytes. */
function encodingOf(start: Buffer, given: string | undefined): string {
  const mark = start.toString('hex', 0, 3);
  if (mark === 'efbbbf') return 'utf-8';
  if (mark.startsWith('fffe')) return 'utf-16le';
  if (mark.startsWith('feff')) return 'utf-16be';
  try {
    if (given) return new TextDecoder(given).encoding;
  } catch {
    throw invalid(`The option encoding takes a name such as utf-8, windows-1252 or shift_jis, not ${quoted(given!)}.`);
  }
  return start[1] === 0 ? 'utf-16le' : start[0] === 0 ? 'utf-16be' : 'utf-8';
}

function wrongEncoding(chunk: Buffer, linesBefore: number, encoding: string): Error {
  const lines = chunk.toString('latin1').split('\n');
  const index = lines.findIndex((line) => Buffer.from(line, 'latin1').toString().includes('\uFFFD'));
  const word = Buffer.from(/\w{0,20}[\x80-\xff][\w\x80-\xff]{0,20}/.exec(lines[index] ?? '')?.[0] ?? '', 'latin1');
  const readings = ['windows-1252', 'windows-1250', 'windows-1251', 'macintosh'].map(
    (name) => `${name} reads ${quoted(new TextDecoder(name).decode(word, { stream: true }))}`,
  );
  return invalid(
    `Line ${linesBefore + Math.max(index, 0) + 1} is not ${encoding.toUpperCase()}, and the file does not say which ` +
      `encoding it has. Save it as "CSV UTF-8", or set the option encoding${word.length > 0 ? `: ${readings.join(', ')}` : ''}.`,
  );
}

async function* decode(path: string, encoding: string): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  let lines = 0;
  function textOf(chunk?: Buffer): string {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw wrongEncoding(chunk ?? Buffer.alloc(0), lines, encoding);
    }
  }
  for await (const chunk of createReadStream(path)) {
    const text = textOf(chunk as Buffer);
    if (text.includes('\0')) throw invalid('The file is neither text nor an XLSX workbook. Save it as CSV or XLSX.');
    lines += text.split('\n').length - 1;
    yield text;
  }
  yield textOf();
}

/** A spreadsheet does not show a `sep=` line, and shows a cell with line breaks as one row. */
async function* readRows(path: string, encoding: string, delimiter: string): AsyncGenerator<Row> {
  async function* text(): AsyncGenerator<string> {
    let [isFirst, lineLength] = [true, 0];
    for await (const chunk of decode(path, encoding)) {
      // The parser's own limit does not count empty cells.
      lineLength = /[\r\n]/.test(chunk) ? 0 : lineLength + chunk.length;
      if (lineLength > LIMITS.rowBytes) throw invalid(`A line is longer than ${megabytes(LIMITS.rowBytes)}.`);
      yield isFirst ? chunk.replace(SEPARATOR_LINE, '') : chunk;
      isFirst = false;
    }
  }
  const parser = parse({
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    relax_quotes: true,
    max_record_size: LIMITS.rowBytes,
  });
  let number = 0;
  try {
    for await (const cells of pipeline(text(), parser, () => {}) as AsyncIterable<string[]>) {
      number++;
      if (!cells.every(isEmpty)) yield { number, cells: cells.map(unguardText) };
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const tooLong = error.code === 'CSV_MAX_RECORD_SIZE' ? `is larger than ${megabytes(LIMITS.rowBytes)}, or ` : '';
    throw invalid(`Row ${Number(error.records) + 1} ${tooLong}opens a quote (") that is never closed.`);
  }
}

/** Gives the file as each possible delimiter would split it. */
export function openCsv(path: string, start: Buffer, options: ImportOptions): Sheet[] {
  const encoding = encodingOf(start, options.encoding);
  const given = options.delimiter && (DELIMITER_NAMES[options.delimiter] ?? options.delimiter);
  if (given && !/^[^"\r\n]$/.test(given))
    throw invalid('The option delimiter takes one character, or comma, semicolon or tab.');
  const named = given || SEPARATOR_LINE.exec(new TextDecoder(encoding).decode(start))?.[1];
  return (named ? [named] : DELIMITERS).map((delimiter) => ({
    readAs: { format: 'csv', encoding, delimiter },
    rows: () => readRows(path, encoding, delimiter),
  }));
}
