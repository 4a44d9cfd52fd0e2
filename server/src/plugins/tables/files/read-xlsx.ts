import { posix } from 'node:path';
import { suggest } from 'mortise-cms/internal';
import { invalid, LIMITS, megabytes, quoted } from '../limits.ts';
import { isEmpty, type Cell, type NumberCell, type Row, type Sheet } from './sheet.ts';
import type { WorkbookParts, XmlHandlers } from './workbook-parts.ts';

type Format = Omit<NumberCell, 'number'>;

/** The texts that a workbook's cells refer to can be as large as the table, so they are not kept in memory. */
export interface SharedStrings {
  addString(index: number, text: string): void;
  string(index: number): string | undefined;
}

/** XML cannot hold control characters, so a workbook spells them as _x000D_. */
const unescape = (text: string): string =>
  text.replace(/_x([\dA-Fa-f]{4})_/g, (_all, code: string) => String.fromCharCode(parseInt(code, 16)));

const tooLarge = (): Error => invalid(`A row of the workbook is larger than ${megabytes(LIMITS.rowBytes)}.`);

/** Collects the text of a cell or a shared string. It joins the runs of rich text, and leaves out phonetic guides. */
class TextCollector {
  text: string | undefined;
  #isInText = false;
  #isInGuide = false;

  toggle(name: string, isOpen: boolean): void {
    if (name === 'rPh') this.#isInGuide = isOpen;
    if (name !== 't' && name !== 'v') return;
    this.#isInText = isOpen && !this.#isInGuide;
    this.text ??= '';
  }

