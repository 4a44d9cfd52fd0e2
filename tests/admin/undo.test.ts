import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { may, startSite } from './site.ts';

const EVER = new Date(0).toISOString();
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

/** Stores a draft and a different live version as an import does, without revisions. */
const IMPORTER = {
  'src/api/importer/routes/importer.js': `module.exports = { routes: [{ method: 'GET', path: '/import/:documentId', config: { auth: false },
    handler: ({ params: { documentId } }) => strapi.db.transaction(async () => {
      const at = '2020-01-01T00:00:00.000Z';
      const row = { id: 0, documentId, locale: 'en', createdAt: at, updatedAt: at, createdBy: null, updatedBy: null, _version: 0 };
      for (const version of [{ title: 'imported draft', _draft: true, publishedAt: null }, { title: 'imported', _draft: false, publishedAt: at }])
        await strapi.content.storage.save(strapi.content.model('api::article.article'), 'import', undefined, { ...row, ...version });
      return {};
    }) }, { method: 'GET', path: '/rename-without-call-id/:documentId', config: { auth: false },
    async handler({ params: { documentId } }) {
      await strapi.documents('api::tag.tag').update({ documentId, data: { name: 'renamed' } });
      for (const table of ['mortise_audit', 'mortise_revisions'])
        await strapi.db.connection(table).where({ document_id: documentId, action: 'update' }).update({ call_id: null });
      return {};
    } }] };`,
};

