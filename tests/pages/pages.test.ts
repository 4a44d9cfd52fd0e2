import fs from 'node:fs';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { startApp, until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { grant, PAGE, REDIRECT, startSite, text } from './site.ts';

describe.each(dialects)('pages on %s', (dialect) => {
  let site, call, create, publishNew;
  beforeAll(async () => {
    site = await startSite({ dialect, pages: { siteUrl: 'https://shop.example' } });
    ({ call, create, publishNew } = site.full);
  });
  beforeEach(() => site.control('clear'));
  afterAll(() => site?.stop());

  const redirects = async () => (await call('list_redirects')).redirects.map(({ from, to }) => `${from} > ${to}`);
  const blocksOf = async (page) => {
    const blockIds = (await call('get_page_outline', { page })).blocks.map(({ id }) => id);
    return (await call('get_page_blocks', { page, blockIds })).blocks;
  };

  describe('blocks', () => {
    test('are added, changed, moved and removed one at a time, in the draft alone', async () => {
      await create('/about', { blocks: [text('One', { heading: 'First' }), text('Two')] });
      await call('publish_page', { page: '/about' });
      const [one, two] = await blocksOf('/about');
      const edit = async (tool, args) =>
        (await call(tool, { page: '/about', ...args })).blocks.map((block) => block.text);

      expect(await edit('add_page_blocks', { blocks: [{ ...two, body: 'Zero' }], before: one.id })).toEqual([
        'Zero',
        'First One',
        'Two',
      ]);
      expect(await edit('update_page_block', { blockId: one.id, values: { body: 'Uno', heading: null } })).toContain(
        'First Uno',
      );
      expect(await edit('update_page_block', { blockId: one.id, clear: ['heading'] })).toContain('Uno');
      expect(await edit('move_page_block', { blockId: one.id })).toEqual(['Zero', 'Two', 'Uno']);
      expect(await edit('remove_page_block', { blockId: two.id })).toEqual(['Zero', 'Uno']);
      expect((await site.resolve('/about')).page.blocks.map(({ body }) => body)).toEqual(['One', 'Two']);
    });

    test('a bad edit names its cause and changes nothing', async () => {
      const { version } = await create('/about', { blocks: [text('One')] });
      const [{ id: blockId }] = await blocksOf('/about');
      const update = (args) => call('update_page_block', { page: '/about', blockId, ...args });
      await expect(update({ values: { bdy: 'x' } })).rejects.toThrow(/bdy is not a field.*"body"/);
      await expect(update({ values: { __component: 'pages.quote' } })).rejects.toThrow('is a pages.text');
      await expect(update({ blockId: 1 })).rejects.toThrow('no block 1');
      await expect(update({ values: { body: 'x' }, expectedVersion: version + 1 })).rejects.toThrow('has changed');
      const button = { __component: 'pages.call-to-action', label: 'Go', url: 'javascript:go()' };
      await expect(call('add_page_blocks', { page: '/about', blocks: [button] })).rejects.toThrow('url must match');
      expect((await call('get_page_outline', { page: '/about' })).page.version).toBe(version);
    });

    test('edits made at once all land', async () => {
      await create('/about');
      await Promise.all(
        ['a', 'b', 'c', 'd', 'e'].map((body) => call('add_page_blocks', { page: '/about', blocks: [text(body)] })),
      );
      expect((await blocksOf('/about')).map(({ body }) => body).sort()).toEqual(['a', 'b', 'c', 'd', 'e']);
    });

    test("an app's block works, keeps links that the editor cannot see, and shows visitors only what is public", async () => {
      const { types } = await call('list_block_types');
      expect(types.find(({ type }) => type === 'site.teaser').fields.offer.target).toBe('api::offer.offer');
      const offer = (await call('create_offer', { data: { name: 'Half price' } })).data.documentId;
      await call('publish_offer', { documentId: offer });
      await call('update_offer', { documentId: offer, data: { name: 'Unannounced' } });
      await create('/sale', { blocks: [{ __component: 'site.teaser', memo: 'Internal', offer }] });
      const [{ id: blockId }] = await blocksOf('/sale');
      const editor = await site.agent([grant('read'), grant('update')]);
      const { previewUrl } = await editor.call('update_page_block', {
        page: '/sale',
        blockId,
        values: { label: 'Sale' },
      });
      await editor.call('end_page_edit', { page: '/sale' });
      await call('publish_page', { page: '/sale' });

      expect((await site.resolve('/sale')).page.blocks).toEqual([
        { __component: 'site.teaser', id: blockId, label: 'Sale' },
      ]);
      await site.control('grantAnonymous', { scopes: ['api::offer.offer.find'] });
      expect((await site.resolve('/sale')).page.blocks[0].offer.name).toBe('Half price');
      expect(await (await fetch(previewUrl)).text()).not.toMatch(/Unannounced|Internal/);
    });
  });

  describe('paths', () => {
    test('a path resolves as people type it, and never to a draft', async () => {
      await publishNew('/', '/café', '/café/menu');
      await create('/secret');
      for (const path of ['/café/menu', 'CAFÉ/Menu/', '/caf%C3%A9//menu?a=1#b', 'https://shop.example/cafe\u0301/menu'])
        expect(await site.visit(path)).toBe('Page /café/menu');
      expect(await site.visit('')).toBe('Page /');
      for (const path of ['/secret', '/menu', '/%', '/%00', '/a'.repeat(20)])
        expect(await site.visit(path)).toBe('not found');
      expect((await site.app.fetch('/api/pages/resolve?path=/secret&status=draft')).status).toBe(404);
      expect((await site.app.fetch('/api/pages/resolve')).status).toBe(400);
    });

    test('a move reaches visitors when the moved page is published, with one-hop redirects and a report', async () => {
      const moved = await publishNew('/a', '/a/x', '/a/x/y');
      const [top] = moved;
      await site.control('revalidated');
      await call('move_page', { page: '/a', to: '/b' });
      expect((await call('list_pages')).pages.map(({ path, livePath }) => [path, livePath])).toEqual([
        ['/b', '/a'],
        ['/b/x', '/a/x'],
        ['/b/x/y', '/a/x/y'],
      ]);
      expect(await site.control('revalidated')).toEqual([]);
      await call('publish_page', { page: '/b/x' });
      expect([await site.visit('/a/x'), await site.visit('/b/x')]).toEqual(['Page /a/x', 'not found']);
      await site.control('revalidated');

      await call('publish_page', { page: '/b' });
      expect([await site.visit('/a/x/y'), await site.visit('/b/x/y')]).toEqual(['301 /b/x/y', 'Page /a/x/y']);
      const [report, ...more] = await site.control('revalidated');
      expect([report.action, more]).toEqual(['PUBLISH_PAGE', []]);
      expect(report.tags.sort()).toEqual([
        ...moved.map(({ documentId }) => `page:${documentId}`).sort(),
        'pages',
        'redirects',
      ]);
      expect(report.paths.sort()).toEqual(['/a', '/a/x', '/a/x/y', '/b', '/b/x', '/b/x/y']);

      for (const to of ['/c', '/a'])
        await call('publish_page', { page: (await call('move_page', { page: top.documentId, to })).page.path });
      expect(await redirects()).toEqual([
        '/b > /a',
        '/b/x > /a/x',
        '/b/x/y > /a/x/y',
        '/c > /a',
        '/c/x > /a/x',
        '/c/x/y > /a/x/y',
      ]);
      await expect(call('delete_page', { page: '/b/x/y' })).rejects.toThrow('redirects to /a/x/y');
    });

    test('the rules hold through the content tools and over REST', async () => {
      const [{ documentId }, child] = await publishNew('/a', '/a/x', '/taken');
      const update = (data) => call('update_plugin-pages_page', { documentId, data });
      await expect(update({ slug: 'taken' })).rejects.toThrow('Another page is at /taken');
      await expect(update({ slug: 'Two/Parts' })).rejects.toThrow('slug must be');
      await expect(update({ slug: 'fr' })).rejects.toThrow('prefix');
      await expect(update({ slug: 'index' })).rejects.toThrow('home page');
      await expect(update({ parent: child.documentId })).rejects.toThrow('under itself');
      for (const tool of ['delete_plugin-pages_page', 'unpublish_plugin-pages_page'])
        await expect(call(tool, { documentId })).rejects.toThrow('1 live page(s)');
      await site.control('revalidated');

      await site.send('PUT', `/api/site/${documentId}`, { data: { slug: 'b' }, status: 'published' });
      expect(await site.visit('/a/x')).toBe('301 /b/x');
      expect(await site.control('revalidated')).toEqual([
        expect.objectContaining({ action: 'CHANGE_PAGES', paths: expect.arrayContaining(['/a/x', '/b/x']) }),
      ]);
      await expect(call('create_plugin-pages_redirect', { data: { from: '/Old/', to: '/b' } })).rejects.toThrow(
        '"/old"',
      );
    });

    test('a page needs its parent, room, and a free live path', async () => {
      await expect(create('/a/x')).rejects.toThrow('no page at /a');
      for (let depth = 1; depth <= 8; depth++) await create('/d'.repeat(depth));
      await expect(create('/d'.repeat(9))).rejects.toThrow('8 levels');
      await expect(call('publish_page', { page: '/d/d' })).rejects.toThrow('not published');
      await expect(call('delete_page', { page: '/d' })).rejects.toThrow('Move or delete them');

      await publishNew('/a');
      await expect(call('move_page', { page: '/d', to: '/a/d' })).rejects.toThrow('8 levels');
      await call('move_page', { page: '/a', to: '/b' });
      const { documentId } = await create('/a');
      await expect(call('unpublish_page', { page: '/a' })).rejects.toThrow('matches several pages');
      await expect(call('publish_page', { page: documentId })).rejects.toThrow('still live at /a');
    });

    test('redirects take one hop, never loop, and give way to a page', async () => {
      await publishNew('/café');
      const set = (from, to, more = {}) => call('set_redirect', { from, to, ...more });
      await set('/One/', '/two');
      await expect(set('/two', '/one')).rejects.toThrow('loop');
      await expect(set('/zero', '/one')).rejects.toThrow('Point it at /two');
      await expect(set('/café', '/two')).rejects.toThrow('live page');
      for (const to of [
        '//other.example',
        '/\\other.example',
        'javascript:go()',
        '/Files/A.pdf',
        'https://shop.example/one',
      ])
        await expect(set('/x', to)).rejects.toThrow('"to" must be');
      await set('/two', 'https://shop.example/Caf%C3%A9/', { permanent: false });
      expect(await site.visit('/one')).toBe('302 /caf%C3%A9');
      await set('/out', 'https://other.example/A?b=1');
      expect(await site.visit('/out')).toBe('301 https://other.example/A?b=1');
      await call('delete_redirect', { from: '/OUT' });
      await publishNew('/one');
      expect(await redirects()).toEqual(['/two > /café']);
    });

    test('a new default locale keeps each redirect in its language, and redirects the paths that it leaves free', async () => {
      await publishNew('/about', '/shop', '/fr/shop', '/fr/atelier');
      await call('set_redirect', { from: '/old', to: '/about' });
      await call('set_redirect', { from: '/fr/ancien', to: '/fr/atelier', permanent: false });
      await call('set_redirect', { from: '/brochure', to: '/uploads/brochure.pdf' });
      await site.control('revalidated');
      await site.control('locales', { verb: 'setDefaultLocale', code: 'fr' });
      const visits = {
        '/about': '302 /en/about',
        '/old': '302 /en/about',
        '/brochure': '302 /uploads/brochure.pdf',
        '/en/old': '301 /en/about',
        '/fr/ancien': '302 /atelier',
        '/fr/atelier': 'Page /fr/atelier',
        '/shop': 'Page /fr/shop',
        '/en/shop': 'Page /shop',
      };
      try {
        for (const [path, met] of Object.entries(visits)) expect([path, await site.visit(path)]).toEqual([path, met]);
        expect(await site.control('revalidated')).toMatchObject([
          { paths: expect.arrayContaining(['/shop', '/en/shop', '/fr/shop', '/old']) },
        ]);
        // No redirect is stored for each page, which would keep a large site's writers waiting.
        expect(await redirects()).toEqual([
          '/ancien > /atelier',
          '/en/brochure > /uploads/brochure.pdf',
          '/en/old > /en/about',
        ]);
        expect((await site.resolve('/about')).tags).toEqual(['redirects', 'pages']);
        await expect(call('set_redirect', { from: '/x', to: '/about' })).rejects.toThrow('Point it at /en/about');
        await call('set_redirect', { from: '/x', to: '/shop' });
        await call('move_page', { page: '/en/about', to: '/en/company' });
        await call('publish_page', { page: '/en/company' });
        expect([await site.visit('/about'), await site.visit('/none')]).toEqual(['302 /en/company', 'not found']);
        await call('unpublish_page', { page: '/shop' });
        expect(await site.visit('/shop')).toBe('not found');
      } finally {
        await site.control('locales', { verb: 'setDefaultLocale', code: 'en' });
      }
      const back = await Promise.all(['/company', '/old', '/atelier'].map((path) => site.visit(path)));
      expect(back).toEqual(['Page /about', '301 /company', '302 /fr/atelier']);
    });

    test('a new default locale is refused if it would lose a redirect, live or staged', async () => {
      const change = () => site.control('locales', { verb: 'setDefaultLocale', code: 'fr' });
      await call('set_redirect', { from: '/fr/feed', to: '/feed' });
      await expect(change()).rejects.toThrow('The redirect from /fr/feed');
      expect(await redirects()).toEqual(['/fr/feed > /feed']);
      const { id } = (await call('create_change_set', { title: 'Redirect' })).data;
      await call('set_redirect', { from: '/a', to: '/b', changeSet: id });
      await expect(change()).rejects.toThrow(`Change set ${id} changes redirects`);
      await call('discard_change_set', { id });
    });

    test('a locale whose prefix would hide a page is refused', async () => {
      await create('/it');
      await expect(site.control('locales', { verb: 'create', code: 'IT' })).rejects.toThrow('Move that page first');
    });

    test('a change to what a live page shows reports that page', async () => {
      const documentId = (await call('create_offer', { data: { name: 'Cheap' } })).data.documentId;
      const uploaded = await call('media_upload', { name: 'terms.txt', base64: btoa('Terms') });
      const file = uploaded.data ?? uploaded;
      await create('/offer', { blocks: [{ __component: 'site.teaser', offer: documentId }] });
      await create('/terms', { blocks: [text(`[Terms](${file.url})`)] });
      await create('/draft', { blocks: [{ __component: 'site.teaser', offer: documentId }] });
      for (const page of ['/offer', '/terms']) await call('publish_page', { page });
      await site.control('revalidated');
      await call('update_offer', { documentId, data: { name: 'Cheaper' } });
      await call('publish_offer', { documentId });
      await call('media_update_asset', { id: file.id, caption: 'Read them' });
      expect((await site.control('revalidated')).map(({ paths }) => paths)).toEqual([['/offer'], ['/terms']]);
    });

    test('each language has its own paths, blocks and redirects', async () => {
      await publishNew('/', '/about');
      await create('/about/team', { blocks: [text('Us')] });
      const translate = (page, more = {}) => call('translate_page', { page, locale: 'fr', title: 'Titre', ...more });
      await expect(translate('/about/team')).rejects.toThrow('Translate it first');
      expect((await translate('/')).page.path).toBe('/fr');
      await translate('/about', { path: '/a-propos' });
      expect(await translate('/about/team')).toMatchObject({
        page: { path: '/fr/a-propos/team', translations: ['en'] },
        blocks: [{ text: 'Us' }],
      });
      await expect(translate('/about')).rejects.toThrow('already has');
      await expect(call('move_page', { page: '/about', to: '/fr/x' })).rejects.toThrow('is a path in "fr"');
      expect((await site.resolve('/about')).alternates).toEqual({});

      await call('publish_page', { page: '/about', locale: 'fr' });
      await call('move_page', { page: '/fr/a-propos', to: '/atelier' });
      await call('publish_page', { page: 'atelier' });
      expect(await redirects()).toEqual(['/fr/a-propos > /fr/atelier']);
      expect((await site.resolve('/about')).alternates).toEqual({ fr: '/fr/atelier' });
      expect(await call('list_pages', { under: '/fr/atelier', start: 1 })).toMatchObject({
        total: 2,
        pages: [{ path: '/fr/atelier/team' }],
      });
    });
  });

  test('list_pages gives any stretch of the tree in order, with or without a search', async () => {
    const paths = ['/', '/a', '/a/b', '/a/b/c', '/a/é', '/a/f', '/a-z', '/b', '/b/a', '/z'];
    for (const path of paths.toSorted((a, b) => a.length - b.length))
      await call('create_page', { path, title: 'Leaf' });
    const branches = { '/': paths, '/a': paths.slice(1, 6), '/none': [] };
    for (const search of [undefined, 'leaf'])
      for (const [under, all] of Object.entries(branches))
        for (const start of [0, 2, 8]) {
          const { pages, total } = await call('list_pages', { under, search, start, limit: 4 });
          expect([pages.map(({ path }) => path), total]).toEqual([all.slice(start, start + 4), all.length]);
        }
    // A search may match more pages than a caller gets in one read.
    const { rowsInList } = await site.control('limits', { rowsInList: 4 });
    const found = await call('list_pages', { search: 'leaf' }).finally(() => site.control('limits', { rowsInList }));
    expect(found.pages.map(({ path }) => path)).toEqual(paths);
  });

  test('a change and a delete can be undone', async () => {
    await publishNew('/about');
    await call('rename_page', { page: '/about', title: 'Oops' });
    const [change] = (await call('list_page_revisions', { page: '/about' })).revisions;
    expect(change).toMatchObject({ title: 'Oops', changedFields: ['title'] });
    expect((await call('restore_page_revision', { revisionId: change.previousId })).page.title).toBe('Page /about');

    await call('delete_page', { page: '/about' });
    expect(await site.visit('/about')).toBe('not found');
    const [{ revisionId }] = (await call('list_page_revisions')).revisions;
    expect((await call('restore_page_revision', { revisionId })).page).toMatchObject({
      path: '/about',
      livePath: null,
    });
  });

  describe('permissions', () => {
    test("one call passes over only so many of others' deleted pages", async () => {
      const { documentId } = await create('/about');
      await call('delete_page', { page: '/about' });
      await site.control('repeatDeletion', { documentId, times: 21_000 });
      const author = await site.agent([{ ...grant('read'), conditions: ['admin::is-creator'] }], { adminUserOwner: 2 });
      expect(await author.call('list_page_revisions')).toEqual({ revisions: [], nextBefore: expect.any(Number) });
    });

    test('SEO needs its own, through every tool, and editors have it', async () => {
      const { documentId } = await create('/about');
      const [{ revisionId }] = (await call('list_page_revisions', { page: '/about' })).revisions;
      const editor = await site.agent([grant('read'), grant('update'), 'plugin::pages.seo'], { adminUserOwner: 2 });
      await editor.call('update_page_seo', { page: '/about', title: 'About us', noIndex: true });
      const { seo } = await editor.call('update_page_seo', {
        page: '/about',
        description: 'Who we are',
        clear: ['noIndex'],
      });
      expect(seo).toMatchObject({ title: 'About us', description: 'Who we are', noIndex: null });
      await editor.call('end_page_edit', { page: '/about' });

      const writer = await site.agent([grant('read'), grant('update')]);
      expect(writer.tools.update_page_seo).toBeUndefined();
      await expect(
        writer.call('update_plugin-pages_page', { documentId, data: { seo: { title: 'Spam' } } }),
      ).rejects.toThrow(/seo/);
      await writer.call('restore_page_revision', { revisionId });
      expect((await writer.call('get_page_outline', { page: '/about' })).seo.title).toBe('About us');
    });

    test('a token is held to its locales and fields', async () => {
      await create('/about');
      await create('/fr/atelier');
      const french = await site.agent(['read', 'update'].map((verb) => grant(verb, { locales: ['fr'] })));
      expect((await french.call('list_pages')).pages.map(({ path }) => path)).toContain('/fr/atelier');
      await expect(french.call('get_page_outline', { page: '/about' })).rejects.toThrow('No page matches');
      expect((await french.call('rename_page', { page: 'atelier', title: 'Atelier' })).previewUrl).toContain('token=');
      const reader = await site.agent([grant('read'), grant('update', { locales: ['fr'] })]);
      await expect(reader.call('start_page_edit', { page: '/about' })).rejects.toThrow('may not update');
      const narrow = await site.agent([grant('read', { fields: ['title', 'slug', 'blocks'] })]);
      expect((await narrow.call('get_page_outline', { page: '/about' })).previewUrl).toBeNull();
    });

    test('tools and instructions follow the token', async () => {
      const reader = await site.agent([grant('read'), grant('read', {}, REDIRECT)]);
      const names = Object.keys(reader.tools).filter(
        (name) => /page|redirect|block/.test(name) && !name.includes('plugin-'),
      );
      expect(names.sort()).toEqual([
        'count_blocks',
        'get_page_blocks',
        'get_page_outline',
        'list_block_types',
        'list_page_revisions',
        'list_pages',
        'list_redirects',
      ]);
      expect(reader.client.getInstructions()).toContain('Languages: en, fr');
      expect(reader.client.getInstructions()).not.toContain('Editing a page');
      const instructions = site.full.client.getInstructions();
      expect(/These do: (.*?)\./.exec(instructions)[1]).toContain('unpublish_page');
      const live = /no draft to review: (.*?)\./.exec(instructions)[1];
      for (const name of ['delete_page', 'set_redirect', 'delete_redirect']) expect(live).toContain(name);
      expect(live).not.toContain('move_page');
    });
  });

  test('a preview link shows the draft as text, and only with its signature', async () => {
    const markup = '<b class="x">&';
    const { previewUrl } = await call('create_page', {
      path: '/new',
      title: markup,
      blocks: [text(markup, { heading: markup })],
    });
    await site.app.restart();
    const { search } = new URL(previewUrl);
    site.full = await site.agent();
    ({ call, create, publishNew } = site.full);

    const response = await site.app.fetch(`/pages/preview${search}`);
    const html = await response.text();
    expect(html).toContain('<h2>&lt;b class=&quot;x&quot;&gt;&amp;</h2>');
    expect(html).not.toContain('<b ');
    expect(Object.fromEntries(response.headers)).toMatchObject({
      'cache-control': 'no-store',
      'content-type': 'text/html; charset=utf-8',
    });
    expect((await (await site.app.fetch(`/api/pages/preview${search}`)).json()).data.page.title).toBe(markup);

    const other = new URL((await call('create_page', { path: '/other', title: 'Other' })).previewUrl).search;
    for (const bad of [search.slice(0, -1), `${other.split('.')[0]}.${search.split('.')[1]}`, '?token='])
      expect((await site.app.fetch(`/pages/preview${bad}`)).status).toBe(403);
  });

  describe("a plugin's tools", () => {
    test('mark_page_reviewed finds a page by URL, slug or partial id, and leases and audits it', async () => {
      const [, { documentId }] = await publishNew('/shop', '/shop/pricing');
      for (const url of ['https://shop.example/shop/pricing?a=1', 'pricing', documentId.slice(0, 8)])
        expect(await call('mark_page_reviewed', { url, note: 'Fine' })).toBe(
          'Marked "Page /shop/pricing" (/shop/pricing) as reviewed.',
        );
      expect((await site.control('documents', { verb: 'findOne', documentId })).legalReview).toBe('Fine');
      await expect(call('mark_page_reviewed', { url: '/nowhere' })).rejects.toThrow('No page matches');
      await expect((await site.agent()).call('mark_page_reviewed', { url: 'pricing' })).rejects.toThrow(
        /^Error: Could not save the review of "Page \/shop\/pricing". Someone else is editing/,
      );
      const entry = await until(
        async () => (await site.control('audit', { name: 'mark_page_reviewed', outcome: 'ok' }))[0],
      );
      expect(entry).toMatchObject({ detail: { page: '/shop/pricing' }, documents: [{ uid: PAGE, documentId }] });
    });

    test('applyPageEdit, readDraftBlocks and buildPreviewUrl act as the built-in tools do', async () => {
      await create('/about', { blocks: [text('One', { heading: 'First' })] });
      await call('translate_page', { page: '/about', locale: 'fr', title: 'Titre', blocks: [] });
      expect(await call('drop_headings', { url: '/about' })).toMatchObject({
        summary: 'Removed the headings.',
        blocks: [{ text: 'One' }],
      });
      const counted = await call('count_blocks', { url: '/about', locale: 'fr' });
      expect(counted).toMatchObject({ path: '/fr/about', count: 0 });
      expect(await (await fetch(counted.previewUrl)).text()).toContain('<h1>Titre</h1>');
    });
  });
});

test("a front end's preview link expires, and an approval rule for content covers pages", async () => {
  const pages = { previewUrl: 'https://shop.example/api/preview?draft=1', previewMinutes: 0.000_01 };
  const site = await startSite({ pages, mcp: { domains: { content: { approval: { publish: 'confirm' } } } } });
  try {
    const { call } = site.full;
    const { previewUrl } = await call('create_page', { path: '/new', title: 'New' });
    expect(previewUrl).toMatch(/^https:\/\/shop.example\/api\/preview\?draft=1&token=/);
    const { error } = await (await site.app.fetch(`/api/pages/preview${new URL(previewUrl).search}`)).json();
    expect(error.message).toContain('expired');

    const publish = (more) => call('publish_page', { page: '/new', ...more });
    const hold = () => publish().catch(({ message }) => JSON.parse(`{${/"\w+": "\w+"/.exec(message)[0]}}`));
    const stale = await hold();
    await call('rename_page', { page: '/new', title: 'Changed' });
    await expect(publish(stale)).rejects.toThrow('has changed');
    expect((await publish(await hold())).page.livePath).toBe('/new');
  } finally {
    await site.stop();
  }
});

test('the demo has a site in two languages', async () => {
  const config = new URL('../../config/', import.meta.url);
  const names = fs.readdirSync(config, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.ts'));
  const files = Object.fromEntries(names.map((name) => [`config/${name}`, fs.readFileSync(new URL(name, config))]));
  const app = await startApp({ files });
  try {
    const resolve = async (path) => (await (await app.fetch(`/api/pages/resolve?path=${path}`)).json()).data;
    expect((await resolve('/courses/joinery-weekend')).alternates).toEqual({ fr: '/fr/stages/week-end-assemblages' });
    expect((await resolve('/classes')).to).toBe('/courses');
    expect(await resolve('/courses/chair-week')).toBeNull();
  } finally {
    await app.stop();
  }
});
