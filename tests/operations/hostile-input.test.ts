import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import qs from 'qs';
import sharp from 'sharp';
import { POST, startNode } from '../faults/site.ts';
import { dialects } from '../support/databases.ts';

const RUNS = {
  seed: Number(process.env.FUZZ_SEED ?? 1),
  numRuns: Number(process.env.FUZZ_RUNS ?? 250),
  endOnFailure: true,
};
const words = (text) => fc.constantFrom(...text.split(' '));
const mostly = (usual, odd) => fc.oneof({ arbitrary: usual, weight: 9 }, odd);

const trap = words('__proto__ constructor prototype toString valueOf hasOwnProperty length polluted');
const scalarField = words(
  'title slug body content views secret pin settings id documentId createdAt publishedAt locale name text',
);
const linkField = words('writer topics posts seo sections createdBy localizations by entries');
const operator = words(
  '$eq $eqi $ne $lt $gte $in $notIn $between $contains $notContainsi $startsWith $null $notNull $not',
);
const option = words('populate fields filters sort count limit start on parts.quote parts.menu $and $or * 0 1');
const name = fc.oneof(scalarField, linkField, operator, option, trap);
const scalar = fc.oneof(
  fc.constantFrom(
    null,
    true,
    '',
    0,
    -1,
    1.5,
    2 ** 31,
    2 ** 53,
    1e308,
    '1e400',
    '9223372036854775808',
    'a\0b',
    '%_\\',
    '\'"?',
  ),
  words('asc desc * 2030-02-30 0000-00-00 2030-01-01T00:00:00Z +275760-09-13 \ud800 true null'),
  fc.integer(),
  fc.string({ unit: 'binary', maxLength: 5 }),
  name,
);
/** Object.fromEntries makes "__proto__" a key like any other. */
const objectOf = (key, value) =>
  fc.array(fc.tuple(key, value), { minLength: 1, maxLength: 2 }).map((entries) => Object.fromEntries(entries));
const list = (item) => fc.array(item, { maxLength: 3 });
const dotted = (separator) => fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join(separator));

const { junk, filters, sort, populate } = fc.letrec((tie) => ({
  junk: fc.oneof({ maxDepth: 4 }, scalar, list(tie('junk')), objectOf(name, tie('junk'))),
  filters: fc.oneof(
    { maxDepth: 4 },
    objectOf(
      mostly(scalarField, name),
      objectOf(mostly(operator, name), mostly(fc.oneof(scalar, list(scalar)), tie('junk'))),
    ),
    objectOf(linkField, tie('filters')),
    objectOf(words('$and $or $not'), list(tie('filters'))),
    tie('junk'),
  ),
  sort: fc.oneof(
    { maxDepth: 3 },
    scalarField,
    dotted('.').map((path) => `${path}:desc`),
    objectOf(name, tie('sort')),
    list(tie('sort')),
    scalar,
  ),
  populate: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(linkField, dotted('.'), scalar),
    objectOf(
      linkField,
      fc.record(
        {
          populate: tie('populate'),
          filters: tie('filters'),
          sort: tie('sort'),
          fields: list(name),
          limit: scalar,
          count: scalar,
        },
        { requiredKeys: [] },
      ),
    ),
    tie('junk'),
  ),
}));
const query = fc.oneof(
  ...Object.entries({ filters, filtersAgain: filters, sort, populate }).map(([key, value]) =>
    fc.record({ [key.replace('Again', '')]: value }),
  ),
  objectOf(words('fields status locale page pageSize _q publicationFilter'), junk),
  fc.record({ pagination: objectOf(words('page pageSize start limit withCount'), scalar) }),
);
const pointer = mostly(
  words(
    '/title /views /settings /settings/a /settings/a/0 /seo /seo/title /sections /sections/0 /sections/- /sections/0/text /topics /topics/- /writer /content /content/0',
  ),
  fc.oneof(
    dotted('/').map((path) => `/${path}`),
    dotted('.'),
    trap.map((key) => `/settings/${key}/polluted`),
    words('/settings/constructor/prototype/polluted / /sections/-1 /sections/1e9'),
  ),
);
const patch = list(
  fc.record({
    op: mostly(words('add remove replace move copy test'), name),
    path: pointer,
    from: pointer,
    value: junk,
  }),
);
const data = objectOf(
  mostly(fc.oneof(scalarField, linkField), trap),
  fc.oneof(junk, objectOf(words('connect set disconnect'), list(junk))),
);
const edit = fc.oneof(
  fc.record({ patch }),
  fc.record({ data }),
  fc.record({ clear: list(pointer) }),
  fc.record({ replaceText: list(fc.record({ path: pointer, find: scalar, replace: scalar })) }),
);

const nest = (depth, wrap, core) => Array.from({ length: depth }).reduce(wrap, core);
const many = (length, item) => Array.from({ length }, (_, index) => item(index));

let hugeJpeg;
const hugeImage = () =>
  (hugeJpeg ??= sharp({ create: { width: 11_000, height: 11_000, channels: 3, background: 'red' } })
    .jpeg({ optimiseCoding: false })
    .toBuffer());

