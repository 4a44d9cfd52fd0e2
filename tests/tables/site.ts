import { buffer } from 'node:stream/consumers';
import yazl from 'yazl';

const translated = { pluginOptions: { i18n: { localized: true } } };
const type = (name, attributes, more = {}) => ({
  [`src/api/${name}/content-types/${name}/schema.json`]: {
    kind: 'collectionType',
    collectionName: `${name}s`,
    info: { singularName: name, pluralName: `${name}s`, displayName: name },
    attributes,
    ...more,
  },
});

export const types = {
  ...type('item', {
    sku: { type: 'string', unique: true },
    name: { type: 'string' },
    notes: { type: 'text' },
    unitPrice: { type: 'decimal' },
    ratio: { type: 'float' },
    stock: { type: 'integer', min: 0, description: 'In boxes of ten.' },
    barcode: { type: 'biginteger' },
    active: { type: 'boolean' },
    since: { type: 'date' },
    seen: { type: 'datetime' },
    opens: { type: 'time' },
    size: { type: 'enumeration', enum: ['small', 'large'] },
    extra: { type: 'json' },
    photo: { type: 'media', multiple: false },
    parent: { type: 'relation', relation: 'manyToOne', target: 'api::item.item' },
  }),
  ...type(
    'term',
    { code: { type: 'string' }, word: { type: 'string', ...translated }, rank: { type: 'integer' } },
    translated,
  ),
};

export function zip(parts) {
  const archive = new yazl.ZipFile();
  for (const [name, text] of Object.entries(parts)) archive.addBuffer(Buffer.from(text), name);
  archive.end();
  return buffer(archive.outputStream);
}

/** Makes a workbook from the XML of each sheet's rows. Style 1 is a date, 2 pads with zeros, 3 is a time, and 4 a duration. */
export function workbook(sheets, { strings = [] as string[], properties = '', merged = '' } = {}) {
  const names = Object.keys(sheets);
  const link = (id, kind, target) => `<Relationship Id="${id}" Type="http://example.com/${kind}" Target="${target}"/>`;
  const links = names.map((_, index) => link(`s${index}`, 'worksheet', `/xl/worksheets/${index}.xml`)).join('');
  return zip({
    'xl/workbook.xml': `<x:workbook><x:workbookPr ${properties}/><x:sheets>${names.map((name, index) => `<x:sheet name="${name}" r:id="s${index}"/>`).join('')}</x:sheets></x:workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>${links}${link('a', 'styles', 'styles.xml')}${link('b', 'sharedStrings', 'strings.xml')}</Relationships>`,
    'xl/styles.xml': `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
      <cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="20"/><xf numFmtId="46"/></cellXfs></styleSheet>`,
    'xl/strings.xml': `<sst>${strings.map((xml) => `<si>${xml}</si>`).join('')}</sst>`,
    ...Object.fromEntries(
      names.map((name, index) => [
        `xl/worksheets/${index}.xml`,
        `<worksheet><sheetData>${sheets[name]}</sheetData><mergeCells><mergeCell ref="${merged}"/></mergeCells></worksheet>`,
      ]),
    ),
  });
}

/** A cell that starts with "<" is XML already. */
export const row = (number, ...cells) =>
  `<row r="${number}">${cells.map((cell) => (cell.startsWith('<') ? cell : `<c t="inlineStr"><is><t>${cell}</t></is></c>`)).join('')}</row>`;
