import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startApp } from '../support/app.ts';
import { catalogueBytes, clientOf, textOf } from './client.ts';
import { magazine, topics } from './magazine.ts';

const RELAYS = ['search_tools', 'execute_tools', 'execute_read_tools'];

function hooks({ ai }) {
  const tool = { kind: 'read', permissions: [], searchable: true };
  ai.mcp.registerTool({
    ...tool,
    name: 'site_health',
    description: 'Reports on the queues. It is quick.',
    handler: () => 'Well.',
  });
  ai.mcp.registerTool({ ...tool, name: 'bulky', description: 'Gives much.', handler: () => 'x'.repeat(60_000) });
}

const mcp = {
  enabled: true,
  endpoints: [
    { path: '/listed', contentTools: 'listed' },
    { path: '/searchable', contentTools: 'searchable' },
    { path: '/counted', rateLimit: { perToken: { limit: 3, windowSeconds: 1e9 } } },
  ],
};
const config = `const mcp = ${JSON.stringify(mcp)};
  mcp.endpoints.push({ path: '/no-search', toolFilter: ({ name }) => name !== 'search_tools' });
  module.exports = { mcp };`;

let app, client;
beforeAll(async () => {
  app = await startApp({ files: { ...magazine(hooks), ...topics(45), 'config/server.js': config } });
  client = clientOf(app);
});
afterAll(() => app?.stop());

const found = async (query, options) =>
  (await client.value('search_tools', { query }, options)).tools.map(({ name }) => name);

test('with 50 types the list and the instructions are small, and name every type', async () => {
  const tools = await client.tools();
  expect(Object.keys(tools)).toEqual(expect.arrayContaining([...RELAYS, 'describe_content_type', 'execute']));
  expect(Object.keys(tools).filter((name) => /article|topic|site_health/.test(name))).toEqual([]);
  expect(catalogueBytes(tools)).toBeLessThan(20_000);
  const instructions = await client.instructions();
  expect(instructions).toMatch(/list_TYPE, get_TYPE, .*discard_TYPE_draft, where TYPE is: article, .*topic44/);
  expect(instructions).toContain('site_health');
  expect(instructions.slice(0, 2048)).toMatch(/public sees.*: publish_TYPE, unpublish_TYPE, [^]*Give the user the id/);
  expect(instructions.length).toBeLessThan(5000);
});

test.each([
  ['fiveTypes', 40_000, ['update_article', 'search', 'media_upload', 'create_change_set']],
  ['everything', 20_000, ['search', 'media_upload', 'merge_change_set']],
])('the token %s gets at most %d bytes, and every other tool is named', async (token, bytes, listed) => {
  const tools = await client.tools({ token });
  expect(catalogueBytes(tools)).toBeLessThanOrEqual(bytes);
  expect(Object.keys(tools).length).toBeLessThanOrEqual(64);
  expect(Object.keys(tools)).toEqual(expect.arrayContaining(listed));
  const { domains } = await client.value('discover_tools', {}, { token });
  const unlisted = domains.flatMap((domain) => domain.tools).filter((name) => !(name in tools));
  expect(unlisted.filter((name) => !tools.search_tools.description.includes(name))).toEqual([]);
});

test('the switch depends on the caller, and config forces either form', async () => {
  expect(await client.tools({ token: 'titles' })).toHaveProperty('list_article');
  expect(await client.tools({ token: 'titles', path: '/searchable' })).not.toHaveProperty('list_article');
  const listed = await client.tools({ path: '/listed' });
  expect(['list_topic44', 'site_health'].map((name) => name in listed)).toEqual([true, false]);
});

test('a tool that could not be found is listed after all', async () => {
  expect(Object.keys(await client.tools({ path: '/no-search' }))).toEqual(
    expect.arrayContaining(['get_tag', 'site_health']),
  );
});

test('the relays say what they can do for this caller', async () => {
  const { execute_tools: any, execute_read_tools: reads } = await client.tools();
  expect(any.annotations).toMatchObject({ readOnlyHint: false, destructiveHint: true });
  expect(reads.annotations.readOnlyHint).toBe(true);
  const ofReader = await client.tools({ token: 'reader' });
  expect(ofReader.execute_tools.annotations.readOnlyHint).toBe(true);
  expect(ofReader).not.toHaveProperty('execute_read_tools');
});

test.each([
  ['edit an article', 'update_article'],
  ['find articles', 'list_article'],
  ['Add new TAG', 'create_tag'],
  ['remove topic12', 'delete_topic12'],
  ['publish topic1', 'publish_topic1'],
  ['Topic 7 list', 'list_topic7'],
  ['unpublish guide', 'unpublish_guide'],
  ['change the homepage', 'write_homepage'],
  ['queues', 'site_health'],
  ['resolve a conflict', 'resolve_change_set_conflict'],
])('a search for "%s" ranks %s first', async (query, name) => {
  expect((await found(query))[0]).toBe(name);
});

