import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { dialects } from '../support/databases.ts';
import { image, startSite } from './site.ts';

const localized = { i18n: { localized: true } };
const type = (name, attributes, more = {}) => ({
  [`src/api/${name}/content-types/${name}/schema.json`]: JSON.stringify({
    kind: 'collectionType',
    collectionName: `${name}s`,
    info: { singularName: name, pluralName: `${name}s`, displayName: name },
    attributes,
    ...more,
  }),
});
const photo = { type: 'media', multiple: false, allowedTypes: ['images'] };
const files = {
  'src/components/site/hero.json': JSON.stringify({
    info: { displayName: 'Hero' },
    attributes: { photo, link: { type: 'string' } },
  }),
  ...type('maker', { photo, logo: { type: 'string' }, about: { type: 'text' }, extra: { type: 'json' } }),
  ...type(
    'page',
    {
      photo,
      notes: { type: 'richtext' },
      body: { type: 'blocks' },
      sections: { type: 'dynamiczone', components: ['site.hero'], pluginOptions: localized },
      maker: { type: 'relation', relation: 'manyToOne', target: 'api::maker.maker' },
    },
    { pluginOptions: localized },
  ),
};

/** The left half is red, and the right half blue. */
const halves = async () =>
  image(800, 400)
    .composite([{ input: await image(400, 400, 'blue').png().toBuffer(), left: 400, top: 0 }])
    .png()
    .toBuffer();

