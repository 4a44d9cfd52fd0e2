import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { startSite } from './site.ts';

const sweep = async (strapi, retentionDays) => {
  strapi.config.set('content.revisions.retentionDays', retentionDays);
  await strapi.plugin('upload').service('retention').sweep();
  strapi.config.set('content.revisions.retentionDays', 90);
};
const lastRevision = async (strapi, documentId) => (await strapi.content.revisions.list({ documentId }))[0].revisionId;
const restore = async (strapi, params) => {
  await strapi.documents('plugin::upload.file').restore(params);
  await strapi.plugin('upload').service('retention').settle([]);
};

describe.each(dialects)('the bytes of deleted and replaced files on %s', (dialect) => {
  let site;
  beforeAll(async () => void (site = await startSite({ dialect })));
  afterAll(() => site.stop());

  test('a URL serves what the file’s current revision had, after any history', async () => {
    const steps = fc.array(fc.tuple(fc.constantFrom('txt', 'txt', 'csv', 'delete', 'restore', 'restore'), fc.nat()), {
      minLength: 4,
    });
    const property = fc.asyncProperty(steps, async (history) => {
      const { id, documentId, url } = await site.upload('a.txt', 'v0');
      const states = [{ url, text: 'v0', revisionId: await site.run(lastRevision, documentId) }];
      let current = states[0];
      for (const [step, pick] of history) {
        if (step === 'restore' || !current) {
          current = states[pick % states.length];
          await site.run(restore, { documentId, revisionId: current.revisionId });
        } else if (step === 'delete') {
          await site.rest(`/files/${id}`, { method: 'DELETE' });
          current = undefined;
        } else {
          const text = `v${states.length}`;
          const file = await site.upload(`a.${step}`, text, { query: `?id=${id}` });
          states.push((current = { url: file.url, text, revisionId: await site.run(lastRevision, documentId) }));
        }
        for (const address of new Set(states.map((state) => state.url)))
          expect(await site.served(address)).toBe(address === current?.url ? current.text : 404);
      }
    });
    await fc.assert(property, { seed: 7, numRuns: 8 });
  });

  test('of replacements that race, the one in the database is served', async () => {
    const { id, url } = await site.upload('race.txt');
    await Promise.all(
      Array.from({ length: 8 }, (_, index) => site.upload(`${index}.txt`, `${index}.txt`, { query: `?id=${id}` })),
    );
    expect(await site.served(url)).toBe((await site.rest(`/files/${id}`)).body.name);
  });

  test('a delete that storage had no time to follow is finished after a restart', async () => {
    const file = await site.upload('crash.txt');
    await site.run(async (strapi, id) => {
      await strapi.db.write(
        "update mortise_jobs set state = 'running', claim = 'another node', due_at = ? where queue = 'media.move-bytes '",
        [Date.now() + 1000],
      );
      await strapi.db.query('plugin::upload.file').delete({ where: { id } });
    }, file.id);
    await site.app.halt('SIGKILL');
    await site.app.start();
    await until(async () => (await site.served(file.url)) === 404);
    await site.run(
      (strapi, id) =>
        strapi
          .plugin('upload')
          .service('trash')
          .restore({ fileIds: [id] }),
      file.id,
    );
    expect(await site.served(file.url)).toBe('crash.txt');
  });

  test('past the retention period only the bytes of current files are left', async () => {
    const file = await site.upload('old.txt');
    const revisionId = await site.run(lastRevision, file.documentId);
    await site.upload('new.txt', 'new', { query: `?id=${file.id}` });
    const before = site.stored();
    await site.run(sweep, 90);
    expect(site.stored()).toEqual(before);
    await site.run(sweep, -1);
    const current = (await site.rest('/files')).body.map(({ hash, ext }) => hash + ext);
    expect(site.stored()).toEqual(current.sort());
    expect(await site.run((strapi) => strapi.plugin('upload').service('trash').list())).toEqual({ results: [] });
    await expect(site.run(restore, { documentId: file.documentId, revisionId })).rejects.toThrow('no longer kept');
    expect(await site.served(file.url)).toBe('new');
  });
});