test('a search for a way to add a locale says who does that', async () => {
  const { note, tools } = await client.value('search_tools', { query: 'add locale language' });
  expect(note).toContain('An admin does that in the panel');
  expect(tools.map(({ name }) => name)).not.toContain('create_article');
});

test('a search gives the schema that the list would, and only what the caller may call', async () => {
  const { tools } = await client.value('search_tools', { query: 'update_article, getTag' });
  const listed = await client.tools({ path: '/listed' });
  expect(tools.map(({ inputSchema }) => inputSchema)).toEqual([
    listed.update_article.inputSchema,
    listed.get_tag.inputSchema,
  ]);
  expect((await found('update_author', { token: 'titles' })).join()).not.toMatch(/author|update/);
  expect(await client.value('search_tools', { query: 'zzzz' })).toMatchObject({ tools: [], note: expect.any(String) });
});

test('a searchable tool gives the same result by name and through either relay', async () => {
  const direct = await client.call('list_tag', { fields: ['name'] });
  expect(direct.structuredContent.results).toHaveLength(1);
  for (const relay of RELAYS.slice(1))
    expect(await client.call(relay, { name: 'list_tag', arguments: { fields: ['name'] } })).toEqual(direct);
});

test('the read-only relay runs no write, however it is wrapped', async () => {
  const write = { name: 'create_tag', arguments: { data: { name: 'slipped' } } };
  const wrapped = [
    write,
    { calls: [write] },
    { name: 'execute_tools', arguments: write },
    { name: 'execute', arguments: { code: '' } },
  ];
  for (const request of wrapped)
    expect(await client.refusal('execute_read_tools', request)).toMatch(/Call it with execute_tools/);
  expect((await client.value('list_tag', { filters: { name: 'slipped' } })).results).toEqual([]);
});

test('a batch runs in order, stops at a failure, and says what ran', async () => {
  const calls = ['a', 'a', 'b'].map((name) => ({ name: 'create_tag', arguments: { data: { name } } }));
  const { results, notRun } = JSON.parse(await client.refusal('execute_tools', { calls }));
  expect(results).toMatchObject([{ result: { data: { name: 'a' } } }, { error: expect.stringMatching(/name/) }]);
  expect(notRun).toMatch(/last 1 /);
  expect(await client.refusal('execute_tools', { name: 'get_tag', calls })).toMatch(/either/);
});

test('a batch ends early rather than grow without bound', async () => {
  const { results, notRun } = await client.value('execute_tools', { calls: Array(5).fill({ name: 'bulky' }) });
  expect([results.length, notRun]).toEqual([1, expect.stringMatching(/last 4 .* large/)]);
});

test('the calls of a batch or a script count against a rate limit', async () => {
  const batch = await client.call(
    'execute_tools',
    { calls: Array(5).fill({ name: 'site_health' }) },
    { path: '/counted' },
  );
  expect(JSON.parse(textOf(batch)).results.map(({ result, error }) => result ?? error.slice(0, 8))).toEqual([
    'Well.',
    'Well.',
    'Well.',
    'Too many',
  ]);
  const code = 'for (;;) await tools.siteHealth()';
  expect(await client.refusal('execute', { code }, { path: '/counted', token: 'reader' })).toMatch(/Too many requests/);
});

test("discovery reports the caller's types, domains and extra tools", async () => {
  const { contentTypes, domains, extraTools } = await client.value('discover_tools', {}, { token: 'titles' });
  expect(contentTypes).toEqual([{ tools: ['list_TYPE', 'get_TYPE'], types: ['article'] }]);
  expect(domains).toContainEqual({ name: 'app', tools: ['site_health', 'bulky'] });
  expect(extraTools[0]).toEqual({
    name: 'site_health',
    summary: 'Reports on the queues.',
    from: 'app',
    searchable: true,
  });
});

test('mortise mcp lists and calls the tools of a running server', async () => {
  const mortise = (...args) =>
    app.cli(['mcp', ...args, '--url', app.url], { env: { MORTISE_TOKEN: client.tokens.full } });
  expect((await mortise('list')).stdout).toMatch(/describe_content_type +read[^]*search_tools: .*discard_topic3_draft/);
  expect(JSON.parse((await mortise('list', 'get_tag')).stdout).inputSchema.required).toEqual(['documentId']);
  expect(JSON.parse((await mortise('call', 'list_article', '{"pageSize":2}')).stdout).results).toHaveLength(2);
  expect(await mortise('call', 'list_artcle')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^Error: Unknown tool.*"list_article"/),
  });
  expect((await mortise('list', '--token', 'wrong')).stderr).toMatch(/needs a valid admin token/);
  app.write({ '.env': `\uFEFFMORTISE_URL=${app.url}\r\nMORTISE_TOKEN=${client.tokens.full}\r\n` });
  expect((await app.cli(['mcp', 'list'])).stdout).toContain('describe_content_type');
});