describe.each(dialects)('undo on %s', (dialect) => {
  let site, owner, other;

  beforeAll(async () => {
    site = await startSite({ dialect, files: IMPORTER });
    owner = site.owner;
    other = await site.agent({ name: 'other' });
  });
  afterAll(() => site?.stop());

  const undoAll = ({ id }, more = {}, by = owner) => by.ok('POST', '/undo', { tokenId: id, since: EVER, ...more });
  const changesOf = async ({ id }) => (await owner.ok('GET', `/activity?changed=true&tokenId=${id}`)).entries;
  const effects = ({ undone }) =>
    Object.fromEntries(undone.map((each) => [each.title, each.effects.map(({ effect }) => effect).sort()]));
  const reasons = ({ skipped }) => Object.fromEntries(skipped.map(({ title, reason }) => [title, reason]));

  /** The values, links and publication dates of every version. */
  async function content() {
    const [articles, tags, homes] = await Promise.all(['article', 'tag', 'home'].map(site.versions));
    const article = ({ documentId, locale, title, minutes, tags, series, publishedAt }) => ({
      documentId,
      locale,
      title,
      minutes,
      publishedAt,
      tags: tags.map(({ name }) => name),
      series: series?.name,
    });
    return {
      drafts: articles.draft.map(article),
      live: articles.published.map(article),
      others: [...tags.draft, ...homes.draft].map(({ documentId, name, headline }) => [documentId, name ?? headline]),
    };
  }
  const draftOf = async (id) => (await site.versions('article')).draft.find(({ documentId }) => documentId === id);

  async function published(title) {
    const documentId = await other.create('article', { title });
    await other.call('publish_article', { documentId });
    return documentId;
  }

  test('takes back creates, edits, deletes, publishes and unpublishes, after a preview that changes nothing', async () => {
    const [edited, deleted, withdrawn, republished] = await Promise.all(
      ['edited', 'deleted', 'withdrawn', 'live'].map(published),
    );
    await other.call('update_article', { documentId: republished, data: { title: 'not ready' } });
    const leaked = await other.create('article', { title: 'leaked' });
    const before = await content();

    const agent = await site.agent();
    await agent.call('publish_article', { documentId: await agent.create('article', { title: 'created' }) });
    await agent.call('update_article', { documentId: edited, data: { minutes: 5 } });
    await agent.call('delete_article', { documentId: deleted });
    await agent.call('unpublish_article', { documentId: withdrawn });
    await agent.call('publish_article', { documentId: republished });
    await agent.call('publish_article', { documentId: leaked });
    const after = await content();

    const preview = await owner.ok('POST', '/undo/preview', { tokenId: agent.id, since: EVER });
    expect(effects(preview)).toEqual({
      created: ['remove'],
      edited: ['revert'],
      deleted: ['bring-back', 'republish'],
      withdrawn: ['republish'],
      'not ready': ['republish'],
      leaked: ['unpublish'],
    });
    expect(await content()).toEqual(after);
    expect(await undoAll(agent)).toEqual(preview);
    expect(await content()).toEqual(before);
    const statuses = await Promise.all([edited, deleted, republished, leaked].map(draftOf));
    expect(statuses.map(({ _state }) => _state.status)).toEqual(['published', 'published', 'modified', 'draft']);
    expect(await undoAll(agent)).toMatchObject({ undone: [], skipped: [], unchanged: 6 });

    const { entries } = await owner.ok('GET', '/activity?name=undo&changed=true');
    await owner.ok('POST', '/undo', { entryId: entries[0].id });
    expect(await content()).toEqual(after);
  });

  test('skips what someone else changed afterwards or in between, and keeps what came before the time', async () => {
    const agent = await site.agent();
    const ids = await Promise.all(
      ['early', 'after', 'between', 'alone'].map((title) => other.create('article', { title })),
    );
    const edit = (by, index, minutes) => by.call('update_article', { documentId: ids[index], data: { minutes } });
    await edit(agent, 0, 1);
    const since = new Date(Date.now() + 1).toISOString();
    await edit(other, 3, 7);
    for (const index of [1, 2, 3]) await edit(agent, index, 1);
    for (const index of [1, 2]) await edit(other, index, 2);
    await edit(agent, 2, 3);
    const report = await undoAll(agent, { since });
    const reason = 'Changed since by the token "other".';
    expect(reasons(report)).toEqual({ after: reason, between: reason });
    expect((await Promise.all(ids.map(draftOf))).map(({ minutes }) => minutes)).toEqual([1, 2, 3, 7]);
  });

  test('does no more than its preview showed', async () => {
    const agent = await site.agent();
    await agent.create('tag', { name: 'shown' });
    const { upTo } = await owner.ok('POST', '/undo/preview', { tokenId: agent.id, since: EVER });
    await agent.create('tag', { name: 'later' });
    expect(effects(await undoAll(agent, { upTo }))).toEqual({ shown: ['remove'] });
  });

  test('undoes single entries, the newest first', async () => {
    const agent = await site.agent();
    const documentId = await other.create('article', { title: 'one' });
    for (const title of ['two', 'three']) await agent.call('update_article', { documentId, data: { title } });
    const [last, first] = await changesOf(agent);
    expect((await owner.ok('GET', `/activity/${first.id}`)).changes).toMatchObject([
      { versions: [{ fields: [{ name: 'title', before: 'one', after: 'two' }] }] },
    ]);
    expect((await owner.ok('POST', '/undo', { entryId: first.id })).skipped).toHaveLength(1);
    for (const { id } of [last, first]) await owner.ok('POST', '/undo', { entryId: id });
    expect((await draftOf(documentId)).title).toBe('one');
  });

  test('undoes a delete that came through the Content API', async () => {
    const documentId = await published('by rest');
    const before = await content();
    const token = await owner.ok('POST', '/api-tokens', { name: 'site', type: 'full-access' });
    await site.app.fetch(`/api/articles/${documentId}`, {
      method: 'DELETE',
      headers: { Authorization: `Bearer ${token.accessKey}` },
    });
    await owner.ok('POST', '/undo', { entryId: (await changesOf(token))[0].id });
    expect(await content()).toEqual(before);
  });

  test('an entry without a call id, as the first release stored it, shows its change and can be undone', async () => {
    const documentId = await other.create('tag', { name: 'original' });
    expect((await site.app.fetch(`/api/rename-without-call-id/${documentId}`)).status).toBe(200);
    const { entries } = await owner.ok('GET', `/activity?documentId=${documentId}`);
    const { id } = entries.find(({ tokenId }) => tokenId === null);
    const { changes } = await owner.ok('GET', `/activity/${id}`);
    expect(changes).toMatchObject([{ versions: [{ fields: [{ before: 'original', after: 'renamed' }] }] }]);
    expect(effects(await owner.ok('POST', '/undo', { entryId: id }))).toEqual({ renamed: ['revert'] });
  });

  test("takes no link, unique value or single type's place from someone else", async () => {
    const [series, oak] = await Promise.all(['series', 'oak'].map((name) => other.create('tag', { name })));
    const holder = await other.create('article', { title: 'holder', series });
    await other.call('write_home', { data: { headline: 'first' } });
    const agent = await site.agent();
    await agent.call('delete_article', { documentId: holder });
    await agent.call('delete_tag', { documentId: oak });
    await agent.call('delete_home');
    await other.create('article', { title: 'heir', series });
    await other.create('tag', { name: 'oak' });
    await other.call('write_home', { data: { headline: 'second' } });
    const before = await content();
    expect(reasons(await undoAll(agent))).toEqual({
      holder: expect.stringContaining('another document'),
      oak: expect.stringMatching(/unique/i),
      first: expect.stringContaining('in its place'),
    });
    expect(await content()).toEqual(before);
  });

  test("stays within the admin's own permissions, and never undoes half a document", async () => {
    const documentId = await published('guarded');
    const agent = await site.agent();
    await agent.call('update_article', { documentId, data: { title: 'changed', minutes: 9 } });
    await agent.create('tag', { name: 'unseen' });
    const before = await content();
    const titles = [may('read', 'article'), may('update', 'article', { properties: { fields: ['title'] } })];
    const stranger = await site.admin(titles);
    expect((await stranger.send('POST', '/undo', { tokenId: agent.id, since: EVER })).status).toBe(404);
    expect((await stranger.send('POST', '/undo', { entryId: (await changesOf(agent))[0].id })).status).toBe(404);
    const report = await undoAll(agent, {}, await site.admin([...titles, 'admin::audit-logs.read']));
    expect(report).toMatchObject({
      undone: [],
      hidden: 1,
      skipped: [{ reason: expect.stringContaining('"minutes"') }],
    });
    expect(await content()).toEqual(before);
  });

  test('brings back a deleted folder with its file, and keeps a folder that someone has filled', async () => {
    const folder = (await other.call('media_create_folder', { name: 'Kept' })).data;
    const file = (await other.call('media_upload', { base64: PIXEL, name: 'pixel.png', folder: folder.id })).data;
    const agent = await site.agent();
    await agent.call('media_delete_folder', { ids: [folder.id], dryRun: false });
    const made = (await agent.call('media_create_folder', { name: 'Made' })).data;
    await other.call('media_create_folder', { name: 'Inside', parent: made.id });
    expect((await site.app.fetch(file.url)).status).toBe(404);
    const report = await undoAll(agent);
    expect(effects(report)).toEqual({ Kept: ['bring-back'], 'pixel.png': ['bring-back'] });
    expect(reasons(report)).toEqual({ Made: 'This folder is not empty.' });
    await until(async () => (await site.app.fetch(file.url)).ok);
  });

  test('takes back the first changes to imported documents', async () => {
    const verbs = ['publish', 'unpublish', 'delete', 'update'];
    const idOf = (verb) => verb.padEnd(24, '0');
    for (const verb of verbs) expect((await site.app.fetch(`/api/import/${idOf(verb)}`)).status).toBe(200);
    const before = await content();
    const agent = await site.agent();
    for (const verb of verbs)
      await agent.call(`${verb}_article`, {
        documentId: idOf(verb),
        ...(verb === 'update' && { data: { minutes: 1 } }),
      });
    expect((await undoAll(agent)).undone).toHaveLength(4);
    expect(await content()).toEqual(before);
  });

  test('goes through many documents in batches', async () => {
    const before = await content();
    const agent = await site.agent();
    for (let index = 0; index < 510; index += 10)
      await Promise.all(Array.from({ length: 10 }, (_, more) => agent.create('tag', { name: `many ${index + more}` })));
    const first = await undoAll(agent);
    const second = await undoAll(agent, { before: first.next });
    expect([first.undone.length, second.undone.length, second.next]).toEqual([500, 10, undefined]);
    expect(await content()).toEqual(before);
  });

  test('whatever one token does, undoing it gives back what was there', async () => {
    const steps = (maxLength) =>
      fc.array(
        fc.record({
          verb: fc.constantFrom(
            'write',
            'write',
            'link',
            'publish',
            'publish',
            'unpublish',
            'delete',
            'discard',
            'tag',
          ),
          article: fc.nat(1),
          locale: fc.constantFrom('en', 'fr'),
          value: fc.nat(2),
        }),
        { minLength: 4, maxLength },
      );
    let round = 0;
    const check = async (earlier, later) => {
      round++;
      const articles = await Promise.all(
        [0, 1].map((index) => other.create('article', { title: `${round}.${index}` })),
      );
      const tags = await Promise.all([0, 1, 2].map((index) => other.create('tag', { name: `${round}.${index}` })));
      async function play(by, list) {
        for (const { verb, article, locale, value } of list) {
          const at = { documentId: articles[article], locale };
          const calls = {
            write: ['update_article', { ...at, data: { title: `title ${value}`, minutes: value } }],
            link: ['update_article', { ...at, data: { tags: tags.slice(value), series: tags[value] } }],
            discard: ['discard_article_draft', at],
            tag: ['delete_tag', { documentId: tags[value] }],
          };
          await by.attempt(...(calls[verb] ?? [`${verb}_article`, at]));
        }
      }
      await play(other, earlier);
      const before = await content();
      const agent = await site.agent();
      await play(agent, later);
      expect(reasons(await undoAll(agent))).toEqual({});
      expect(await content()).toEqual(before);
    };
    await fc.assert(fc.asyncProperty(steps(8), steps(10), check), {
      seed: 7,
      numRuns: 10,
      endOnFailure: true,
    });
  });
});
