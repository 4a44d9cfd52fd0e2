import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { dialects } from '../support/databases.ts';
import { COMPONENTS, SCHEMAS, startSite } from './fixture.ts';

const TYPES = ['post', 'writer', 'topic'];
const SCOPES = TYPES.flatMap((type) => ['find', 'findOne', 'readDrafts'].map((action) => `${type}.${action}`));

/** Every path of up to `depth` steps, with the types that it goes through. */
function pathsFrom(name, depth) {
  if (depth === 0) return [{ steps: [], through: [] }];
  const attributes = SCHEMAS[name]?.attributes ?? COMPONENTS[name];
  const links = Object.entries(attributes).flatMap(([key, { target, component, components }]) =>
    (components ?? [target ?? component ?? []].flat()).map((to) => [key, to.split('.').at(-1)]),
  );
  if (name === 'post') links.push(['localizations', 'post']);
  const further = links.flatMap(([key, to]) =>
    pathsFrom(to, depth - 1).map(({ steps, through }) => ({
      steps: [key, ...steps],
      through: TYPES.includes(to) ? [to, ...through] : through,
    })),
  );
  return [{ steps: [], through: [] }, ...further];
}

const nest = (steps, leaf, wrap = (inner) => inner) => steps.reduceRight((inner, key) => wrap({ [key]: inner }), leaf);
const populating = (steps, leaf) => nest(steps, leaf, (populate) => ({ populate }));

/** Selects `leaf` at the end of a path, in each component of a zone that has the rest of the path. */
function selecting(name, [key, ...rest], leaf) {
  if (!key) return leaf;
  const attribute = key === 'localizations' ? { target: name } : (SCHEMAS[name]?.attributes ?? COMPONENTS[name])[key];
  if (!attribute) return '';
  const inner = (uid) => selecting(uid.split('.').at(-1), rest, leaf);
  const fragment = (uid) => {
    const type = uid.endsWith('card') ? 'ComponentPartsCard' : 'ComponentPartsNote';
    return inner(uid) && `... on ${type} { ${type}: ${inner(uid)} }`;
  };
  const selection = attribute.components?.map(fragment).join(' ') ?? inner(attribute.target ?? attribute.component);
  return selection.trim() && `${key} { ${selection} }`;
}

const requests = fc.constantFrom(...TYPES).chain((type) =>
  fc.record({
    type: fc.constant(type),
    path: fc.constantFrom(...pathsFrom(type, 3)),
    field: fc.constantFrom('name', 'name', 'secret', 'pin'),
    status: fc.constantFrom(undefined, 'draft'),
    isOne: fc.boolean(),
    isPreview: fc.boolean(),
  }),
);

/** Stages an edit of a document of each type, and gives the set's preview key. */
const STAGE = `async (strapi, { writer, topic, posts }) => {
  const user = await strapi.access.users.create({ email: 'owner@example.com', isActive: true, roles: ['super-admin'] });
  const [sets, caller] = [strapi.service('plugin::change-sets.sets'), await strapi.access.callerForUser(user.id)];
  const { id } = await sets.create(caller, { title: 'Staged' });
  await sets.run(caller, id, 'write', async () => {
    for (const [name, documentId] of Object.entries({ writer, topic, post: posts[1] })) {
      const data = { name: name + (name === 'writer' ? '-live' : '-draft') + '-staged', secret: 'SECRET staged' };
      await strapi.documents('api::' + name + '.' + name).update({ documentId, data });
    }
  });
  return (await sets.previewKeys(caller, id)).previewKey;
}`;

