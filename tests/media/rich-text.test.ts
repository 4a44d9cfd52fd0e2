import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { image, READ, startSite, UPDATE } from './site.ts';

const GUIDE = 'api::guide.guide';
const files = {
  'src/components/page/section.json': {
    collectionName: 'sections',
    info: { displayName: 'Section' },
    attributes: { text: { type: 'blocks' }, photo: { type: 'media' } },
  },
  'src/api/guide/content-types/guide/schema.json': {
    kind: 'collectionType',
    collectionName: 'guides',
    info: { singularName: 'guide', pluralName: 'guides', displayName: 'Guide' },
    options: { draftAndPublish: true },
    attributes: {
      title: { type: 'string' },
      body: { type: 'blocks' },
      notes: { type: 'richtext' },
      intro: { type: 'component', component: 'page.section' },
      zone: { type: 'dynamiczone', components: ['page.section'] },
      parent: { type: 'relation', relation: 'manyToOne', target: GUIDE, inversedBy: 'children' },
      children: { type: 'relation', relation: 'oneToMany', target: GUIDE, mappedBy: 'parent' },
    },
  },
};
const may = (verb, more = {}) => ({ action: `plugin::content-manager.explorer.${verb}`, subject: GUIDE, ...more });
const paragraph = (text) => ({ type: 'paragraph', children: [{ type: 'text', text }] });
const block = (url, more = {}) => ({ type: 'image', image: { url, ...more }, children: [{ type: 'text', text: '' }] });
const section = (values) => ({ __component: 'page.section', ...values });

