import { isDeepStrictEqual } from 'node:util';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { dialects } from '../support/databases.ts';
import { PAGE, REDIRECT, startSite, text } from './site.ts';

describe.each(dialects)('a shared site on %s', (dialect) => {
  // On PostgreSQL, `other` is a second node.
  let site, other, call;
  beforeAll(async () => {
    const mcp = { codeMode: true };
    site = await startSite({ dialect, mcp });
    other = dialect === 'postgres' ? await startSite({ dialect, mcp, first: site }) : site;
    ({ call } = site.full);
  });
  beforeEach(() => site.control('clear'));
  afterAll(async () => {
    if (other !== site) await other?.stop();
    await site?.stop();
  });

  describe('leases', () => {
    test("a person's lease stops every tool on every node, names nobody, and ends", async () => {
      const [{ documentId }] = await site.full.publishNew('/about');
      const [{ revisionId }] = (await call('list_page_revisions', { page: '/about' })).revisions;
      const agent = await other.agent();
      await site.control('take', { documentId, tab: 'one' });
      const attempts = {
        'update_plugin-pages_page': { documentId, data: { title: 'Mine' } },
        restore_revision: { type: PAGE, revisionId },
        add_page_blocks: { page: '/about', blocks: [text('Mine')] },
        translate_page: { page: '/about', locale: 'fr', title: 'Titre' },
        unpublish_page: { page: '/about' },
        delete_page: { page: '/about' },
        start_page_edit: { page: '/about' },
        execute: { code: "await tools.rename_page({ page: '/about', title: 'Mine' });" },
        mark_page_reviewed: { url: '/about' },
      };
      for (const [name, args] of Object.entries(attempts)) {
        const { message } = await agent.call(name, args).catch((error) => error);
        expect([name, message]).toEqual([name, expect.stringContaining('Someone else is editing')]);
        expect(message).not.toMatch(/holder/i);
      }
      expect((await agent.call('get_page_outline', { page: '/about' })).page).toMatchObject({
        status: 'published',
        translations: [],
      });

      const rename = () => agent.call('rename_page', { page: '/about', title: 'Mine' });
      expect(await site.control('take', { documentId, tab: 'two' })).toMatchObject({ sharedWith: 'person' });
      await site.control('release', { documentId, tab: 'one' });
      await expect(rename()).rejects.toThrow('Someone else');
      await site.control('expire');
      expect((await rename()).page.title).toBe('Mine');
    });

    test('of agents that ask at once one gets the page, and a person is never kept out', async () => {
      const { documentId } = await site.full.create('/about');
      const agents = [await site.agent(), await other.agent(), await other.agent()];
      const tries = await Promise.allSettled(agents.map((agent) => agent.call('start_page_edit', { page: '/about' })));
      expect(tries.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
      const holder = agents[tries.findIndex(({ status }) => status === 'fulfilled')];
      const rename = (agent) => agent.call('rename_page', { page: '/about', title: 'Mine' });
      await rename(holder);
      await call('end_page_edit', { page: '/about' });
      await expect(rename(site.full)).rejects.toThrow('Someone else');

      expect((await site.control('documents', { verb: 'update', documentId, data: { title: 'By hand' } })).title).toBe(
        'By hand',
      );
      expect(await site.control('take', { documentId })).toMatchObject({ sharedWith: 'agent' });
      await expect(rename(holder)).rejects.toThrow('Someone else');
      await site.control('release', { documentId });
      await holder.call('end_page_edit', { page: '/about' });
      expect((await rename(site.full)).page.title).toBe('Mine');
    });

    test('a lease on any type stops an indirect write, and the write that caused it', async () => {
      const offer = (await call('create_offer', { data: { name: 'Open' } })).data.documentId;
      await site.control('take', { uid: 'api::offer.offer', documentId: offer });
      await expect(other.full.call('create_offer_shelf', { data: { offers: [offer] } })).rejects.toThrow(
        'Someone else',
      );
      expect((await call('list_offer_shelf')).results).toEqual([]);
    });
  });

  const PAGES = 4;
  const index = fc.nat(PAGES - 1);
  const slug = fc.constantFrom('a', 'b', 'c', 'd', 'e');
  const locale = fc.constantFrom('en', 'en', 'fr');
  const path = fc
    .tuple(locale, fc.array(slug, { minLength: 1, maxLength: 2 }))
    .map(([code, slugs]) => `${code === 'fr' ? '/fr' : ''}/${slugs.join('/')}`);
  const data = fc.record({ slug, parent: fc.option(index) }, { requiredKeys: [] });
  const step = fc.oneof(
    {
      weight: 4,
      arbitrary: fc.record({
        verb: fc.constant('update'),
        page: index,
        locale,
        data,
        status: fc.constantFrom('draft', 'published'),
      }),
    },
    {
      weight: 2,
      arbitrary: fc.record({
        verb: fc.constantFrom('publish', 'publish', 'publish', 'unpublish', 'discardDraft', 'delete'),
        page: index,
        locale,
      }),
    },
    { weight: 2, arbitrary: fc.record({ from: path, to: path }) },
  );

  /** Works the paths out from the rows, and fails on a cycle, an orphan or two pages at one path. */
  async function pathsIn(status) {
    const rows = await site.control('rows', { status });
    const pathOf = (row, depth = 0) => {
      expect(depth).toBeLessThan(PAGES);
      if (!row.parent) return `${row.locale === 'fr' ? '/fr' : ''}/${row.slug}`;
      const parent = rows.find(({ documentId, locale }) => documentId === row.parent[0] && locale === row.locale);
      expect(parent).toBeDefined();
      return `${pathOf(parent, depth + 1)}/${row.slug}`;
    };
    const paths = new Map(rows.map((row) => [pathOf(row), `${row.documentId} ${row.locale}`]));
    expect(paths.size).toBe(rows.length);
    return paths;
  }

  async function checkedSite() {
    await pathsIn('draft');
    const live = await pathsIn('published');
    const stored = await site.control('documents', { uid: REDIRECT, verb: 'findMany' });
    const redirects = new Map(stored.map(({ from, to }) => [from, to]));
    for (const [from, to] of redirects) expect([from, live.has(from), redirects.has(to)]).toEqual([from, false, false]);
    return { live, redirects };
  }

  async function plant() {
    await site.control('clear');
    const ids = [];
    for (const [slug, parent] of [['a'], ['b', 0], ['c', 1], ['d']]) {
      const write = { data: { title: slug, slug, parent: ids[parent] }, status: 'published' };
      const { documentId } = await site.control('documents', { verb: 'create', ...write });
      await site.control('documents', { verb: 'update', documentId, locale: 'fr', ...write });
      ids.push(documentId);
    }
    return ids;
  }

  /** A step may be refused, but never fail. */
  async function run(node, ids, { page, data, ...rest }) {
    const parent = data?.parent === null ? null : ids[data?.parent];
    const done = rest.from
      ? node.full.call('set_redirect', rest)
      : node.control('documents', {
          ...rest,
          documentId: ids[page],
          data: data && { ...data, title: 'Title', parent },
        });
    const refusal = await done.then(
      () => '',
      ({ message }) => message,
    );
    expect(refusal).not.toMatch(/Internal Server Error|error id|deadlock/i);
  }

  test('after any changes, old paths lead to their pages in one hop and drafts alter nothing', async () => {
    const property = fc.asyncProperty(fc.array(step, { minLength: 15, maxLength: 15 }), async (steps) => {
      const ids = await plant();
      let before = await checkedSite();
      for (const one of steps) {
        await run(site, ids, one);
        const after = await checkedSite();
        const isDraftOnly = one.status === 'draft' || one.verb === 'discardDraft';
        expect(isDraftOnly && !isDeepStrictEqual(after, before)).toBe(false);
        const places = new Map<string, string>([...after.live].map(([at, page]) => [page, at]));
        for (const [old, page] of before.live) {
          const now = places.get(page);
          if (now === undefined || now === old) continue;
          expect(await site.visit(old)).toBe(`301 ${now}`);
          expect((await site.resolve(now)).page.documentId).toBe(page.split(' ')[0]);
          const older = [...before.redirects].filter(([from, to]) => to === old && !after.live.has(from));
          for (const [from] of older) expect(after.redirects.get(from)).toBe(now);
        }
        before = after;
      }
    });
    await fc.assert(property, { seed: 6, numRuns: 6 });
  });

  test('changes made at once leave a tree, and no chain or loop', async () => {
    expect.hasAssertions();
    const bursts = fc.array(fc.array(step, { minLength: 6, maxLength: 6 }), { minLength: 4, maxLength: 4 });
    const property = fc.asyncProperty(bursts, async (rounds) => {
      const ids = await plant();
      for (const steps of rounds) {
        await Promise.all(steps.map((one, at) => run(at % 2 ? site : other, ids, one)));
        await checkedSite();
      }
    });
    await fc.assert(property, { seed: 6, numRuns: 4, endOnFailure: true });
  });

  test('of two changes that are each fine alone but not together, one is refused', async () => {
    for (let round = 0; round < 5; round++) {
      const [a, , , d] = await plant();
      const under = (node, documentId, parent) =>
        node.control('documents', { verb: 'update', documentId, data: { parent } });
      const redirect = (node, from, to) => node.full.call('set_redirect', { from, to });
      const pairs = [
        () => [under(site, a, d), under(other, d, a)],
        () => [redirect(site, '/x', '/y'), redirect(other, '/y', '/x')],
        () => [site.full.create('/same'), other.full.create('/same')],
      ];
      for (const pair of pairs)
        expect((await Promise.allSettled(pair())).map(({ status }) => status).sort()).toEqual([
          'fulfilled',
          'rejected',
        ]);
    }
  });
});
