import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { CreateTaskResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { grant, quote, startSite } from '../tools/site.ts';
import { row, types, workbook, zip } from './site.ts';

const toCsv = (rows) => rows.map((cells) => cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join()).join('\r\n');

describe.each(dialects)('tables on %s', (dialect) => {
  let site, full;
  beforeAll(async () => {
    site = await startSite({ dialect, files: types });
    ({ full } = site);
  });
  afterAll(() => site?.stop());

  async function finished(reply, agent = full) {
    if (!reply.jobId) return reply;
    const { result, error } = await agent.call('job_status', { jobId: reply.jobId, wait: 50 });
    if (error) throw new Error(error);
    return result;
  }
  const call = (name, args, agent = full) => agent.call(name, args);
  async function load(type, table, options = {}, agent = full) {
    const upload = { name: 'table.csv', private: true, base64: table.toString('base64') };
    const source =
      typeof table === 'string' ? { text: table } : { file: (await full.call('media_upload', upload)).data.id };
    return finished(await call('import_table', { type, ...source, ...options }, agent), agent);
  }
  const preview = (table, options) => load('item', table, { dryRun: true, ...options });
  const merge = ({ changeSet }) => call('merge_change_set', { id: changeSet });
  const list = async (type, filters, more) =>
    (await call(`list_${type}`, { filters, sort: 'id', pageSize: 100, ...more })).results;
  const causes = ({ badRows }) => Object.fromEntries(badRows.map((bad) => [bad.row, bad.cause]));
  const download = async ({ url }) => Buffer.from(await (await fetch(new URL(url, site.app.url))).arrayBuffer());

  test('creates and updates by key, in a change set', async () => {
    const first = await load('item', 'SKU,Name,Unit price,Colour\nk-1,Desk,12.5,red\nk-2,Lamp,3,', { key: 'sku' });
    expect(first).toMatchObject({ created: 2, columns: { 'Unit price': 'unitPrice', Colour: null } });
    expect(first.notes[0]).toContain('ignored: Colour');
    expect((await preview('sku,stock\nk-1,3')).notes).toContainEqual(
      expect.stringMatching(/"stock".* In boxes of ten/),
    );
    expect(await list('item', { sku: 'k-1' })).toEqual([]);
    await merge(first);
    const table = 'Code,Cost,name\nk-1,12.50,Desk\nk-2,4,\nk-3,5,Rug';
    const options = { key: 'sku', columns: { code: 'sku', Cost: 'unitPrice' } };
    expect((await preview(table, { ...options, keepIfEmpty: true })).examples[0].values).toEqual({ Cost: '4' });
    const second = await load('item', table, options);
    expect(second).toMatchObject({ created: 1, updated: 1, unchanged: 1 });
    await merge(second);
    expect(await list('item', { sku: 'k-2' })).toMatchObject([{ unitPrice: 4, name: null }]);
    expect(await load('item', table, options)).toMatchObject({ unchanged: 3, summary: 'The table changes nothing.' });
  });

  test('names each bad row as the spreadsheet numbers it, and writes nothing unless told to skip them', async () => {
    const table =
      'sep=,\nStock list\n\nsku,notes,stock,size,parent.sku\nb-1,"two\nlines",1,LARGE,\n\nb-2,,many,,\nb-3,,-1,,\nb-1,,,,\n,,1,,\nb-4,,,huge,\nb-5,,,,none\nb-6,,,,,more';
    const report = await load('item', table, { key: 'sku' });
    expect(report.changeSet).toBeUndefined();
    expect(causes(report)).toEqual({
      6: 'stock: "many" is not a number.',
      7: expect.stringMatching(/^stock must be .*0/),
      8: 'sku: row 4 has the same key, "b-1".',
      9: 'sku: the key is empty.',
      10: expect.stringContaining('small, large'),
      11: 'parent.sku: no item that you may read has the sku "none".',
      12: expect.stringContaining('more cells than the header'),
    });
    const { changeSet, bad } = await load('item', table, { key: 'sku', skipBadRows: true });
    expect(bad).toBe(7);
    expect(await list('item', { sku: { $startsWith: 'b-' } }, { changeSet })).toMatchObject([
      { notes: 'two\nlines', size: 'large' },
    ]);
    const more = await load('item', 'sku,stock\nb-7,1\nb-8,-1\nb-9,2', { key: 'sku', skipBadRows: true, changeSet });
    expect(more).toMatchObject({ changeSet, created: 2, bad: 1, badRows: [{ row: 3 }] });
    expect(causes(await preview('sku\nsame\nsame'))).toEqual({
      3: 'sku: "same" must be unique, and row 2 has it too.',
    });
    const many = await preview(`name,stock\n${'a,x\n'.repeat(60)}`);
    expect(parse(await download({ url: many.allBadRows }), { bom: true })).toHaveLength(61);
  });

  test('reads files as spreadsheets save them', async () => {
    const expected = {
      sku: '00042',
      name: 'Café €',
      unitPrice: '1234.5',
      since: '2024-01-31',
      opens: '18:00:00',
      active: 'true',
    };
    const header = Object.keys(expected);
    const german = `Preise;;\r\n;;\r\n;${header.join(';')};\r\n;00042;Café €;1.234,50 €;31.01.2024;18:00;WAHR;\r\n;;;\r\n`;
    const tabs = `${header.join('\t')}\r00042\t Café € \t"1,234.50"\t1/31/2024\t6:00 PM\tYes\r`;
    const cells = (serial) => [
      '<c s="2"><v>42</v></c>',
      '<c t="s"><v>0</v></c>',
      '<c><f>2469/2</f><v>1234.5</v></c>',
      `<c s="1"><v>${serial}</v></c>`,
      '<c s="3"><v>0.75</v></c>',
      '<c t="b"><v>1</v></c>',
    ];
    const strings = ['<r><t xml:space="preserve">Caf_x00E9_ </t></r><r><rPr/><t>€</t></r><rPh><t>guide</t></rPh>'];
    const book = (serial, properties) =>
      workbook(
        { Cover: row(1, 'Name'), Prices: row(1, 'Prices') + row(3, ...header) + row(5, ...cells(serial)) },
        { strings, properties },
      );
    const files = [
      [Buffer.from(`\uFEFF${german}`)],
      [Buffer.from(`sep=;\r\n${german}`)],
      [Buffer.from(german.replaceAll('€', '\x80'), 'latin1'), { encoding: 'windows-1252' }],
      [Buffer.from(`\uFEFF${tabs}`, 'utf16le')],
      [Buffer.from(`\uFEFF${tabs}`, 'utf16le').swap16()],
      [await book(45322)],
      [await book(43860, 'date1904="1"')],
    ];
    for (const [file, options] of files) {
      const { rows, badRows, examples } = await preview(file, options);
      expect({ rows, badRows, values: examples[0]?.values }).toEqual({ rows: 1, badRows: [], values: expected });
    }
  });

  test('names what is ambiguous, with the option that settles it', async () => {
    const table = 'name;unitPrice;since;seen\na;1,234;01/02/2024;2024-07-01 12:00';
    expect(causes(await preview(table))[2]).toMatch(
      /may mean 1234 or 1.234.*option decimal.*option dateOrder to dmy for 2024-02-01 or mdy/,
    );
    const values = { name: 'a', unitPrice: '1.234', since: '2024-02-01', seen: '2024-07-01T10:00:00.000Z' };
    const timeZone = 'Europe/Paris';
    expect((await preview(table, { decimal: 'comma', dateOrder: 'dmy', timeZone })).examples[0].values).toEqual(values);
    expect((await preview(`${table}\nb;0,5;13/02/2024;`, { timeZone })).examples[0].values).toEqual(values);
    expect(causes(await preview('seen\n2024-10-27 02:30', { timeZone }))[2]).toContain('happens twice');
    expect((await preview('```csv\nsince\n45322\n```')).examples).toMatchObject([{ values: { since: '2024-01-31' } }]);
    expect(causes(await preview('name,stock\nTotal,1\nb,2\nTotal,3'))).toEqual({ 4: expect.stringContaining('total') });
    expect(causes(await preview('barcode\n4.00638E+12'))[2]).toContain('lost digits');
    const numbers = [
      '[12345678901234567890]',
      '1e999',
      '["12345678901234567890", -0, 1000000000000000000000, 0.10000000000000001]',
    ];
    expect(causes(await preview(toCsv([['extra'], ...numbers.map((json) => [json])])))).toEqual({
      2: expect.stringContaining('"12345678901234567890" is too long'),
      3: expect.stringContaining('in quotes'),
    });
    await expect(preview(Buffer.from('name\nTea\nCafé au lait', 'latin1'))).rejects.toThrow(
      /Line 3 .*option encoding: windows-1252 reads "Café"/,
    );
    const sheets = await workbook({
      May: row(1, 'name') + row(2, '<c t="e"><v>#N/A</v></c>') + row(3, '<c><f>A1</f></c>'),
      June: row(1, 'name'),
    });
    await expect(preview(sheets)).rejects.toThrow(
      '"May" and "June" fit equally well. Choose one with the option sheet',
    );
    expect(causes(await preview(sheets, { sheet: 'may' }))).toEqual({
      2: expect.stringContaining('#N/A'),
      3: expect.stringContaining('formula'),
    });
  });

  test('reads a duration whole, and refuses cells that are merged across rows', async () => {
    const hours = (count) => `<c s="4"><v>${count / 24}</v></c>`;
    const sheets = { Hours: row(1, 'name', 'opens') + row(2, hours(25.5), hours(9)) + row(3, 'b', hours(24)) };
    const report = await preview(await workbook(sheets, { merged: 'C2:C3' }));
    expect(report.examples[0].values).toEqual({ name: '25:30:00', opens: '09:00:00' });
    expect(causes(report)).toEqual({ 3: expect.stringContaining('"24:00:00" is not a time') });
    await expect(preview(await workbook(sheets, { merged: 'A2:A3' }))).rejects.toThrow('A2:A3 are merged');
  });

  test('refuses a file that is broken or unpacks too far', async () => {
    await expect(preview('name\nok\n"open\nmore')).rejects.toThrow('Row 3 opens a quote');
    await expect(preview('a,b\n1,2')).rejects.toThrow('No header names a field: the table has "a", "b"');
    await expect(preview('name,NAME\n1,2')).rejects.toThrow('both fill name');
    await expect(preview(await zip({ 'content.xml': '<a/>' }))).rejects.toThrow('no XLSX workbook');
    await expect(preview((await workbook({ A: '' })).subarray(0, 200))).rejects.toThrow('damaged');
    await expect(preview(await workbook({ A: ' '.repeat(12e6) }))).rejects.toThrow('unpacks to more than');
  });

  test('finds links and files by name, also among the rows of the table', async () => {
    for (const name of ['Oak', 'Pine, old', 'Twin', 'Twin']) await full.create('topic', { name });
    await full.create('writer', { name: 'Ada' });
    const posts = await load(
      'post',
      'Title,Writer,Topics,SEO › Title,Content\nOne,ada,"Pine, old | Oak",Found,**Bold**\nTwo,,"Oak, Twin",,',
      { skipBadRows: true },
    );
    expect(causes(posts)[3]).toContain('more than one topic has the name "Twin"');
    const [{ documentId }] = await list('post', { title: 'One' }, { changeSet: posts.changeSet });
    const exported = await call('export_table', { type: 'post', changeSet: posts.changeSet, filters: { documentId } });
    expect(parse(exported.text, { columns: true })).toMatchObject([
      {
        slug: 'one',
        'writer.name': 'Ada',
        'topics.name': 'Pine, old | Oak',
        'seo.title': 'Found',
        content: '**Bold**',
      },
    ]);
    expect(exported.columns).not.toContain('pin');
    await call('media_upload', { name: 'photo.txt', base64: btoa('text') });
    const { changeSet } = await load('item', 'sku,parent,photo\nleaf,branch,photo.txt\nbranch,root,\nroot,,');
    expect(
      await list('item', { parent: { parent: { sku: 'root' } }, photo: { name: 'photo.txt' } }, { changeSet }),
    ).toMatchObject([{ sku: 'leaf' }]);
  });

  test('fills locales from a column and from headers', async () => {
    await merge(await load('term', 'code,locale,word,rank\nt1,en,one,1\nt2,en,two,2\nt1,FR,un,', { key: 'code' }));
    await merge(await load('term', 'code,word (fr),word\nt2,deux,two\nt3,trois,three', { key: 'code' }));
    const { text } = await call('export_table', { type: 'term', locale: '*' });
    const rows = parse(text, { columns: true });
    expect(
      rows.map(({ code, locale, word, rank }) => [code, locale, word, rank].join()).sort((a, b) => a.localeCompare(b)),
    ).toEqual(['t1,en,one,1', 't1,fr,un,1', 't2,en,two,2', 't2,fr,deux,2', 't3,en,three,', 't3,fr,trois,']);
    expect(new Set(rows.map(({ documentId }) => documentId)).size).toBe(3);
    await merge(await load('term', text.replace('"one",1', '"one",9')));
    expect(await list('term', { code: 't1' }, { locale: 'fr' })).toMatchObject([{ rank: 9 }]);
    expect(causes(await load('term', 'code,locale,rank\nt1,en,5\nt1,fr,6', { key: 'code' }))[3]).toContain(
      'all locales share',
    );
  });

  test('an edited export changes only what was edited, even if the document has changed since', async () => {
    const by = await full.create('writer', { name: 'Bo' });
    const documentId = await full.create('post', {
      title: 'Trip',
      views: 1,
      content: '# Head\n\n- a',
      seo: { title: 'Old', keywords: 'k' },
      sections: [quote('Hi', { by })],
    });
    const { text } = await call('export_table', { type: 'post', filters: { documentId } });
    await full.update('post', documentId, { views: 2 });
    const before = await full.read('post', documentId);
    const report = await load('post', text.replace('"Old"', 'New').replace('Hi', 'Ho'));
    expect(report.notes).toEqual([expect.stringContaining('changed since the export')]);
    await merge(report);
    expect(await full.read('post', documentId)).toEqual({
      ...before,
      seo: { ...before.seo, title: 'New' },
      sections: [{ ...before.sections[0], text: 'Ho' }],
      updatedAt: expect.any(String),
    });
  });

  test("works under the caller's permissions, and for a proposer", async () => {
    const documentId = await full.create('item', { sku: 'p-1', name: 'Kept', notes: 'Hidden', stock: 1 });
    const clerk = await site.agent([
      grant('read', 'item', { fields: ['sku', 'name', 'stock'] }),
      grant('update', 'item', { fields: ['stock'] }),
    ]);
    const { text, columns, file } = await call('export_table', { type: 'item', filters: { documentId } }, clerk);
    expect(columns).toEqual(['documentId', 'sku', 'name', 'stock', '_exported']);
    await expect(call('export_table', { type: 'post' }, clerk)).rejects.toThrow('no collection type');
    await expect(call('export_table', { type: 'item', filters: { notes: 'Hidden' } }, clerk)).rejects.toThrow('notes');
    expect(await load('item', text.replace('",1,', '",2,'), {}, clerk)).toMatchObject({ updated: 1 });
    expect(await load('item', 'sku,name\np-1,Other\np-9,New', { key: 'sku' }, clerk)).toMatchObject({ bad: 2 });
    const stranger = await site.agent([{ action: '*' }], { adminUserOwner: 2 });
    await expect(call('import_table', { type: 'item', file }, stranger)).rejects.toThrow('no private file');

    const proposer = await site.agent(['*', 'mcp:propose-only']);
    const { changeSet } = await load('item', 'sku,stock\np-1,7', { key: 'sku' }, proposer);
    const staged = await call('export_table', { type: 'item', filters: { documentId }, fields: ['stock'] }, proposer);
    expect(parse(staged.text)[1][1]).toBe('7');
    expect((await full.read('item', documentId)).stock).toBe(1);
    await merge({ changeSet });
    expect((await full.read('item', documentId)).stock).toBe(7);
  });

  test('a large table runs in the background', async () => {
    const text = `name\n${'\n'.repeat(1000)}${Array.from({ length: 60 }, (_, index) => `bulk ${index}`).join('\n')}`;
    const started = await call('import_table', { type: 'topic', text });
    expect(started.jobId).toBeDefined();
    const { changeSet, created } = await finished(started);
    expect([created, (await call('get_change_set', { id: changeSet })).data.title]).toEqual([
      60,
      'Import: topic from a table',
    ]);
  });

  test("the key in a background export's URL stays out of the audit trail", async () => {
    const params = { name: 'export_table', arguments: { type: 'topic' }, task: {} };
    await full.client.request({ method: 'tools/call', params }, CreateTaskResultSchema);
    let trail = '';
    await until(async () => (trail = (await site.app.cli(['audit', '--format', 'jsonl'])).stdout).includes('?key='));
    expect(trail.match(/\/_media\/download\?key=[^"]*/g)).toEqual(['/_media/download?key=[redacted]']);
  });

  test('the commands export and import', async () => {
    const receiver = createServer(
      (request, response) => void text(request).then((body) => response.end(void heard.push(body))),
    );
    const heard: string[] = [];
    await once(receiver.unref().listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${receiver.address().port}/`;
    await site.app.cli(['webhook', 'create', 'Merges', '--url', url, '--event', 'change-set.merge']);
    await full.create('order', { status: 'open' });
    expect(await site.app.cli(['table', 'export', 'order', 'orders.csv'])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Rows: 1.'),
    });
    site.app.write({ 'edited.csv': site.app.read('orders.csv').replace('open', 'paid'), 'bad.csv': 'since\n1/2/2024' });
    expect((await site.app.cli(['table', 'import', 'orders', 'edited.csv', '--merge'])).stdout).toContain(
      'Changed: 1.',
    );
    expect(await list('order', {})).toMatchObject([{ status: 'paid' }]);
    expect(JSON.parse(await until(() => heard[0]))).toMatchObject({ event: 'change-set.merge', documents: 1 });
    receiver.close();
    expect(await site.app.cli(['table', 'import', 'item', 'bad.csv'])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/Row 2: .*--date-order/),
    });
  });

  const pieces = [
    '=1+1',
    '-',
    '+',
    '@',
    "'",
    '"',
    ',',
    ';',
    '\t',
    '\n',
    '\r\n',
    ' ',
    '007',
    '1e5',
    '1/2',
    'MAR1',
    'TRUE',
    '(',
    '|',
    'é😀',
    '_x0041_',
    '<&>',
    '\u0001',
    '12345678901234567890',
  ];
  const words = fc
    .array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 4 })
    .map((some) => some.join(''))
    .filter((text) => text.trim() !== '');
  const moment = fc
    .date({ min: new Date('1800-01-01'), max: new Date('2200-01-01'), noInvalidDate: true })
    .map((date) => date.toISOString());
  const item = fc.record(
    {
      name: words,
      notes: words,
      unitPrice: fc.integer({ min: -1e6, max: 1e6 }).map((cents) => cents / 100),
      ratio: fc.oneof(fc.constantFrom(1.234, 1e-9, 1e21), fc.double({ min: 0.001, max: 1e9, noNaN: true })),
      barcode: fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }).map(String),
      active: fc.boolean(),
      since: moment.map((iso) => iso.slice(0, 10)),
      seen: moment,
      opens: moment.map((iso) => iso.slice(11, 23)),
      extra: fc.record({ list: fc.array(words, { maxLength: 2 }) }, { noNullPrototype: true }),
    },
    { requiredKeys: ['name'], noNullPrototype: true },
  );

  test.each([[{}], [{ decimal: 'comma' }], [{ format: 'xlsx' }]])(
    'any values survive an export as %j',
    async (options) => {
      const sku = `${JSON.stringify(options)} `;
      const items = fc
        .sample(item, { seed: 17 + sku.length, numRuns: 25 })
        .map((values, index) => ({ ...values, sku: sku + index }));
      const changeSet = (await call('create_change_set', { title: 'Source' })).data.id;
      for (const data of items) await full.create('item', data, { changeSet });
      const filters = { sku: { $startsWith: sku } };
      const file = await download(await call('export_table', { type: 'item', filters, changeSet, ...options }));
      expect(await load('item', file, { changeSet })).toMatchObject({ unchanged: 25 });
      expect(await load('item', file, { changeSet, columns: { _exported: '' } })).toMatchObject({ bad: 0, created: 0 });
      const copy = await load('item', file, { key: 'sku' });
      expect(
        await list('item', filters, { changeSet: copy.changeSet, fields: Object.keys(Object.assign({}, ...items)) }),
      ).toMatchObject(items);
      if (options.format) return;

      const [header, ...rows] = parse(file, { bom: true, delimiter: options.decimal ? ';' : ',' });
      for (const cells of rows) expect(cells[header.indexOf('name')]).not.toMatch(/^\s*[=+\-@]|[;,\t\n]=|^\d+$/);
      rows[3][header.indexOf('stock')] = '5';
      const edited = await load('item', toCsv([header, ...rows].map((cells) => cells.toReversed())), { changeSet });
      expect(edited).toMatchObject({ unchanged: 24, examples: [{ row: 5, values: { stock: '5' } }] });
    },
  );
});
