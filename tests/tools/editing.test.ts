import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { dialects } from '../support/databases.ts';
import { grant, quote, startSite } from './site.ts';

const contentOf = ({ updatedAt: _at, updatedBy: _by, ...content }) => content;
const idsOf = (links) => links.map(({ documentId }) => documentId);

describe.each(dialects)('on %s', (dialect) => {
  let site, call, create, read, update;
  beforeAll(async () => {
    site = await startSite({ dialect });
    ({ call, create, read, update } = site.full);
  });
  afterAll(() => site?.stop());

  async function fullPost() {
    const writer = await create('writer', { name: 'W' });
    const topics = [await create('topic', { name: 'b' }), await create('topic', { name: 'a' })];
    const id = await create('post', {
      title: 'Title',
      summary: 'Summary',
      body: 'One two three two',
      content: '# Head\n\nSome **bold** text',
      secret: 'Secret',
      settings: { theme: { dark: true, size: 2 }, list: [1, null], nothing: null },
      writer,
      topics,
      seo: { title: 'Seo', description: 'Described', keywords: 'k' },
      sections: [
        quote('First', { source: 'Book', aside: 'An *aside*', by: writer }),
        { __component: 'parts.menu', heading: 'Menu', entries: [{ label: 'Home', url: '/' }] },
      ],
    });
    return { id, writer, topics, post: await read('post', id) };
  }

  test('"" for an attribute counts as null, but is stored inside JSON and by a patch', async () => {
    const { id, post } = await fullPost();
    const [first, menu] = post.sections;
    const blank = (...names) => Object.fromEntries(names.map((name) => [name, '']));
    const reply = await update('post', id, {
      ...blank('slug', 'summary', 'content', 'views', 'pin', 'settings', 'writer', 'topics', 'locale'),
      seo: blank('id', 'title'),
      sections: [
        { id: first.id, ...blank('__component', 'source', 'aside', 'by') },
        { id: menu.id, entries: [{ id: menu.entries[0].id, url: '' }] },
      ],
    });
    expect(contentOf(reply.data)).toEqual(contentOf(post));
    expect(reply.unchanged).toEqual(expect.arrayContaining(['slug', 'summary', 'seo.title', 'sections.0.source']));

    const patch = [{ op: 'replace', path: '/seo/title', value: '' }];
    const { data } = await update('post', id, { settings: { theme: '' }, seo: { keywords: '' } }, { patch });
    expect(data).toMatchObject({ settings: { theme: '' }, seo: { title: '', keywords: 'k' } });
    expect((await update('post', id, { seo: data.seo })).unchanged).toBeUndefined();
    const created = await read('post', await create('post', { title: 'Blanks', ...blank('slug', 'views', 'seo') }));
    expect(created).toMatchObject({ slug: 'blanks', views: 0, seo: null });
  });

  test('a list without a locale shows one that the caller may read', async () => {
    const documentId = await create('manual', { title: 'Planes' });
    await update('manual', documentId, { title: 'Rabots' }, { locale: 'fr' });
    const french = await site.agent([grant('read', 'manual', { locales: ['fr'] })]);
    expect(await french.call('list_manual', { filters: { documentId } })).toMatchObject({
      results: [{ title: 'Rabots' }],
      pagination: { total: 1 },
    });
  });

  test('NUL in a documentId is refused by name', async () => {
    await expect(call('list_revisions', { type: 'post', documentId: 'a\0b' })).rejects.toThrow(/documentId.*NUL/);
  });

  test('null erases nothing at any depth, and the reply names what was kept', async () => {
    const { id, post } = await fullPost();
    const [first, menu] = post.sections;
    const reply = await update('post', id, {
      views: 3,
      summary: null,
      writer: null,
      topics: { set: null, connect: null },
      settings: { theme: { dark: null } },
      seo: { title: null },
      sections: [
        { id: first.id, source: null, by: null },
        { id: menu.id, __component: 'parts.menu', entries: [{ id: menu.entries[0].id, url: null }] },
      ],
    });
    expect(contentOf(reply.data)).toEqual(contentOf({ ...post, views: 3 }));
    expect(reply.unchanged).toEqual(
      expect.arrayContaining([
        'summary',
        'writer',
        'topics',
        'settings.theme.dark',
        'seo.title',
        'sections.1.entries.0.url',
      ]),
    );
    const patched = await update('post', id, null, {
      patch: [{ op: 'replace', path: '/summary', value: null, from: null }],
    });
    expect([patched.data.summary, patched.unchanged]).toEqual(['Summary', ['summary']]);
    await expect(update('post', id, { topics: [null] })).rejects.toThrow('topics');
    await expect(update('post', id, { topics: { set: [], connect: [] } })).rejects.toThrow('"set" beside');
  });

  test('whichever values of a document are replaced by null, writing it back changes nothing', async () => {
    const { id, post } = await fullPost();
    const blank = (value, choices) => {
      if (Array.isArray(value)) return value.map((item) => blank(item, choices));
      if (typeof value !== 'object' || value === null) return value;
      const member = (key, inner) => {
        if (['id', 'documentId', '__component'].includes(key)) return inner;
        if (choices.next().value) return null;
        return ['content', 'aside'].includes(key) ? inner : blank(inner, choices);
      };
      return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, member(key, inner)]));
    };
    const property = fc.asyncProperty(fc.infiniteStream(fc.boolean()), async (choices) => {
      expect(contentOf((await update('post', id, blank(post, choices))).data)).toEqual(contentOf(post));
    });
    await fc.assert(property, { seed: 7, numRuns: 30 });
  });

  test('a JSON object is merged, and its lists are replaced', async () => {
    const { id } = await fullPost();
    const { data } = await update('post', id, { settings: '{"theme":{"size":3},"list":[2],"added":null}' });
    expect(data.settings).toEqual({ theme: { dark: true, size: 3 }, list: [2], nothing: null, added: null });
  });

  test('clear erases fields at any depth, and names a path that does not exist', async () => {
    const { id, post } = await fullPost();
    const clear = [
      'summary',
      'topics',
      'seo.description',
      'sections[0].by',
      '/sections/1/entries',
      'settings.theme.dark',
    ];
    const { data } = await update('post', id, { seo: { title: 'New' } }, { clear });
    expect(data).toMatchObject({
      summary: null,
      topics: [],
      seo: { id: post.seo.id, title: 'New', description: null, keywords: 'k' },
      sections: [
        { ...post.sections[0], by: null },
        { heading: 'Menu', entries: [] },
      ],
    });
    expect(data.settings.theme).toEqual({ size: 2 });
    await expect(update('post', id, {}, { clear: ['sumary'] })).rejects.toThrow('Did you mean "summary"');
    await expect(update('post', id, {}, { clear: ['seo.keyword'] })).rejects.toThrow('Did you mean "keywords"');
    await expect(update('post', id, {}, { clear: ['createdAt'] })).rejects.toThrow('maintained by the server');
    await expect(update('post', id, {}, { clear: ['sections.0'] })).rejects.toThrow('Remove it with "patch"');
  });

  test('patch adds, moves, copies, removes and tests, in one revision', async () => {
    const { id, post, topics } = await fullPost();
    const extra = await create('topic', { name: 'c' });
    const { data, meta } = await update('post', id, undefined, {
      patch: [
        { op: 'test', path: '/title', value: 'Title' },
        { op: 'move', from: '/sections/0', path: '/sections/1' },
        { op: 'add', path: '/sections/-', value: quote('Last', { aside: '**Bold**' }) },
        { op: 'add', path: '/topics/0', value: extra },
        { op: 'copy', from: '/title', path: '/seo/title' },
        { op: 'remove', path: '/sections/1/source' },
        { op: 'replace', path: '/settings/theme', value: null },
      ],
    });
    expect(data.sections).toMatchObject([
      post.sections[1],
      { ...post.sections[0], source: null },
      { text: 'Last', aside: [{ type: 'paragraph', children: [{ text: 'Bold', bold: true }] }] },
    ]);
    expect([idsOf(data.topics), data.seo.title, data.settings.theme, meta.version]).toEqual([
      [extra, ...topics],
      'Title',
      null,
      2,
    ]);
  });

  test.each([
    [{ op: 'test', path: '/title', value: 'Other' }, 'test at /title failed'],
    [{ op: 'remove', path: '/sections/5' }, 'The list has 2 items'],
    [{ op: 'add', path: '/sections/5', value: quote('x') }, 'sections.5 cannot take this add'],
    [{ op: 'add', path: '/title/more', value: 1 }, 'title.more'],
    [{ op: 'add', path: '/seo/titel', value: 'x' }, 'Did you mean "title"'],
    [{ op: 'replace', path: '/title' }, 'title cannot take this replace'],
    [{ op: 'replace', path: '', value: {} }, 'Invalid key'],
    [{ op: 'move', path: '/summary' }, 'needs "from"'],
    [{ op: 'move', from: '/settings', path: '/settings/inner' }, 'into itself'],
    [{ op: 'add', path: '/settings/__proto__', value: { polluted: 1 } }, '__proto__'],
    [{ op: 'add', path: '/settings/constructor/prototype/polluted', value: 1 }, 'does not exist'],
    [{ op: 'copy', from: '/settings/toString', path: '/summary' }, 'does not exist'],
    [{ op: 'copy', from: '/pin', path: '/summary' }, 'Invalid key pin'],
  ])('the patch %j is refused whole', async (operation, message) => {
    const { id, post } = await fullPost();
    await expect(update('post', id, { views: 9 }, { patch: [operation] })).rejects.toThrow(message);
    expect(await read('post', id)).toEqual(post);
  });

  test('edits that would multiply a document without bound are refused', async () => {
    const id = await create('post', { body: 'a'.repeat(10_000), settings: { list: ['a'.repeat(1000)] } });
    const patch = Array.from({ length: 40 }, () => ({ op: 'copy', from: '/settings/list', path: '/settings/list/-' }));
    await expect(update('post', id, {}, { patch })).rejects.toThrow('10 MB');
    const replaceText = [{ path: '/body', find: 'a', replace: 'b'.repeat(100_000), all: true }];
    await expect(update('post', id, {}, { replaceText })).rejects.toThrow('10 MB');
  });

  test('replaceText changes exactly one match unless told otherwise, also in rich text', async () => {
    const { id } = await fullPost();
    const replace = async (path, find, text, all) =>
      (await update('post', id, {}, { replaceText: [{ path, find, replace: text, all }], richText: 'markdown' })).data;
    await expect(replace('/body', 'two', '2')).rejects.toThrow('2 times');
    await expect(replace('/body', 'four', '4')).rejects.toThrow('does not contain "four"');
    await expect(replace('/views', '0', '1')).rejects.toThrow('holds no text');
    expect((await replace('body', 'two', '$&', true)).body).toBe('One $& three $&');
    expect((await replace('/content', '**bold**', 'plain')).content.trim()).toBe('# Head\n\nSome plain text');
    expect((await replace('/sections/1/entries/0/label', 'Home', '')).sections[1].entries[0].label).toBe('');
    await update('post', id, { body: 'a\r\nb\r\nc' });
    expect((await replace('/body', 'a\nb', 'x\ny')).body).toBe('x\r\ny\r\nc');
  });

  test('concurrent edits of one document all survive', async () => {
    const numbers = Array.from({ length: 8 }, (_, index) => String(index));
    const id = await create('post', { body: numbers.map((number) => `<${number}>`).join(''), settings: {} });
    await Promise.all(
      numbers.flatMap((number) => [
        update('post', id, {}, { patch: [{ op: 'add', path: '/sections/-', value: quote(number) }] }),
        update('post', id, {}, { replaceText: [{ path: '/body', find: `<${number}>`, replace: number }] }),
        update('post', id, { settings: { [number]: true } }),
      ]),
    );
    const { sections, body, settings } = await read('post', id);
    expect([sections.map(({ text }) => text).sort(), body, Object.keys(settings)]).toEqual([
      numbers,
      numbers.join(''),
      numbers,
    ]);
  });

  test.each([
    [{}],
    [{ richText: 'markdown' }],
    [{ fields: ['title', 'seo', 'topics'] }],
    [{ populate: '*' }],
    [{ populate: 'writer.posts,sections.by' }],
    [{ populate: { topics: { filters: { name: 'none' } } } }],
    [{ populate: { topics: { sort: 'name', limit: 1 }, writer: { count: true } } }],
    [{ populate: { seo: { fields: ['title'] }, sections: { on: { 'parts.menu': true } } } }],
    [{ populate: { sections: { populate: { entries: { filters: { label: 'none' } } } } } }],
  ])('what was read with %j can be written back', async (how) => {
    const { id, post } = await fullPost();
    await update('post', id, { ...(await read('post', id, how)), views: 1 });
    expect(contentOf(await read('post', id))).toEqual(contentOf({ ...post, views: 1 }));
  });

  test('a translation that is written back stays in its locale, and a new one merges shared JSON', async () => {
    const id = await create('manual', { title: 'English', specs: { width: 1 } });
    await update('manual', id, { title: 'Français', specs: { height: 2 } }, { locale: 'fr' });
    await update('manual', id, { ...(await read('manual', id, { locale: 'fr' })), title: 'Encore' });
    expect(await read('manual', id)).toMatchObject({ title: 'English', specs: { width: 1, height: 2 } });
    expect((await read('manual', id, { locale: 'fr' })).title).toBe('Encore');
  });

  test('a field of the type that is called status is data like any other', async () => {
    const id = await create('order', { status: 'open' });
    expect((await update('order', id, { status: 'paid' })).data.status).toBe('paid');
  });

  test('JSON text is understood at any depth, and text that only looks like it stays text', async () => {
    const topic = await create('topic', { name: 'x' });
    const data = {
      title: '{"a":1}',
      content: '[1] is a footnote',
      seo: '{"title":"Seo"}',
      topics: JSON.stringify({ connect: JSON.stringify([topic]) }),
      sections: JSON.stringify([JSON.stringify(quote('Q'))]),
    };
    expect((await call('create_post', { data: JSON.stringify(data) })).data).toMatchObject({
      title: '{"a":1}',
      content: [{ children: [{ text: '[1] is a footnote' }] }],
      seo: { title: 'Seo' },
      topics: [{ documentId: topic }],
      sections: [{ text: 'Q' }],
    });
  });

  test('an unknown name is refused with the nearest', async () => {
    const id = await create('post', {});
    await expect(update('post', id, { titel: 'x' })).rejects.toThrow('Did you mean "title"');
    await expect(update('post', id, JSON.parse('{"__proto__":{"title":"x"}}'))).rejects.toThrow('is not a field');
    await expect(update('post', id, { sections: [{ text: 'x' }] })).rejects.toThrow('parts.quote');
    await expect(update('post', id, {}, { dryrun: true })).rejects.toThrow('Did you mean "dryRun"');
    await expect(call('update_post', { documentId: id })).rejects.toThrow('Nothing to change');
    await expect(update('post', 'missing', {})).rejects.toThrow('Document not found');
  });

  test('an edit keeps what the caller cannot read, and cannot reach it through a path', async () => {
    const { id, post } = await fullPost();
    const fields = ['title', 'seo.title', 'topics'];
    const limited = await site.agent([grant('read', 'post', { fields }), grant('update', 'post', { fields })]);
    await limited.update('post', id, await limited.read('post', id), {
      patch: [{ op: 'replace', path: '/seo', value: { title: 'New' } }],
    });
    for (const patch of [
      [{ op: 'copy', from: '/secret', path: '/title' }],
      [{ op: 'test', path: '/seo/description', value: 'Described' }],
    ])
      await expect(limited.update('post', id, {}, { patch })).rejects.toThrow(/Invalid key secret|does not exist/);
    for (const clear of [['seo'], ['secret']])
      await expect(limited.update('post', id, {}, { clear })).rejects.toThrow(/no access|is not a field/);
    await limited.update('post', id, {}, { clear: ['topics'] });
    expect(contentOf(await read('post', id))).toEqual(contentOf({ ...post, seo: { ...post.seo, title: 'New' } }));
  });

  test('Markdown that blocks cannot hold is named in a warning, also by a dry run', async () => {
    const documentId = await create('post', { title: 'Sizes', content: 'Sizes' });
    const replaceText = [{ path: 'content', find: 'Sizes', replace: '| a |\n|---|\n| 1 |' }];
    expect((await call('update_post', { documentId, replaceText, dryRun: true })).warning).toContain('a table');
    expect((await call('update_post', { documentId, data: { content: '---' } })).warning).toContain(
      'a horizontal rule',
    );
    expect((await call('update_post', { documentId, data: { content: 'Plain' } })).warning).toBeUndefined();
  });

  test('replacements in blocks build on each other, and racing calls lose none', async () => {
    const words = Array.from({ length: 30 }, (_, index) => `w${index}x`);
    const documentId = await create('post', { title: 'Edits', content: words.join('\n\n') });
    const edit = (replaceText) => call('update_post', { documentId, replaceText });
    const embolden = (find) => ({ path: 'content', find, replace: `**${find}**` });
    await Promise.all([edit(words.slice(0, 15).map(embolden)), edit(words.slice(15).map(embolden))]);
    await edit([
      { path: 'content', find: '**w0x**', replace: 'one' },
      { path: 'content.0.children.0.text', find: 'one', replace: 'two' },
      { path: 'content', find: 'two', replace: '# three' },
    ]);
    const { data } = await call('get_post', { documentId, richText: 'markdown' });
    expect(data.content).toBe(['# three', ...words.slice(1).map((word) => `**${word}**`)].join('\n\n'));
  });

  test('racing first writes to a single type make one document', async () => {
    const replies = await Promise.all(
      ['a', 'b', 'c', 'd'].map((headline) => call('write_home', { data: { headline } })),
    );
    expect(new Set(replies.map(({ data }) => data.documentId)).size).toBe(1);
    await call('write_home', { data: { seo: { title: 'Home' } }, clear: ['headline'] });
    await call('publish_home');
    expect((await call('get_home', { status: 'published' })).data).toMatchObject({
      headline: null,
      seo: { title: 'Home' },
    });
  });
});