  add(text: string): void {
    if (this.#isInText && (this.text += text).length > LIMITS.rowBytes) throw tooLarge();
  }
}

/** The numbers of the built-in formats are fixed by ECMA-376, part 1, 18.8.30. */
function formatOf(id: number, code: string | undefined): Format {
  const among = (...ranges: [number, number][]): boolean => ranges.some(([from, to]) => id >= from && id <= to);
  if (code === undefined) {
    if (id === 46) return { format: 'duration' };
    if (among([18, 21], [32, 33], [45, 47])) return { format: 'time' };
    return among([14, 22], [27, 36], [50, 58]) ? { format: 'date' } : {};
  }
  const bare = code.slice(0, 255).replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general/gi, '');
  if (/[dy]|mmm/i.test(bare)) return { format: 'date' };
  if (/[hs]/i.test(bare)) return { format: /\[h/i.test(bare) ? 'duration' : 'time' };
  return /^0{2,}$/.test(bare) ? { digits: bare.length } : {};
}

async function readFormats(parts: WorkbookParts, part: string): Promise<Format[]> {
  const [codes, formats] = [new Map<string, string>(), [] as Format[]];
  let isInCells = false;
  await parts.read(part, {
    open(name, { numFmtId = '0', formatCode = '' }) {
      if (name === 'numFmt') codes.set(numFmtId, formatCode);
      if (name === 'cellXfs') isInCells = true;
      if (name === 'xf' && isInCells) formats.push(formatOf(Number(numFmtId), codes.get(numFmtId)));
    },
    close: (name) => void (isInCells &&= name !== 'cellXfs'),
  });
  return formats;
}

async function readStrings(parts: WorkbookParts, part: string, strings: SharedStrings): Promise<void> {
  let [index, item] = [0, new TextCollector()];
  const handlers: XmlHandlers = {
    open: (name) => (name === 'si' ? void (item = new TextCollector()) : item.toggle(name, true)),
    text: (text) => item.add(text),
    close: (name) => (name === 'si' ? strings.addString(index++, unescape(item.text ?? '')) : item.toggle(name, false)),
  };
  for await (const _ of parts.parse(part, handlers));
}

/** Gives the parts that a part refers to, by their ids and by the last word of their types. */
async function readRelationships(parts: WorkbookParts, part: string): Promise<Map<string, string>> {
  const [folder, targets] = [posix.dirname(part), new Map<string, string>()];
  const list = posix.join(folder, '_rels', `${posix.basename(part)}.rels`);
  if (!parts.has(list)) return targets;
  await parts.read(list, {
    open(name, { Id = '', Type = '', Target = '' }) {
      const target = posix.resolve('/', folder, Target).slice(1);
      if (name === 'Relationship') targets.set(`#${Id}`, target).set(posix.basename(Type), target);
    },
  });
  return targets;
}

function columnOf(reference: string): number {
  let column = 0;
  for (const letter of /^[A-Z]{0,3}/.exec(reference.toUpperCase())![0])
    column = column * 26 + letter.charCodeAt(0) - 64;
  return column - 1;
}

async function* readRows(
  parts: WorkbookParts,
  part: string,
  formats: Format[],
  strings: SharedStrings,
  merged: NonNullable<Sheet['mergedByColumn']>,
): AsyncGenerator<Row> {
  const ready: Row[] = [];
  let row: Row = { number: 0, cells: [] };
  let [column, size, hasFormula, value, cell] = [-1, 0, false, new TextCollector(), {} as Record<string, string>];

  function finishCell(): Cell {
    const { text } = value;
    if (!text && hasFormula && (text === undefined || cell.t !== 'str'))
      return { error: 'has a formula whose result was not saved. Open the file in a spreadsheet and save it again' };
    if (!text) return '';
    if (cell.t === 's') return strings.string(Number(text)) ?? { error: 'refers to a text that the workbook lacks' };
    if (cell.t === 'b') return String(text === '1' || text === 'true');
    if (cell.t === 'e') return { error: `shows the error ${quoted(text)}` };
    if ((cell.t ?? 'n') !== 'n' || !Number.isFinite(Number(text))) return unescape(text);
    return { number: Number(text), ...formats[Number(cell.s ?? 0)] };
  }

  const handlers: XmlHandlers = {
    open(name, attributes) {
      if (name === 'row') {
        row = { number: Math.max(Number(attributes.r) || 0, row.number + 1), cells: [] };
        [column, size] = [-1, 0];
      } else if (name === 'c') {
        [cell, hasFormula, value] = [attributes, false, new TextCollector()];
        column = attributes.r ? columnOf(attributes.r) : column + 1;
      } else if (name === 'mergeCell') {
        const [range, firstRow, lastRow] = /^[A-Z]{1,3}(\d+):[A-Z]{1,3}(\d+)$/.exec(attributes.ref ?? '') ?? [];
        if (range && firstRow !== lastRow && Number(firstRow) > (merged.get(columnOf(range))?.firstRow ?? 0))
          merged.set(columnOf(range), { range, firstRow: Number(firstRow) });
      } else if (name === 'f') hasFormula = true;
      else value.toggle(name, true);
    },
    text: (text) => value.add(text),
    close(name) {
      if (name === 'row' && !row.cells.every(isEmpty)) ready.push(row);
      if (name !== 'c') return value.toggle(name, false);
      const finished = finishCell();
      if (finished === '' || column < 0) return;
      if (column >= LIMITS.columns) throw invalid(`Row ${row.number} has more than ${LIMITS.columns} columns.`);
      if (typeof finished === 'string' && (size += finished.length) > LIMITS.rowBytes) throw tooLarge();
      while (row.cells.length < column) row.cells.push('');
      row.cells[column] = finished;
    },
  };
  for await (const _ of parts.parse(part, handlers)) yield* ready.splice(0);
}

/** Gives the named sheet, or else all that are not hidden. */
export async function openXlsx(
  parts: WorkbookParts,
  strings: SharedStrings,
  wanted: string | undefined,
): Promise<Sheet[]> {
  const main = (await readRelationships(parts, '')).get('officeDocument') ?? 'xl/workbook.xml';
  if (!parts.has(main) || !/workbook[^/]*\.xml$/i.test(main))
    throw invalid('The file is an archive but no XLSX workbook. Export it from your spreadsheet as XLSX or CSV.');
  const related = await readRelationships(parts, main);
  const sheets: { name: string; part: string; isHidden: boolean }[] = [];
  let is1904 = false;
  await parts.read(main, {
    open(element, { name = '', state = 'visible', date1904, ...rest }) {
      if (element === 'workbookPr') is1904 ||= date1904 === '1' || date1904 === 'true';
      const part = related.get(`#${Object.entries(rest).find(([key]) => key.endsWith(':id'))?.[1]}`);
      if (element === 'sheet' && part && !sheets.some((sheet) => sheet.part === part))
        sheets.push({ name, part, isHidden: state !== 'visible' });
    },
  });
  const chosen = sheets.filter(({ name, isHidden }) =>
    wanted ? name.toLowerCase() === wanted.toLowerCase() : !isHidden,
  );
  const names = sheets.map(({ name }) => name);
  if (wanted && chosen.length === 0)
    throw invalid(`The workbook has no sheet ${quoted(wanted)}. ${suggest(wanted, names)}`);
  const [styles, shared] = [related.get('styles'), related.get('sharedStrings')];
  const formats = styles && parts.has(styles) ? await readFormats(parts, styles) : [];
  if (shared && parts.has(shared)) await readStrings(parts, shared, strings);
  return chosen.map(({ name, part }): Sheet => {
    const mergedByColumn: Sheet['mergedByColumn'] = new Map();
    return {
      readAs: { format: 'xlsx', sheet: name },
      is1904,
      mergedByColumn,
      rows: () => readRows(parts, part, formats, strings, mergedByColumn),
    };
  });
}
