import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { schemas } from './schemas.ts';
import { startSite } from './site.ts';

const approval = {
  publish_manual: 'admin',
  update_post: 'admin',
  update_topic: 'confirm',
  update_seat: 'confirm',
  delete_order: 'admin',
};
const typeFile = (name) => `src/api/${name}/content-types/${name}/schema.json`;
const pair = (name, other, side) => ({
  [typeFile(name)]: {
    ...schemas[typeFile('order')],
    collectionName: `${name}s`,
    info: { singularName: name, pluralName: `${name}s`, displayName: name },
    attributes: { [other]: { type: 'relation', relation: 'oneToOne', target: `api::${other}.${other}`, [side]: name } },
  },
});

const files = {
  'config/server.cjs': `module.exports = ${JSON.stringify({ mcp: { enabled: true, domains: { content: { approval } } } })};`,
  ...pair('seat', 'guest', 'inversedBy'),
  ...pair('guest', 'seat', 'mappedBy'),
  'src/api/order/content-types/order/lifecycles.cjs': `
    const mail = ({ action }) => require('node:fs').appendFileSync(strapi.dirs.app.root + '/mail.txt', action + ' ');
    module.exports = {
      beforeCreate({ params }) { params.data.status ??= 'open'; },
      afterCreate: mail, afterUpdate: mail, beforeDelete: mail, afterDelete: mail,
    };`,
  'src/api/writer/content-types/writer/lifecycles.cjs': `module.exports = {
    async afterUpdate({ result: { name } }) {
      if (name.startsWith('touch '))
        await strapi.documents('api::writer.writer').create({ data: { name: 'Heir', posts: [name.slice(6)] } });
    },
  };`,
  'mail.txt': '',
};

describe.each(dialects)('on %s', (dialect) => {
  let site, call, create, read, update;
  beforeAll(async () => ({ call, create, read, update } = (site = await startSite({ dialect, files })).full));
  afterAll(() => site?.stop());

  async function confirmed(name, args) {
    const [, confirmationCode] = /Code": "(\w+)/.exec(await call(name, args).catch(({ message }) => message));
    return call(name, { ...args, confirmationCode });
  }

  test("an edit of the inverse side is refused if the owner's update needs more approval", async () => {
    const [post, writer] = [await create('post', { title: 'Held' }), await create('writer', { name: 'W' })];
    const data = { name: 'V', posts: { connect: [post] } };
    const refusal = /needs approval\. Change the link in that document first, with update_post/;
    await expect(update('writer', writer, data)).rejects.toThrow(refusal);
    await expect(update('writer', writer, data, { dryRun: true })).rejects.toThrow(refusal);
    await expect(create('writer', data)).rejects.toThrow(refusal);
    await expect(update('topic', await create('topic', {}), data)).rejects.toThrow(refusal);
    const code = `await tools.createWriter(${JSON.stringify({ data })})`;
    await expect(call('execute', { code })).rejects.toThrow(refusal);
    expect([(await read('post', post)).writer, (await read('writer', writer)).name]).toEqual([null, 'W']);

    await update('writer', writer, { name: `touch ${post}` });
    expect((await read('post', post, { populate: 'writer' })).writer.name).toBe('Heir');
  });

  test("taking a link needs as much approval as its owner's update", async () => {
    const guest = await create('guest', {});
    const [first, second] = [await create('seat', { guest }), await create('seat', {})];
    await expect(create('seat', { guest })).rejects.toThrow('with update_seat');
    await expect(update('guest', guest, { seat: second })).rejects.toThrow('with update_seat');
    expect((await read('guest', guest)).seat).toEqual({ documentId: first });
    await confirmed('update_seat', { documentId: second, data: { guest } });
    expect((await read('guest', guest)).seat).toEqual({ documentId: second });
  });

  /** Asks for each call and has it approved. Gives the functions that repeat them. */
  async function approved(...calls) {
    for (const each of calls) await expect(call(...each)).rejects.toThrow("admin's approval");
    for (const held of await site.control('pending')) await site.control('approve', held);
    return calls.map((each) => () => call(...each));
  }

  test('approvals to publish two locales both hold, unless the draft of one changes', async () => {
    const documentId = await create('manual', { title: 'Saw', specs: { teeth: 1 } });
    await update('manual', documentId, { title: 'Scie' }, { locale: 'fr' });
    const both = ['en', 'fr'].map((locale) => ['publish_manual', { documentId, locale }]);
    for (const teeth of [2, 3]) {
      await update('manual', documentId, { specs: { teeth } });
      for (const publish of await approved(...both)) expect((await publish()).data.specs).toEqual({ teeth });
    }
    const [english, french] = await approved(...both);
    await update('manual', documentId, { title: 'Scie fine' }, { locale: 'fr' });
    await english();
    await expect(french()).rejects.toThrow('has changed since');
    const [again] = await approved(both[1]);
    await update('manual', documentId, { specs: { teeth: 4 } });
    await expect(again()).rejects.toThrow('has changed since');
    await approved();
  });

  test('an approval to publish several locales lapses if any of them changes or is added', async () => {
    const documentId = await create('manual', { title: 'Plane' });
    const all = ['publish_manual', { documentId, locales: ['*'] }];
    for (const title of ['Rabot', 'Rabot fin']) {
      const [publish] = await approved(all);
      await update('manual', documentId, { title }, { locale: 'fr' });
      await expect(publish()).rejects.toThrow('has changed since');
    }
    const [publish] = await approved(all);
    expect((await publish()).locales).toEqual(['en', 'fr']);
    const [schedule] = await approved(['publish_manual', { ...all[1], at: '2099-01-01T00:00:00Z' }]);
    expect((await schedule()).scheduledFor).toMatch('2099');
  });

  test('an approved update lapses when a field that it changes does, and not for another field', async () => {
    const documentId = await create('post', { title: 'Old' });
    const edit = (data) => ['update_post', { documentId, data }];
    const [first, summary, second] = await approved(edit({ title: 'A' }), edit({ summary: 'S' }), edit({ title: 'B' }));
    await first();
    expect((await summary()).data).toMatchObject({ title: 'A', summary: 'S' });
    await expect(second()).rejects.toThrow('has changed since');
    await approved();
  });

  test('dry runs and previews run the hooks that shape a write, and no after hook or delete hook', async () => {
    const mailed = () => fs.readFileSync(path.join(site.app.dir, 'mail.txt'), 'utf8');
    expect((await call('create_order', { data: {}, dryRun: true })).data.status).toBe('open');
    const documentId = await create('order', {});
    await update('order', documentId, { status: 'paid' }, { dryRun: true });
    await call('execute', { code: 'await tools.createOrder({ data: {} })', dryRun: true });
    await expect(call('delete_order', { documentId })).rejects.toThrow('approv');
    expect(mailed()).toBe('afterCreate ');
    await site.control('approve', (await site.control('pending'))[0]);
    await call('delete_order', { documentId });
    await call('execute', { code: 'await tools.createOrder({ data: {} })', atomic: true });
    expect(mailed()).toBe('afterCreate beforeDelete afterDelete afterCreate ');
  });
});