describe.each(dialects)('files that documents use on %s', (dialect) => {
  let site, admin, writer;
  const documents = (method, params) =>
    site.run((strapi, uid, name, given) => strapi.documents(uid)[name](given), GUIDE, method, params);
  const create = async (data) => (await documents('create', { data, status: 'published' })).documentId;
  const read = (documentId, status = 'published') => documents('findOne', { documentId, status, populate: '*' });
  const png = async (more?) => site.upload('door.png', await image(800, 400).png().toBuffer(), more);
  const replace = async ({ id }) =>
    site.upload('door.jpg', await image(300, 300).jpeg().toBuffer(), { query: `?id=${id}` });
  const remove = ({ id }) => admin.call('delete_assets', { ids: [id], dryRun: false });
  const restore = ({ id }) => admin.call('restore', { assetIds: [id] });
  const usesOf = async ({ id }, agent = admin) => (await agent.call('delete_assets', { ids: [id] })).usedBy;
  const connect = async () => {
    admin = await site.agent([READ, UPDATE, 'plugin::upload.assets.create', may('read'), may('delete')]);
    writer = await site.agent([may('read'), may('create'), may('update')]);
  };
  beforeAll(async () => {
    site = await startSite({ dialect, files });
    await connect();
  });
  afterAll(() => site.stop());

  test('Markdown from a caller without media permission gets the file’s size, and reads back as written', async () => {
    const file = await png();
    const body = `![A door](${file.url})`;
    const { data } = await writer.tool('create_guide', { data: { body } });
    const { url, formats, mime } = file;
    expect(data.body[0].image).toMatchObject({
      url,
      formats,
      mime,
      width: 800,
      height: 400,
      alternativeText: 'A door',
    });
    const { documentId } = data;
    expect((await writer.tool('get_guide', { documentId, richText: 'markdown' })).data.body).toBe(body);
  });

  test('images follow a replacement at any depth, and outside URLs and code stay', async () => {
    const file = await png();
    const outside = block(`https://example.com${file.url}`);
    const notesWith = (url) =>
      `![a](${url} "b") <img src="${url}">\n\n\`![a](${file.url})\`\n\n~~~\n![a](${file.url})\n~~~\n![c](https://example.com/c.png)`;
    const documentId = await create({
      body: [outside, block(site.app.url + file.url), block(file.formats.thumbnail.url), block(file.formats.small.url)],
      notes: notesWith(file.url),
      intro: { text: [block(`https://old.example.com${file.url}`, { hash: file.hash })] },
      zone: [section({ text: [{ type: 'quote', children: [block(file.url)] }] })],
    });
    const { url, formats } = await replace(file);
    for (const status of ['draft', 'published']) {
      const { body, notes, intro, zone } = await read(documentId, status);
      expect([body[0], notes]).toEqual([outside, notesWith(url)]);
      const images = [...body.slice(1), intro.text[0], zone[0].text[0].children[0]].map((node) => node.image);
      expect(images.map((one) => [one.url, one.width])).toEqual([
        [site.app.url + url, 300],
        [formats.thumbnail.url, 156],
        [url, 300],
        [`https://old.example.com${url}`, 300],
        [url, 300],
      ]);
    }
  });

  test('a deleted file leaves no image, and comes back in its place although the text was edited', async () => {
    const file = await png();
    const notes = `One\n\n![a](${file.url})\n\nTwo ![b](${file.url})\n\nThree`;
    const documentId = await create({ body: [paragraph('One'), block(file.url), paragraph('Two')], notes });
    await remove(file);
    const shown = await read(documentId);
    expect([shown.body, shown.notes]).toEqual([[paragraph('One'), paragraph('Two')], 'One\n\n\nTwo \n\nThree']);
    const data = { body: 'Zero\n\nOne\n\nSecond', notes: shown.notes.replace('Three', 'Third') };
    await writer.tool('update_guide', { documentId, data });
    await restore(file);
    expect(await read(documentId, 'draft')).toMatchObject({
      body: [paragraph('Zero'), paragraph('One'), block(file.url, { width: 800 }), paragraph('Second')],
      notes: notes.replace('Three', 'Third'),
    });
    await writer.tool('update_guide', { documentId, data: { body: 'One' } });
    expect((await read(documentId, 'draft')).body).toEqual([paragraph('One')]);
  });

  test('text that was read before its file was deleted is saved with the image once', async () => {
    const file = await png();
    const documentId = await create({ body: [paragraph('One'), block(file.url)] });
    await replace(file);
    const { body } = await read(documentId);
    await remove(file);
    await documents('update', { documentId, data: { body } });
    await restore(file);
    expect((await read(documentId, 'draft')).body.map(({ type }) => type)).toEqual(['paragraph', 'image']);
  });

  test('the preview of deleting a file or its folder names the uses that the caller may read', async () => {
    const file = await png();
    expect(await usesOf(file)).toBeUndefined();
    const data = { title: 'Doors', notes: `![](${file.url})`, zone: [section({ photo: file.id })] };
    const documentId = await create(data);
    await replace(file);
    const use = { type: 'guide', documentId, title: 'Doors', fields: ['zone.photo', 'notes'], live: true };
    expect(await usesOf(file)).toEqual({ documents: [use] });
    const { id: folder } = (await admin.call('create_folder', { name: 'Doors' })).data;
    await admin.call('move_assets', { ids: [file.id], folder });
    expect((await admin.call('delete_folder', { ids: [folder] })).usedBy).toEqual({ documents: [use] });

    const limited = await site.agent([READ, UPDATE, may('read', { properties: { fields: ['intro', 'notes'] } })]);
    expect(await usesOf(file, limited)).toEqual({ documents: [{ ...use, title: undefined, fields: ['notes'] }] });
    expect(await usesOf(file, await site.agent([READ, UPDATE]))).toBeUndefined();
    await documents('update', { documentId, data: { notes: 'None', zone: [] } });
    await documents('unpublish', { documentId });
    expect(await usesOf(file)).toBeUndefined();
  });

  test('find_links gives each place of a file, and lists them as broken once it is deleted', async () => {
    const file = await png();
    const data = { title: 'Hinges', notes: `[Plan](${file.url})`, zone: [section({}), section({ photo: file.id })] };
    const documentId = await create(data);
    const pathsFor = async (args) =>
      (await admin.tool('find_links', args)).results.flatMap((row) => (row.documentId === documentId ? row.path : []));
    await replace(file);
    expect([await pathsFor({ fileId: file.id }), await pathsFor({ broken: true })]).toEqual([
      ['notes', 'zone.1.photo'],
      [],
    ]);
    await expect(writer.tool('find_links', { fileId: file.id })).rejects.toThrow(/no type/);
    await remove(file);
    expect(await pathsFor({ broken: true })).toEqual(['notes', 'zone.1.photo']);
  });

  test('the preview of deleting a document names at most 20 that link to it, from either side', async () => {
    const book = await create({ title: 'Book' });
    const chapters = [];
    for (let number = 0; number < 21; number++) chapters.push(await create({ parent: book }));
    const preview = async (documentId) => (await admin.tool('delete_guide', { documentId, dryRun: true })).usedBy;
    const { documents: listed, andMore } = await preview(book);
    expect([listed.map(({ documentId }) => documentId), andMore]).toEqual([chapters.slice(0, 20), true]);
    expect((await preview(chapters[0])).documents).toMatchObject([{ title: 'Book', fields: ['children'] }]);
  });

  test('rich text from before the index follows files that were replaced or deleted back then', async () => {
    const [replaced, deleted] = [await png(), await png()];
    const documentId = await create({ body: [block(replaced.url), block(deleted.url)] });
    const { url } = await replace(replaced);
    await remove(deleted);
    await site.run(async ({ db }) => {
      for (const table of ['file_addresses', 'images', 'images_indexed']) await db.write(`drop table mortise_${table}`);
      await db.write("delete from mortise_formats where owner = 'images'");
    });
    await site.app.restart();
    await connect();
    expect((await read(documentId)).body).toMatchObject([block(url, { width: 300 })]);
    expect((await usesOf(replaced)).documents).toMatchObject([{ documentId, fields: ['body'] }]);
  });
});
