import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { startApp, until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { grant, quote, startSite } from './site.ts';

const range = (length) => Array.from({ length }, (_, index) => index);

describe.each(dialects)('on %s', (dialect) => {
  let site, call, create, read, update;
  beforeAll(async () => {
    site = await startSite({ dialect });
    ({ call, create, read, update } = site.full);
  });
  afterAll(() => site?.stop());

  async function small(name, args) {
    const { content, structuredContent } = await site.full.raw(name, args);
    expect(Buffer.byteLength(content[0].text)).toBeLessThan(35_000);
    return structuredContent;
  }

  test('each managed type has its tools, with hints that say what they do', async () => {
    const tools = await site.full.tools();
    const of = (type) =>
      Object.keys(tools)
        .filter((name) => name.includes(`_${type}`))
        .join(' ');
    expect(['writer', 'home', 'log'].map(of)).toEqual([
      'list_writer get_writer create_writer update_writer delete_writer',
      'get_home write_home delete_home publish_home unpublish_home discard_home_draft',
      '',
    ]);
    expect(tools.get_post.annotations.readOnlyHint).toBe(true);
    const destroys = ['create_writer', 'update_post', 'update_writer', 'delete_post'].map(
      (name) => tools[name].annotations.destructiveHint,
    );
    expect(destroys).toEqual([false, true, true, true]);
    const { sections } = tools.create_post.inputSchema.properties.data.properties;
    expect(sections.items.anyOf.map(({ properties }) => properties.__component.enum[0])).toEqual([
      'parts.quote',
      'parts.menu',
    ]);
    for (const { inputSchema } of Object.values(tools).filter(({ title }) => title?.startsWith('Content:')))
      for (const argument of Object.values(inputSchema.properties))
        expect(argument).toMatchObject({ type: expect.any(String), description: expect.any(String) });
  });

  test('schemas, descriptions and instructions show only what the caller may use', async () => {
    const limited = await site.agent([
      grant('read', 'post', { fields: ['title', 'slug', 'writer', 'seo.title'] }),
      grant('update', 'post', { fields: ['slug', 'pin'] }),
      grant('read', 'manual', { locales: ['fr'] }),
    ]);
    const tools = await limited.tools();
    expect(Object.keys(tools.update_post.inputSchema.properties.data.properties)).toEqual(['slug', 'pin']);
    expect(tools.get_manual.inputSchema.properties.locale.enum).toEqual(['fr']);
    const described = await limited.call('describe_content_type', { type: 'api::post.post' });
    expect(described).toMatchObject({ type: 'post', actions: ['read', 'update'], draftAndPublish: true });
    expect(described.fields).toEqual([
      { name: 'title', type: 'string', required: true, maxLength: 80, readOnly: true },
      { name: 'slug', type: 'uid', targetField: 'title' },
      { name: 'pin', type: 'password', writeOnly: true },
      {
        name: 'seo',
        type: 'component',
        readOnly: true,
        component: 'parts.seo',
        fields: [{ name: 'title', type: 'string', readOnly: true }],
      },
    ]);
    expect((await limited.call('describe_content_type')).types.map(({ type }) => type)).toEqual(['manual', 'post']);
    expect(JSON.stringify([tools, described])).not.toMatch(/secret|writer|keywords/);
    expect(limited.client.getInstructions()).toContain('Changing content');
    expect(limited.client.getInstructions()).not.toContain('Publishing');
  });

  test('a new locale shows up in the schemas', async () => {
    await site.control('locale', { code: 'de' });
    const locales = async () => (await site.full.tools()).create_manual.inputSchema.properties.locale.enum;
    await until(async () => (await locales()).length === 3);
    expect(await locales()).toEqual(['en', 'fr', 'de']);
  });

  test('a document comes with its status, its other versions and its links as identities', async () => {
    const sequel = await create('manual', { title: 'Sequel' });
    const documentId = await create('manual', { title: 'English', sequel });
    expect(await call('get_manual', { documentId, locale: 'fr' })).toMatchObject({
      data: {},
      meta: { availableLocales: [{ locale: 'en', status: 'draft' }] },
    });
    expect((await call('get_manual', { documentId, status: 'published' })).note).toBe('It is not published.');
    await update('manual', documentId, { title: 'Français' }, { locale: 'fr' });
    await call('publish_manual', { documentId });
    await update('manual', documentId, { title: 'Edited' });
    const { data, meta } = await call('get_manual', { documentId });
    expect([data.status, data.sequel, data.localizations, data.createdBy]).toEqual([
      'modified',
      { documentId: sequel, locale: 'en' },
      [{ documentId, locale: 'fr', status: 'draft' }],
      { id: 1, firstname: 'First', lastname: null },
    ]);
    expect(meta).toMatchObject({
      version: 2,
      availableLocales: [{ locale: 'fr' }],
      availableStatus: [{ status: 'published' }],
    });
    await expect(read('manual', documentId, { locale: 'FR' })).rejects.toThrow('Did you mean "fr"');
    await expect(read('manual', documentId, { locale: 'ja' })).rejects.toThrow('An admin can add a locale');

    const french = await site.agent([grant('read', 'manual', { locales: ['fr'] })]);
    await expect(french.read('manual', documentId)).rejects.toThrow('Give "locale"');
    await expect(french.read('manual', sequel, { locale: 'fr' })).rejects.toThrow('Document not found');
    expect((await french.call('get_manual', { documentId, locale: 'fr' })).meta.availableLocales).toEqual([]);
    expect((await call('delete_manual', { documentId })).note).toContain('still exists in these locales: fr');
  });

  test('fields may name any field, and populate adds to the usual reply', async () => {
    const writer = await create('writer', { name: 'Populated' });
    const documentId = await create('post', {
      title: 'P',
      writer,
      pin: '1234',
      sections: [quote('Q', { by: writer, aside: '# A' })],
    });
    const filters = { writer: { name: 'Populated' } };
    expect(
      (await call('list_post', { filters, fields: 'title, writer', sort: '["title:asc"]', page: null })).results,
    ).toEqual([{ id: expect.any(Number), documentId, title: 'P', writer: { documentId: writer }, status: 'draft' }]);
    const post = await read('post', documentId, { populate: ['writer', 'sections'] });
    expect([post.writer.name, post.sections[0].by, 'pin' in post]).toEqual([
      'Populated',
      { documentId: writer },
      false,
    ]);
    const { posts } = await read('writer', writer, { populate: 'posts.sections', richText: 'markdown' });
    expect(posts[0].sections[0].aside.trim()).toBe('# A');
    await expect(read('post', documentId, { fields: ['pin'] })).rejects.toThrow('Invalid key pin');
    await expect(read('post', documentId, { populate: 'writter' })).rejects.toThrow('Did you mean "writer"');
  });

  test('a hidden field or type is refused in the same words as one that does not exist', async () => {
    const limited = await site.agent([grant('read', 'post', { fields: ['title', 'writer'] })]);
    const told = (name, args) =>
      limited.call('list_post', args).then(
        () => 'served',
        ({ message }) => message.replaceAll(name, 'NAME'),
      );
    const uses = (name) => [
      { fields: [name] },
      { populate: [name] },
      { sort: name },
      { filters: { [name]: { $null: true } } },
    ];
    const answers = (name) => Promise.all(uses(name).map((args) => told(name, args)));
    const missing = await answers('absent');
    expect(missing).not.toContain('served');
    expect([await answers('secret'), await answers('writer')]).toEqual([missing, missing]);
  });

  test('a large page loses fields and no rows, and its advice gets exactly what is missing', async () => {
    for (const views of range(20))
      await create('post', { title: 'Large', views, body: `${views} ${'é'.repeat(15_000)}` });
    const query = { filters: { title: 'Large' }, sort: 'views' };
    const { results, omitted } = await small('list_post', { ...query, page: 2, pageSize: 10 });
    expect([results.map(({ views }) => views), omitted.fields]).toEqual([range(20).slice(10), ['body']]);
    const [, fields, pageSize, first, last] =
      /fields: (\[.*\]), pageSize: (\d+) and each page from (\d+) to (\d+)/.exec(omitted.howToRead);
    const bodies = [];
    for (let page = Number(first); page <= Number(last); page++)
      bodies.push(...(await small('list_post', { ...query, fields, pageSize, page })).results.map(({ body }) => body));
    expect(bodies).toEqual(results.map(({ views }) => `${views} ${'é'.repeat(15_000)}`));
  });

  test('a value over the limit is left out, survives a write-back, and comes whole when asked for alone', async () => {
    const body = 'word '.repeat(30_000);
    const { data, omitted } = await small('create_post', { data: { title: 'Huge', body, summary: 'Kept' } });
    const { documentId } = data;
    expect([omitted.fields, data.summary]).toEqual([['body'], 'Kept']);
    expect(omitted.howToRead).toContain(`get_post with {"documentId":"${documentId}"} and fields: ["body"]`);
    expect((await small('list_post', { filters: { documentId }, fields: ['body'] })).omitted.howToRead).toContain(
      'get_post',
    );
    await small('update_post', { documentId, data, fields: ['body'] });
    expect((await read('post', documentId, { fields: ['body'] })).body).toBe(body);
  });

  test('an inverse relation with many links is left out whole, and can be paged', async () => {
    const writer = await create('writer', { name: 'Prolific' });
    await Promise.all(range(100).map(() => create('post', { writer }, { fields: ['id'] })));
    expect((await read('writer', writer)).posts).toHaveLength(100);
    await create('post', { writer });
    const { data, omitted } = await call('get_writer', { documentId: writer });
    expect([data.posts, omitted.fields]).toEqual([undefined, ['posts']]);
    await update('writer', writer, data);
    const populate = /populate: (\{.*\})/.exec(omitted.howToRead)[1];
    expect((await read('writer', writer, { populate })).posts).toHaveLength(101);
    await update('writer', writer, {}, { patch: [{ op: 'remove', path: '/posts/0' }] });
    expect((await read('writer', writer)).posts).toHaveLength(100);
  });
});

test('the size limit is a setting, and a bad one stops the start', async () => {
  const files = (config) => ({
    'config/plugins.cjs': `module.exports = { 'content-manager': { config: ${JSON.stringify(config)} } };`,
  });
  await expect(startApp({ files: files({ maxResultBytes: 10 }) })).rejects.toThrow('maxResultBytes');
  const site = await startSite({ files: files({ maxResultBytes: 20_000 }) });
  try {
    expect((await site.full.call('create_post', { data: { body: 'x'.repeat(25_000) } })).omitted.fields).toEqual([
      'body',
    ]);
  } finally {
    await site.stop();
  }
});
