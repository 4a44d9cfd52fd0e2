import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { startSite } from './fixture.ts';

const names = (documents) => documents.map(({ name }) => name);

describe.each(dialects)("a member's own documents on %s", (dialect) => {
  let app, ann, bob, anns, bobs, product;
  const send = (member, method, path, data) => app.call(method, path, member.jwt, data && { data });
  const list = async (path) => (await app.get(path, ann.jwt)).body;

  afterAll(() => app?.stop());
  beforeAll(async () => {
    app = await startSite(dialect);
    const own = ['find', 'findOne', 'create', 'update', 'delete', 'cancel'].map((name) => [`order.${name}`, 'buyer']);
    const role = await app.grant('customer', {
      ...Object.fromEntries(own),
      'order.all': null,
      'order.catalog': null,
      'product.find': null,
      'product.update': null,
      'role.find': null,
      'line.find': 'order.buyer',
      'line.create': 'order.buyer',
      'user.find': 'id',
      'user.count': null,
      'user.update': 'id',
      'user.destroy': 'id',
    });
    [ann, bob] = [await app.member('ann'), await app.member('bob')];
    for (const { user } of [ann, bob]) await app.edit(user.id, { role });
    product = await app.run(
      `(strapi) => strapi.documents('api::product.product').create({ data: { name: 'saw' }, status: 'published' })`,
    );
    const order = async (member) =>
      (
        await send(member, 'POST', 'orders', {
          name: member.user.username,
          product: product.documentId,
          buyer: ann.user.id,
        })
      ).body.data;
    [anns, bobs] = [await order(ann), await order(bob)];
  });

  test("lists, counts, populates and filters leave out others' documents", async () => {
    expect(await list('orders')).toMatchObject({ data: [{ name: 'ann' }], meta: { pagination: { total: 1 } } });
    expect(names((await list('products?populate=orders')).data[0].orders)).toEqual(['ann']);
    expect((await list('products?populate[orders][count]=true')).data[0].orders).toEqual({ count: 1 });
    expect((await list('products?filters[orders][name]=bob')).data).toEqual([]);
    expect((await list('orders?filters[$or][0][name]=bob&filters[$or][1][name]=x')).data).toEqual([]);
    expect(names(await list('all-orders'))).toEqual(['ann']);
    expect([(await list('users')).map(({ username }) => username), await list('users/count')]).toEqual([['ann'], 1]);
  });

  test("a polymorphic relation leaves out others' documents, also where the app's code read it", async () => {
    const pinned = [anns, bobs].map(({ documentId }) => ({ __type: 'api::order.order', documentId }));
    await app.run(`(strapi, input) => strapi.documents('api::product.product').update(input)`, {
      documentId: product.documentId,
      data: { pinned },
      status: 'published',
    });
    expect(names((await list('products?populate=pinned')).data[0].pinned)).toEqual(['ann']);
    expect(names((await list('catalog'))[0].pinned)).toEqual(['ann']);
  });

  test.each([
    ['GET', ''],
    ['PUT', ''],
    ['DELETE', ''],
    ['POST', '/cancel'],
  ])("%s of another's document%s is not found", async (method, rest) => {
    expect(
      (await send(ann, method, `orders/${bobs.documentId}${rest}`, method === 'PUT' && { name: 'x' })).status,
    ).toBe(404);
  });

  test("a document cannot be given away, taken over or attached to another's", async () => {
    expect((await send(ann, 'PUT', `orders/${anns.documentId}`, { buyer: null })).status).toBe(403);
    expect((await send(ann, 'POST', 'lines', { order: bobs.documentId })).status).toBe(400);
    expect((await send(ann, 'POST', 'lines', { name: 'of nobody' })).status).toBe(403);
    expect((await send(ann, 'POST', 'lines', { order: anns.documentId })).status).toBe(201);
    await send(ann, 'PUT', `products/${product.documentId}`, { orders: [] });
    expect((await app.get('orders?populate=product', bob.jwt)).body.data[0].product.name).toBe('saw');
  });

  test('a member edits their own record, but not its role, state, private fields or links to owned documents', async () => {
    const put = async ({ user }, body) => (await app.call('PUT', `users/${user.id}`, ann.jwt, body)).status;
    expect([await put(ann, { nickname: 'A' }), await put(bob, { nickname: 'A' })]).toEqual([200, 404]);
    for (const body of [
      { role: 1 },
      { confirmed: false },
      { credit: 9 },
      { password: 'Another-password-2' },
      { resetPasswordToken: 'x' },
      { orders: [] },
    ])
      expect([400, 403]).toContain(await put(ann, body));
    expect((await send(ann, 'DELETE', `users/${bob.user.id}`)).status).toBe(404);
  });

  test("a member cannot join a team to own its documents, or link others' documents to their own team", async () => {
    const { theirs, own, note } = await app.run(
      `async (strapi, id) => {
          const create = async (name, data) => (await strapi.documents('api::' + name + '.' + name).create({ data })).documentId;
          const note = await create('note', {});
          return { note, theirs: await create('team', { notes: [note] }), own: await create('team', { members: [id] }) };
        }`,
      ann.user.id,
    );
    const edit = async () => (await send(ann, 'PUT', `notes/${note}`, { name: 'taken' })).status;
    const ofTeam = 'teams.members';
    await app.grant('customer', {
      'team.find': null,
      'note.find': null,
      'note.update': ofTeam,
      'note.create': ofTeam,
    });
    expect([(await app.call('PUT', `users/${ann.user.id}`, ann.jwt, { team: theirs })).status, await edit()]).toEqual([
      403, 404,
    ]);
    await app.grant('customer', { 'team.create': 'members', 'team.update': 'members' });
    expect([(await send(ann, 'PUT', `teams/${own}`, { notes: [note] })).status, await edit()]).toEqual([403, 404]);
    expect([(await send(ann, 'POST', 'teams', { notes: [note] })).status, await edit()]).toEqual([403, 404]);
    expect((await send(ann, 'POST', 'notes', { teams: [own] })).status).toBe(201);
    expect((await send(ann, 'PUT', `teams/${own}`, { name: 'ours' })).status).toBe(200);
  });

  test('a new locale of an own document has the same owner', async () => {
    await app.run(`(strapi) => strapi.plugin('i18n').service('locales').create({ code: 'fr', name: 'French' })`);
    await app.grant('customer', { 'review.find': 'author', 'review.update': 'author' });
    const { documentId } = await app.run(
      `(strapi, author) => strapi.documents('api::review.review').create({ data: { author } })`,
      ann.user.id,
    );
    for (const data of [{ name: 'un', author: null }, { name: 'deux' }]) {
      expect((await send(ann, 'PUT', `reviews/${documentId}?locale=fr`, data)).status).toBe(200);
      expect(names((await list('reviews?locale=fr')).data)).toEqual([data.name]);
    }
  });

  test("a member cannot sign in under another's address, or replace an address that was verified", async () => {
    const put = async (body) => (await app.call('PUT', `users/${ann.user.id}`, ann.jwt, body)).status;
    expect([await put({ username: 'bob@example.com' }), (await app.signIn('bob@example.com')).status]).toEqual([
      400, 200,
    ]);
    await app.setAdvanced({ email_confirmation: true });
    const whileConfirming = [await put({ email: 'ceo@example.com' }), await put({ email: 'Ann@example.com' })];
    await app.setAdvanced({ email_confirmation: false });
    await app.edit(ann.user.id, { provider: 'google' });
    const withProvider = await put({ email: 'ceo@example.com' });
    await app.edit(ann.user.id, { provider: 'local' });
    expect([...whileConfirming, withProvider, await put({ email: 'anna@example.com' })]).toEqual([403, 200, 403, 200]);
  });

  test('a role reads all that is published and only its own drafts', async () => {
    await app.grant('customer', { 'product.create': 'seller', 'product.readDrafts': 'seller' });
    for (const member of [ann, bob])
      await send(member, 'POST', 'products?status=draft', { name: member.user.username });
    expect(names((await list('products?status=draft')).data)).toEqual(['ann']);
    expect(names((await list('products')).data)).toEqual(['saw']);
  });

  test("an upload cannot be attached to another's document, or replace a file", async () => {
    await app.grant('customer', { 'plugin::upload.content-api.upload': null });
    async function upload(query, fields = {}) {
      const body = new FormData();
      for (const [name, value] of Object.entries({ ...fields, files: new File(['paid'], 'receipt.txt') }))
        body.set(name, value);
      const headers = { authorization: `Bearer ${ann.jwt}` };
      return (await app.fetch(`/api/upload${query}`, { method: 'POST', headers, body })).status;
    }
    const attach = ({ id }) => upload('', { ref: 'api::order.order', refId: id, field: 'receipt' });
    expect([await attach(anns), await attach(bobs), await upload('?id=1')]).toEqual([201, 404, 403]);
  });

  test('the owner may change and delete', async () => {
    expect((await send(bob, 'PUT', `orders/${bobs.documentId}`, { name: 'b' })).body.data.name).toBe('b');
    expect((await send(bob, 'POST', `orders/${bobs.documentId}/cancel`)).status).toBe(200);
    expect((await send(bob, 'DELETE', `orders/${bobs.documentId}`)).status).toBe(204);
    expect((await send(bob, 'DELETE', `users/${bob.user.id}`)).status).toBe(200);
    expect(await app.statusOf(bob.jwt)).toBe(401);
  });
});