describe.each(dialects)('images on %s', (dialect) => {
  let site, call, put;
  const create = (name, params) =>
    site.run((strapi, uid, given) => strapi.documents(uid).create(given), `api::${name}.${name}`, params);
  const variants = () => site.stored().filter((name) => name.includes('_variant'));
  const replace = (id, sent) => site.post(sent, { query: `?id=${id}` });
  async function look(url) {
    const found = sharp(await (await site.download(url)).arrayBuffer());
    const [{ width, height, format, pages }, { dominant }] = [await found.metadata(), await found.stats()];
    return { width, height, format, pages, colour: dominant.r > dominant.b ? 'red' : 'blue' };
  }
  beforeAll(async () => {
    site = await startSite({ dialect, files, config: { images: { maxPerFile: 4 } } });
    ({ call, put } = await site.agent());
    await site.run(async (strapi) => {
      for (const code of ['fr', 'fr-CA', 'de'])
        await strapi.service('plugin::i18n.locales').create({ code, name: code });
    });
  });
  afterAll(() => site.stop());

  test('an image is resized and converted on request, never enlarged, and only to the allowed sizes', async () => {
    const { url, id, formats } = await site.upload('halves.png', await halves());
    const expected = {
      'w=400&format=webp': { width: 400, height: 200, format: 'webp' },
      'h=100&format=jpg': { width: 200, height: 100, format: 'jpeg' },
      'w=100&format=avif': { width: 100, format: 'heif' },
      'w=1920': { width: 800, format: 'png' },
      'w=100&h=100&fit=inside': { width: 100, height: 50 },
      'w=1000&h=1000': { width: 400, height: 400 },
    };
    for (const [query, found] of Object.entries(expected)) expect(await look(`${url}?${query}`)).toMatchObject(found);
    expect(await look(`${formats.small.url}?w=600`)).toMatchObject({ width: 600 });
    expect(variants()).toHaveLength(4);
    for (const query of ['w=401', 'w=-1', 'h=4e2', 'w=', 'format=svg', 'w=400&fit=x'])
      expect(await site.served(`${url}?${query}`)).toBe(400);
    expect(await site.served(`${(await put('plain.txt')).url}?w=400`)).toBe('plain.txt');
    expect(await site.served('/uploads/missing.png?w=400')).toBe(404);
    await call('delete_assets', { ids: [id], dryRun: false });
    expect([variants(), await site.served(`${url}?w=600`)]).toEqual([[], 404]);
  });

  test('a variant is made once, follows the focal point, and goes with the bytes that it was made from', async () => {
    const { url, id, documentId } = await site.upload('halves.png', await halves());
    const square = `${url}?w=100&h=100`;
    await call('update_asset', { id, focalPoint: { x: 90, y: 50 } });
    for (const found of await Promise.all([1, 2, 3].map(() => look(square))))
      expect(found).toMatchObject({ width: 100, height: 100, colour: 'blue' });
    const made = variants();
    await look(square);
    expect([made.length, variants()]).toEqual([1, made]);
    await call('update_asset', { id, focalPoint: { x: 0, y: 0 } });
    expect((await look(square)).colour).toBe('red');
    await replace(id, { 'blue.png': await image(300, 300, 'blue').png().toBuffer() });
    expect([variants(), (await look(square)).colour]).toEqual([[], 'blue']);
    expect(await site.app.cli(['erase', 'file', documentId, '--force'])).toMatchObject({ code: 0 });
    expect([variants(), await site.served(square)]).toEqual([[], 404]);
  });

  test('an animation keeps its frames', async () => {
    const frames = await Promise.all(['red', 'blue'].map((colour) => image(200, 100, colour).png().toBuffer()));
    const gif = await sharp(frames, { join: { animated: true } })
      .gif()
      .toBuffer();
    const { url } = await put('moving.gif', gif);
    expect(await look(`${url}?w=50&h=50&format=webp`)).toMatchObject({ width: 50, height: 50, pages: 2 });
  });

  test('only a URL that names the version is cacheable for a year', async () => {
    const { url, id, updatedAt } = await site.upload('halves.png', await halves());
    const caching = async (query) => (await site.download(url + query)).headers.get('cache-control');
    const queries = [`?v=${updatedAt}`, `?w=400&v=${updatedAt}`, `?w=400&v=${Date.parse(updatedAt)}`];
    for (const query of queries) expect(await caching(query)).toBe('public, max-age=31536000, immutable');
    const etag = (await site.download(`${url}?w=400`)).headers.get('etag');
    const revalidate = async () =>
      (await site.app.fetch(`${url}?w=400`, { headers: { 'if-none-match': etag } })).status;
    expect(await revalidate()).toBe(304);
    await replace(id, { 'red.png': await image(500, 500).png().toBuffer() });
    for (const query of ['', '?w=400', ...queries]) expect(await caching(query)).toBe('public, max-age=60');
    expect(await revalidate()).toBe(200);
  });

  test('a crop keeps the URL, the name and the spot of the focal point', async () => {
    const { url, id } = await put('halves.png', await halves());
    await call('update_asset', { id, name: 'Two colours', focalPoint: { x: 75, y: 50 } });
    const crop = (area) =>
      site.run((strapi, ...args) => strapi.service('plugin::upload.upload').crop(...args), id, area);
    await expect(crop({ left: 500, top: 0, width: 400, height: 200 })).rejects.toThrow('800 × 400');
    const cropped = await crop({ left: 400, top: 0, width: 400, height: 200 });
    expect(cropped).toMatchObject({ url, name: 'Two colours', width: 400, focalPoint: { x: 50, y: 100 } });
    expect(await look(url)).toMatchObject({ width: 400, height: 200, colour: 'blue' });
  });

  test('a read in a locale gives the alternative text of that locale, at any depth', async () => {
    const { id } = await put('door.png', await halves(), { alternativeText: 'A door' });
    const missing = async (locale?) =>
      (await call('list_assets', { name: 'door', missingAlternativeText: true, locale })).results.length;
    expect([await missing(), await missing('en'), await missing('fr')]).toEqual([0, 0, 1]);
    await Promise.all([
      call('update_asset', { id, locale: 'fr', alternativeText: 'Une porte' }),
      call('update_asset', { id, locale: 'de', alternativeText: 'Eine Tür' }),
    ]);
    expect((await call('get_asset', { id })).data.alternativeTexts).toEqual({ fr: 'Une porte', de: 'Eine Tür' });
    await call('update_asset', { id, locale: 'de', alternativeText: '' });
    await expect(call('update_asset', { id, locale: 'xx', alternativeText: 'x' })).rejects.toThrow('no locale "xx"');
    expect([await missing('fr'), await missing('fr-CA'), await missing('de')]).toEqual([0, 0, 1]);

    const maker = (await create('maker', { data: { photo: id } })).documentId;
    const data = { photo: id, maker, sections: [{ __component: 'site.hero', photo: id }] };
    const populate = {
      photo: { fields: ['alternativeText'] },
      maker: { populate: 'photo' },
      sections: { populate: '*' },
    };
    for (const [locale, text] of Object.entries({
      en: 'A door',
      fr: 'Une porte',
      'fr-CA': 'Une porte',
      de: 'A door',
    })) {
      const page = await create('page', { locale, data, populate });
      const found = [page, page.maker, page.sections[0]].map((holder) => holder.photo.alternativeText);
      expect(found).toEqual([text, text, text]);
    }
    expect((await site.rest(`/files/${id}`)).body).not.toHaveProperty('alternativeTexts');
  });

  test('a hyperlink in rich text is a use of its file, whatever type that becomes', async () => {
    const bytes = await image(10, 10).png().toBuffer();
    const files = await Promise.all([1, 2, 3, 4].map(() => put('linked.png', bytes)));
    const [inline, tagged, inBlocks, inCode] = files.map(({ url }) => url);
    const link = { type: 'link', url: `${inBlocks}?download`, children: [{ type: 'text', text: 'Plan' }] };
    const notes = `[Plan](${inline}), <a href="${tagged}">plan</a> and \`[code](${inCode})\``;
    const { documentId } = await create('page', { data: { notes, body: [{ type: 'paragraph', children: [link] }] } });
    const unused = async () => (await call('list_assets', { name: 'linked.png', used: false })).results;
    expect(await unused()).toMatchObject([{ id: files[3].id }]);
    const usesOf = async (strapi, id) => {
      const file = await strapi.db.query('plugin::upload.file').findOne({ where: { id } });
      return strapi.content.findUses('plugin::upload.file', { documentIds: [file.documentId], limit: 1 });
    };
    expect(await site.run(usesOf, files[2].id)).toMatchObject([{ documentId, field: 'body' }]);
    expect((await replace(files[0].id, { 'words.txt': 'words' })).status).toBe(200);
    await site.run((strapi, id) => strapi.documents('api::page.page').delete({ documentId: id }), documentId);
    expect((await unused()).map(({ id }) => id)).toEqual(expect.arrayContaining([files[1].id, files[2].id]));
  });

  test('a URL in a string, text or JSON field is a use of its file, in the filter and in the list of uses', async () => {
    const files = await Promise.all([1, 2, 3, 4, 5, 6].map(() => put('linked.txt', 'words')));
    const [whole, absolute, inSentence, inZone, , inJson] = files.map(({ url }) => url);
    const about = `Read ${site.app.url}${absolute}?download, or (${inSentence}).`;
    const { documentId } = await create('maker', {
      data: { logo: whole, about, extra: { a: [null, { b: `See\n${inJson}` }] } },
    });
    await create('page', { data: { sections: [{ __component: 'site.hero', link: inZone }] } });
    const unused = async () => (await call('list_assets', { name: 'linked.txt', used: false })).results;
    expect(await unused()).toMatchObject([{ id: files[4].id }]);
    const reader = await site.agent(['*']);
    const shown = await Promise.all(files.map(({ id }) => reader.call('get_asset', { id })));
    const fields = shown.map(({ usedBy }) => usedBy?.documents.flatMap((one) => one.fields).join() ?? '');
    expect(fields).toEqual(['logo', 'about', 'about', 'sections.link', '', 'extra']);
    const clear = (strapi, id) => strapi.documents('api::maker.maker').update({ documentId: id, data: { about: '' } });
    await site.run(clear, documentId);
    expect(await unused()).toHaveLength(3);
  });

  test('files are listed by use, and a used one keeps a type that its fields take', async () => {
    const bytes = await image(10, 10).png().toBuffer();
    const [inZone, inText, inAnyField, unused] = await Promise.all([1, 2, 3, 4].map(() => put('use.png', bytes)));
    await create('page', { data: { sections: [{ __component: 'site.hero', photo: inZone.id }] } });
    await create('post', { data: { notes: `![](${inText.url})`, cover: inAnyField.id } });
    const listed = async (used) => (await call('list_assets', { name: 'use.png', used })).results.map(({ id }) => id);
    expect(await listed(false)).toEqual([unused.id]);
    expect(await listed(true)).toHaveLength(3);
    expect((await site.rest('/files?filters[related][$notNull]=true')).status).toBe(400);

    const before = site.stored();
    for (const [{ id }, field] of [
      [inZone, 'sections.photo'],
      [inText, 'notes'],
    ]) {
      const { status, body } = await replace(id, { 'words.txt': 'words' });
      expect([status, body.error.message]).toEqual([400, expect.stringContaining(`"${field}"`)]);
    }
    expect(site.stored()).toEqual(before);
    expect((await replace(inZone.id, { 'a.jpg': await image(9, 9).jpeg().toBuffer() })).status).toBe(200);
    expect((await replace(inAnyField.id, { 'words.txt': 'words' })).status).toBe(200);
  });
});