describe.each(dialects)('what a caller has no grant for, on %s', (dialect) => {
  let site, previewKey;
  beforeAll(async () => {
    site = await startSite(dialect, { 'config/plugins.json': { graphql: true } });
    previewKey = await site.run(STAGE, site.ids);
  });
  afterAll(() => site.stop());

  async function ask(token, query, variables) {
    const headers = { 'content-type': 'application/json', authorization: `Bearer ${token}` };
    return (
      await site.fetch('/graphql', { method: 'POST', headers, body: JSON.stringify({ query, variables }) })
    ).json();
  }

  async function probe(token, scopes, { type, path: { steps, through }, field, status, isOne, isPreview }) {
    const seesDrafts = (name) => name === 'writer' || scopes.includes(`${name}.readDrafts`);
    const isClosed = (name) => !scopes.includes(`${name}.find`) || (status === 'draft' && !seesDrafts(name));
    const address = `${type}s${isOne ? `/${site.ids[type] ?? site.ids.posts[0]}` : ''}`;
    const headers = isPreview ? { 'mortise-change-set': previewKey } : {};
    const get = (query) => site.call('GET', address, { token, query: { ...query, status }, headers });
    const hidden = [
      'SECRET',
      '"pin":',
      ...TYPES.filter((name) => name !== type && isClosed(name)).map((name) => `${name}-`),
      ...TYPES.filter((name) => !seesDrafts(name)).map((name) => `${name}-draft`),
    ];
    const selections = [
      populating(steps, { fields: [field] }),
      populating(steps, { populate: '*' }),
      { populate: [[...steps, '*'].join('.')] },
    ];
    for (const { status: code, text } of await Promise.all(selections.map(get))) {
      expect(code).toBeLessThan(500);
      for (const marker of hidden) expect(text).not.toContain(marker);
    }
    const inStatus = `status: ${(status ?? 'published').toUpperCase()}`;
    const root = isOne ? `${type}(documentId: "${address.split('/')[1]}", ${inStatus})` : `${type}s(${inStatus})`;
    const reply = await ask(token, `{ ${root} { ${selecting(type, steps, 'name')} } }`);
    expect(reply).toHaveProperty('data');
    for (const { extensions } of reply.errors ?? []) expect(extensions.code).toBe('FORBIDDEN');
    for (const marker of hidden) expect(JSON.stringify(reply)).not.toContain(marker);
    // The locales of a document that the caller has asked for by its id need no other grant.
    const reached = isOne ? through.slice([...steps, ''].findIndex((step) => step !== 'localizations')) : through;
    if (field === 'name' && !reached.some(isClosed)) return;
    const filtersType = `${type[0].toUpperCase()}${type.slice(1)}FiltersInput`;
    const count = `query ($filters: ${filtersType}, $sort: [String]) {
      list: ${type}s_connection(filters: $filters, sort: $sort, ${inStatus}) { pageInfo { total } } }`;
    for (const variables of [
      { filters: nest([...steps, field], { startsWith: 'S' }) },
      { sort: [...steps, field].join('.') },
    ])
      expect((await ask(token, count, variables)).data?.list ?? null).toBeNull();
    const oracles = [{ filters: nest([...steps, field], { $startsWith: 'S' }) }, { sort: [...steps, field].join('.') }];
    for (const { status: code } of await Promise.all(oracles.map(get))) expect([400, 403]).toContain(code);
  }

  test('cannot be returned, filtered on or sorted by, whatever the grants and the query', async () => {
    expect.hasAssertions();
    const cases = fc.array(requests, { minLength: 12, maxLength: 12 });
    const check = async (withheld, list) => {
      const scopes = SCOPES.filter((scope) => !withheld.includes(scope));
      const token = await site.token(scopes);
      for (const request of list) await probe(token, scopes, request);
    };
    await fc.assert(fc.asyncProperty(fc.subarray(SCOPES, { maxLength: 4 }), cases, check), { seed: 3, numRuns: 25 });
  });

  test('is previewed only as far as the grants go', async () => {
    const get = async (path, scopes) =>
      site.call('GET', path, { token: await site.token(scopes), headers: { 'mortise-change-set': previewKey } });
    expect((await get('writers', ['writer.find'])).data).toMatchObject([{ name: 'writer-live-staged' }]);
    expect((await get('writers', ['post.find'])).status).toBe(403);
  });

  test('cannot be searched, or found out through its publication state', async () => {
    const token = await site.token(['post.find']);
    expect((await site.get('posts', token, { _q: 'SECRET' })).data).toEqual([]);
    expect((await site.get('posts', token, { _q: 'post-draft' })).data).toEqual([]);
    expect((await site.get('posts', token, { filters: { localizations: { locale: 'fr' } } })).data).toEqual([]);
    expect((await site.get('posts', token, { publicationFilter: 'modified' })).status).toBe(403);
    expect((await site.get('posts', token, { hasPublishedVersion: true })).status).toBe(403);
    for (const args of ['publicationFilter: MODIFIED', 'hasPublishedVersion: true'])
      expect((await ask(token, `{ posts(${args}) { name } }`)).errors[0].extensions.code).toBe('FORBIDDEN');
  });

  test('a type without drafts does not match the drafts that link to it', async () => {
    const token = await site.token(['writer.find', 'post.find']);
    const filters = { posts: { name: { $contains: 'draft' } } };
    expect((await site.get('writers', token, { filters })).data).toEqual([]);
  });

  test('is left out of populate without an error', async () => {
    const reply = await site.get('posts', await site.token(['post.find']), { populate: ['writer', 'card.topic'] });
    expect(reply.data[0].card).toEqual({ id: expect.any(Number), name: 'card' });
    expect(reply.data[0]).not.toHaveProperty('writer');
  });

  test('is not in the answer to a write, and cannot be linked to', async () => {
    const token = await site.token(['post.update', 'post.delete']);
    const path = `posts/${site.ids.posts[4]}`;
    const query = { status: 'draft', fields: 'name', populate: '*' };
    const written = await site.call('PUT', path, { token, query, data: { rank: 9 } });
    expect(Object.keys(written.data)).toEqual(['id', 'documentId', 'createdAt', 'updatedAt', 'publishedAt', 'locale']);
    const update = `updatePost(documentId: "${site.ids.posts[4]}", status: DRAFT, data: { writer: null })`;
    expect((await ask(token, `mutation { ${update} { name card { name } zone { __typename } } }`)).data).toEqual({
      updatePost: { name: null, card: null, zone: [] },
    });
    for (const data of [{ writer: null }, { card: { topic: site.ids.topic } }])
      expect((await site.call('PUT', path, { token, query, data })).error.message).toContain('needs the grant');
    expect((await site.call('DELETE', path, { token, query: { filters: { rank: 9 } } })).status).toBe(403);
    const { data } = await site.get(path, site.full, { status: 'draft', populate: 'writer' });
    expect(data).toMatchObject({ rank: 9, writer: { name: 'writer-live' } });
  });
});
