import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { image, startSite } from '../media/site.ts';
import { until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';

const SCHEMA = 'src/api/post/content-types/post/schema.json';
const post = JSON.parse(fs.readFileSync(new URL(`../media/app/${SCHEMA}`, import.meta.url), 'utf8'));
const files = {
  [SCHEMA]: {
    ...post,
    attributes: { ...post.attributes, steps: { type: 'component', component: 'parts.step', repeatable: true } },
  },
  'src/components/parts/step.json': {
    collectionName: 'steps',
    info: { displayName: 'Step' },
    attributes: { text: { type: 'string' } },
  },
};

const addPost = (strapi, data) => strapi.documents('api::post.post').create({ data, status: 'published' });
const countSets = async (strapi) => (await strapi.content.changeSets.list()).length;

async function succeed({ app }, ...args) {
  const { code, stdout, stderr } = await app.cli(args);
  if (code !== 0) throw new Error(stderr);
  return stdout;
}

let staging, archive, copy, old;

beforeAll(async () => {
  staging = await startSite({ files });
  old = await staging.upload('old.txt', 'old bytes');
  await staging.run(addPost, {
    documentId: 'kept',
    title: 'Kept',
    notes: 'One\n\nTwo',
    steps: [{ text: 'a' }, { text: 'b' }],
  });
  await staging.run(addPost, { documentId: 'gone', title: 'Gone' });
  await staging.run(addPost, { documentId: 'contested', title: 'Base' });
  copy = path.join(staging.app.dir, 'copy');
  await succeed(staging, 'export', '--no-encrypt', '--file', copy);

  const [attached, inline] = [
    await staging.upload('attached.txt'),
    await staging.upload('inline.png', await image(8, 8).png().toBuffer()),
  ];
  const { id: changeSet } = await staging.run((strapi) => strapi.content.changeSets.create({ title: 'Launch' }));
  const agent = await staging.agent(['*']);
  const folder = (await agent.call('create_folder', { changeSet, name: 'Launch' })).data;
  const cover = await agent.put('cover.png', await image(300, 300).png().toBuffer(), { changeSet, folder: folder.id });
  staging.app.write({ 'new.txt': 'new bytes' });
  await staging.run(
    (strapi, id, data) =>
      strapi.content.changeSets.run(id, async () => {
        const file = {
          filepath: `${strapi.dirs.app.root}/new.txt`,
          originalFilename: 'old.txt',
          mimetype: 'text/plain',
          size: 9,
        };
        await strapi.service('plugin::upload.upload').replace(data.gallery[1], { data: {}, file });
        const posts = strapi.documents('api::post.post');
        const [a, b] = (await posts.findOne({ documentId: 'kept', populate: 'steps' })).steps;
        await posts.update({
          documentId: 'kept',
          data: { notes: 'One!\n\nTwo', steps: [a, { ...b, text: 'b!' }] },
          status: 'published',
        });
        await posts.update({ documentId: 'contested', data: { title: 'Staging' } });
        await posts.delete({ documentId: 'gone' });
        await posts.create({ data, status: 'published' });
      }),
    changeSet,
    { documentId: 'new', title: 'New', cover: cover.id, gallery: [attached.id, old.id], notes: `![](${inline.url})` },
  );
  await succeed(staging, 'change-set', 'export', String(changeSet));
  archive = path.join(staging.app.dir, `change-set-${changeSet}.tar.gz`);
});
afterAll(() => staging?.stop());

test('exporting a set that does not exist says so', async () => {
  await expect(succeed(staging, 'change-set', 'export', '99')).rejects.toThrow('There is no change set 99');
});

describe.each(dialects)('production on %s', (dialect) => {
  let production;
  beforeAll(async () => {
    production = await startSite({ dialect, files });
    await succeed(production, 'import', '--force', '--file', `${copy}.tar.gz`);
    // These take the ids that the set's rows have on staging.
    await production.upload('own.txt');
    await production.run(addPost, { documentId: 'own', title: 'Own' });
    await production.run(async (strapi) => {
      await strapi.service('plugin::upload.folder').create({ name: 'Own' });
      const posts = strapi.documents('api::post.post');
      await posts.update({
        documentId: 'kept',
        data: { notes: 'One\n\nTwo!', steps: [{ text: 'a' }, { text: 'b' }] },
        status: 'published',
      });
      await posts.update({ documentId: 'contested', data: { title: 'Production' } });
    });
  });
  afterAll(() => production?.stop());

  test('an archive that is damaged or does not fit is refused, and nothing is written', async () => {
    const [bytes, stored] = [fs.readFileSync(archive), production.stored()];
    const edited = (from, to) => Buffer.from(gunzipSync(bytes).toString('latin1').replaceAll(from, to), 'latin1');
    const cases = [
      ['not an archive', /not an exported change set/],
      [fs.readFileSync(`${copy}.tar.gz`), /not an exported change set/],
      [bytes.subarray(0, -40), /damaged or incomplete/],
      [edited('"notes"', '"brief"'), /has no attribute "brief" here/],
      [edited('api::post.post', 'api::memo.memo'), /no type "api::memo.memo" here/],
      [edited('"title":"New"', '"title":[1,2]'), /title of api::post.post holds/],
      [edited('"format":1', '"format":9'), /newer release/],
    ];
    for (const [content, message] of cases) {
      production.app.write({ 'bad.tar.gz': content });
      await expect(succeed(production, 'change-set', 'import', 'bad.tar.gz')).rejects.toThrow(message);
    }
    expect([await production.run(countSets), production.stored()]).toEqual([0, stored]);
  });

  test('a set arrives with its files, and is reviewed, merged and reverted like any other', async () => {
    const output = await succeed(production, 'change-set', 'import', archive);
    const id = Number(/now the change set (\d+).*Conflicts: 1\./.exec(output)[1]);
    const live = () =>
      production.run((strapi) =>
        strapi
          .documents('api::post.post')
          .findMany({ status: 'published', sort: 'title', populate: ['cover.folder', 'gallery', 'steps'] }),
      );
    const before = await live();
    expect([before.map(({ title }) => title), await production.served(old.url)]).toEqual([
      ['Base', 'Gone', 'Kept', 'Own'],
      'old bytes',
    ]);

    await production.run(async ({ content: { changeSets } }, set) => {
      const [conflict] = (await changeSets.review(set)).conflicts;
      await changeSets.resolve(set, { ...conflict, take: 'theirs' });
      await changeSets.merge(set);
    }, id);
    // Storage follows the rows just after their commit.
    await until(async () => (await production.served(old.url)) === 'new bytes');
    const [, kept, added, own] = await live();
    expect([kept, own]).toMatchObject([
      { notes: 'One!\n\nTwo!', steps: [{ text: 'a' }, { text: 'b!' }] },
      { title: 'Own' },
    ]);
    expect(added.cover).toMatchObject({ name: 'cover.png', folder: { name: 'Launch', path: '/3' }, folderPath: '/3' });
    expect(await Promise.all(added.gallery.map(({ url }) => production.served(url)))).toEqual([
      'attached.txt',
      'new bytes',
    ]);
    for (const url of [added.cover.url, added.cover.formats.thumbnail.url, /\((.*)\)/.exec(added.notes)[1]])
      expect((await production.download(url)).headers.get('content-type')).toBe('image/png');
    expect(await succeed(production, 'change-set', 'import', archive)).toContain('already has');

    await production.run((strapi, set) => strapi.content.changeSets.revert(set), id);
    const shown = (posts) => posts.map(({ title, notes, steps }) => ({ title, notes, steps }));
    expect(shown(await live())).toEqual(shown(before));
    await until(async () => (await production.served(old.url)) === 'old bytes');
  });
});
