import { Readable } from 'node:stream';
import yazl from 'yazl';
import { guardText } from './text-guard.ts';

/** Only a `string` is kept from being converted. A `plain` value is a date, a time or a boolean. */
export type OutputCell = string | number | { plain: string };
/** Rows come a page at a time, and the first row is the header. */
export type Pages = AsyncIterable<OutputCell[][]> | Iterable<OutputCell[][]>;

/** A spreadsheet shows, and then saves, no more characters of a number than this. */
const LONGEST_NUMBER = 11;

function csvCell(cell: OutputCell, hasDecimalComma: boolean): string {
  if (typeof cell === 'object') return cell.plain;
  if (typeof cell === 'string') return cell && `"${guardText(cell).replaceAll('"', '""')}"`;
  // The added zero keeps 1.234 from being read as a thousand and more.
  const text = String(cell)
    .replace(/^-?[1-9]\d{0,2}\.\d{3}$/, '$&0')
    .replace('.', hasDecimalComma ? ',' : '.');
  return text.length > LONGEST_NUMBER ? `'${text}` : text;
}

export async function* writeCsv(pages: Pages, hasDecimalComma: boolean = false): AsyncGenerator<string> {
  const line = (row: OutputCell[]): string =>
    `${row.map((cell) => csvCell(cell, hasDecimalComma)).join(hasDecimalComma ? ';' : ',')}\r\n`;
  // The byte order mark tells Excel that the file is UTF-8.
  yield '\uFEFF';
  for await (const rows of pages) yield rows.map(line).join('');
}

const XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SCHEMAS = 'http://schemas.openxmlformats.org';
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATIONSHIPS = `${SCHEMAS}/officeDocument/2006/relationships`;
const [TEXT_STYLE, HEADER_STYLE] = [1, 2];

const escapeXml = (text: string): string =>
  text
    .replace(
      /_(?=x[\dA-Fa-f]{4})|[^\t\n\x20-\uFFFD]/g,
      (sign) => `_x${sign.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`,
    )
    .replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

export const columnName = (index: number): string =>
  (index >= 26 ? columnName(Math.floor(index / 26) - 1) : '') + String.fromCharCode(65 + (index % 26));

function xlsxCell(cell: OutputCell, column: number, row: number): string {
  const reference = `r="${columnName(column)}${row}"`;
  if (typeof cell === 'number') return `<c ${reference}><v>${cell}</v></c>`;
  const text = typeof cell === 'string' ? cell : cell.plain;
  const start = `<c ${reference} s="${row === 1 ? HEADER_STYLE : TEXT_STYLE}"`;
  return text ? `${start} t="inlineStr"><is><t xml:space="preserve">${escapeXml(text)}</t></is></c>` : `${start}/>`;
}

async function* worksheet(pages: Pages): AsyncGenerator<string> {
  yield (
    `${XML}<worksheet ${MAIN}><sheetViews><sheetView workbookViewId="0">` +
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>' +
    '<sheetFormatPr defaultColWidth="22" defaultRowHeight="15"/><sheetData>'
  );
  let number = 0;
  for await (const rows of pages)
    yield rows
      .map((row) => `<row r="${++number}">${row.map((cell, column) => xlsxCell(cell, column, number)).join('')}</row>`)
      .join('');
  yield '</sheetData></worksheet>';
}

const relationships = (targets: Record<string, string>): string =>
  `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${Object.entries(targets)
    .map(
      ([type, target], index) =>
        `<Relationship Id="rId${index + 1}" Type="${RELATIONSHIPS}/${type}" Target="${target}"/>`,
    )
    .join('')}</Relationships>`;

const override = (part: string, type: string): string =>
  `<Override PartName="/xl/${part}.xml" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`;

/** The number format 49 is Text, so a cell also stays text when someone edits it. */
const FIXED_PARTS = {
  '[Content_Types].xml':
    `<Types xmlns="${SCHEMAS}/package/2006/content-types">` +
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>' +
    '<Default Extension="xml" ContentType="application/xml"/>' +
    `${override('workbook', 'sheet.main')}${override('worksheets/sheet1', 'worksheet')}${override('styles', 'styles')}</Types>`,
  '_rels/.rels': relationships({ officeDocument: 'xl/workbook.xml' }),
  'xl/_rels/workbook.xml.rels': relationships({ worksheet: 'worksheets/sheet1.xml', styles: 'styles.xml' }),
  'xl/workbook.xml': `<workbook ${MAIN} xmlns:r="${RELATIONSHIPS}"><sheets><sheet name="Documents" sheetId="1" r:id="rId1"/></sheets></workbook>`,
  'xl/styles.xml':
    `<styleSheet ${MAIN}><fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>` +
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>' +
    '<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>' +
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>' +
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="3">' +
    '<xf numFmtId="0" fontId="0" xfId="0"/><xf numFmtId="49" fontId="0" xfId="0" applyNumberFormat="1"/>' +
    '<xf numFmtId="49" fontId="1" xfId="0" applyNumberFormat="1" applyFont="1"/></cellXfs>' +
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>',
};

export function writeXlsx(pages: Pages): Readable {
  const zip = new yazl.ZipFile();
  const output = zip.outputStream as Readable;
  for (const [name, xml] of Object.entries(FIXED_PARTS)) zip.addBuffer(Buffer.from(XML + xml), name);
  const sheet = Readable.from(worksheet(pages), { objectMode: false });
  // The library passes on neither the errors of its input nor the end of its reader.
  sheet.on('error', (error) => output.destroy(error));
  output.on('close', () => sheet.destroy());
  zip.addReadStream(sheet, 'xl/worksheets/sheet1.xml');
  zip.end();
  return output;
}