describe.each(dialects)('under a heap of 256 MB on %s', (dialect) => {
  let node, keys;
  beforeAll(async () => {
    node = await startNode({ dialect, env: { NODE_OPTIONS: '--max-old-space-size=256' } });
    keys = await node.keys();
  });
  afterAll(() => node.stop());

  const tool = (called, args) => node.call(keys.mcp, called, args);
  const get = (text) => node.send('GET', `/api/posts?${text}`, { token: keys.rest });
  const post = (body) => node.send('POST', '/api/posts', { token: keys.rest, body });
  const createPost = async () => {
    const sections = [{ __component: 'parts.quote', text: 'Q' }];
    const fields = {
      title: 'T',
      settings: { a: [1] },
      seo: { title: 'S' },
      content: 'Text',
      sections,
      topics: keys.topics,
    };
    return (await tool('create_post', { data: fields })).result.data.documentId;
  };

  /** Fails on a fault, and if so few inputs are accepted that only the outermost checks were tried. */
  async function fuzz(inputs, send) {
    let accepted = 0;
    const survives = async (given) => {
      const replies = await Promise.all(await send(given));
      if (replies[0].result) accepted++;
      if (replies.some(({ status, text = '' }) => status >= 500 || text.includes('error id')))
        throw new Error(node.logs().slice(-1200));
    };
    await fc.assert(fc.asyncProperty(inputs, survives), RUNS);
    expect(accepted).toBeGreaterThan(RUNS.numRuns / 20);
  }
  const pollution = () =>
    node.script(() =>
      [Object, Array, Function, String].flatMap((each) => [...Object.keys(each), ...Object.keys(each.prototype)]),
    );

  test('no query causes a fault', async () => {
    await createPost();
    const asText = (given) => qs.stringify(given, { strictNullHandling: true });
    await fuzz(query, (given) => [tool('list_post', given), get(asText(given))]);
    expect(await pollution()).toEqual([]);
  });

  test('no patch or data causes a fault', async () => {
    await fuzz(edit, async (given) => [
      tool('update_post', { documentId: await createPost(), ...given }),
      ...(given.data ? [post(given)] : []),
    ]);
    expect(await pollution()).toEqual([]);
  });

  const upload = async (files) => {
    const body = new FormData();
    for (const [file, bytes] of files) body.append('files', new Blob([bytes]), file);
    const reply = await node.fetch('/api/upload', {
      method: 'POST',
      body,
      headers: { authorization: `Bearer ${keys.rest}` },
    });
    return { body: await reply.json() };
  };
  const update = async (args) => tool('update_post', { documentId: await createPost(), ...args });
  const throughTopics = (depth) => many(depth, (index) => (index % 2 ? 'posts' : 'topics')).join('.');
  const fanOut = async () => {
    await node.script(
      (strapi, { uid, topics }) =>
        Promise.all(Array.from({ length: 60 }, () => strapi.documents(uid).create({ data: { topics } }))),
      { uid: POST, topics: keys.topics },
    );
    return get(`status=draft&populate=${throughTopics(8)}`);
  };

  test.each([
    ['a JSON body', () => post({ data: { body: 'x'.repeat(20e6) } }), 'larger than the limit'],
    ['nesting of a body', () => post(`{"data":${'['.repeat(400_000)}${']'.repeat(400_000)}}`), 'deeper than the limit'],
    ['nesting of a query', () => get(`filters${'[$not]'.repeat(21)}[id]=1`), 'past a limit'],
    ['a list in a query', () => get('a[]=1&'.repeat(1001)), 'past a limit'],
    ['parameters in a query', () => get(many(2001, (index) => `a${index}`).join('&')), 'past a limit'],
    ['an address', async () => ({ text: String((await get('a'.repeat(17_000))).status) }), '431'],
    ['an MCP body', () => tool('create_post', { data: { body: 'x'.repeat(20e6) } }), 'larger than'],
    ['MCP arguments', () => tool('create_post', { data: { body: 'x'.repeat(3e6) } }), 'bytes'],
    [
      'nesting of MCP arguments',
      () => tool('create_post', { data: { settings: nest(1000, (inner) => [inner], 1) } }),
      '100',
    ],
    ['an MCP batch', () => node.send('POST', '/mcp', { token: keys.mcp, body: many(101, () => ({})) }), '100 messages'],
    [
      'nesting of filters',
      () => tool('list_post', { filters: nest(31, ($not) => ({ $not }), { id: 1 }) }),
      'limit is 30',
    ],
    ['comparisons', () => tool('list_post', { filters: { $or: many(2001, (id) => ({ id })) } }), 'limit is 2000'],
    [
      'values in $in',
      () => tool('list_post', { filters: { id: { $in: many(50_001, (id) => id) } } }),
      'limit is 50000',
    ],
    ['depth of populate', () => get(`populate=${throughTopics(9)}`), 'limit is 8'],
    ['fan-out of populate', fanOut, /limit is (10 MB|100000)/],
    [
      'items in a zone',
      () => update({ data: { sections: many(10_001, () => ({ __component: 'parts.quote' })) } }),
      'most 10000',
    ],
    ['links in a relation', () => update({ data: { topics: many(50_001, (index) => `t${index}`) } }), 'most 50000'],
    ['a unique value', () => update({ data: { slug: 'x'.repeat(801) } }), '800'],
    ['operations in a patch', () => update({ patch: many(1001, () => ({ op: 'remove', path: '/body' })) }), '1000'],
    [
      'growth by a patch',
      () => update({ patch: many(60, (index) => ({ op: 'copy', from: '/settings', path: `/settings/k${index}` })) }),
      /MB|limit|large/,
    ],
    ['files in an upload', () => upload(many(101, (index) => [`${index}.txt`, 'text'])), '100'],
    ['bytes in an upload', () => upload([['big.txt', Buffer.alloc(201 * 2 ** 20)]]), /larger|limit/],
    ['pixels in an image', async () => upload([['big.jpg', await hugeImage()]]), 'pixels'],
  ])('past the limit of %s, the caller is told so', async (_limit, attempt, message) => {
    const { text, body } = await attempt();
    expect(text ?? body.error?.message).toMatch(message);
  });
});
