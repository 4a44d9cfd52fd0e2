// Measures what the catalogue and code mode cost a model, and fails if a goal is missed. Build first.
// --app DIR measures another app: one with articles and tags, which seeds $ARTICLES articles and writes tokens.json.
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { createJiti } from 'jiti';

const jiti = createJiti(import.meta.url, { fsCache: false });
const { startApp } = await jiti.import('../support/app.ts');
const { magazine, topics } = await jiti.import('../catalog/magazine.ts');
const { catalogueBytes, clientOf } = await jiti.import('../catalog/client.ts');

const { app: fixture } = parseArgs({ options: { app: { type: 'string' } } }).values;
const TAGGED = 200;
const ROUNDS = 200;
const rows = [];

function goal(measure, value, { atMost = Infinity, atLeast = 0 } = {}) {
  const isMet = value <= atMost && value >= atLeast;
  const wanted = atLeast ? `at least ${atLeast}` : atMost < Infinity ? `at most ${atMost}` : '';
  rows.push({ measure, value: Number(value.toFixed(2)), goal: wanted, met: wanted && (isMet ? 'yes' : 'NO') });
  if (!isMet) process.exitCode = 1;
}

async function withApp(extraTypes, articles, work) {
  const article = fixture && path.join(fixture, 'src/api/article/content-types/article/schema.json');
  const files = {
    ...(!fixture && magazine()),
    ...topics(extraTypes, article && JSON.parse(fs.readFileSync(article, 'utf8'))),
  };
  const app = await startApp({ fixture, files, env: { ARTICLES: String(articles), NODE_ENV: 'production' } });
  await work(app, clientOf(app)).finally(() => app.stop());
}

async function measureList(client, label, mostTools, mostBytes) {
  const tools = await client.tools();
  goal(`${label}: tools`, Object.keys(tools).length, { atMost: mostTools });
  goal(`${label}: bytes of names, descriptions and input schemas`, catalogueBytes(tools), { atMost: mostBytes });
  goal(`${label}: bytes of instructions`, Buffer.byteLength(await client.instructions()));
  const vague = Object.values(tools)
    .flatMap(({ inputSchema }) => Object.values(inputSchema.properties ?? {}))
    .filter(({ type, anyOf, description }) => !(type ?? anyOf) || !description);
  goal(`${label}: arguments without a type or description`, vague.length, { atMost: fixture ? Infinity : 0 });
}

/** A bare client on a kept connection, so that the direct calls are as fast as they can be. */
function lightCaller(app, token) {
  const options = { method: 'POST', headers: { 'content-type': 'application/json', authorization: `Bearer ${token}` } };
  return (name, args) =>
    new Promise((resolve, reject) => {
      const read = async (response) => {
        const { result } = JSON.parse(Buffer.concat(await response.toArray()));
        if (result?.structuredContent) resolve(result.structuredContent);
        else reject(new Error(`${name} failed: ${JSON.stringify(result)}`));
      };
      const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } });
      http
        .request(`${app.url}/mcp`, options, (response) => void read(response))
        .on('error', reject)
        .end(body);
    });
}

async function measureTenReads(app, client) {
  const call = lightCaller(app, client.tokens.full);
  const ids = (await call('list_article', { pageSize: 10 })).results.map(({ documentId }) => documentId);
  const code = `const titles = [];
    for (const documentId of ${JSON.stringify(ids)}) titles.push((await tools.getArticle({ documentId })).data.title);
    return titles;`;
  const ways = {
    direct: async () => {
      for (const documentId of ids) await call('get_article', { documentId });
    },
    script: () => call('execute', { code }),
  };
  const times = { direct: [], script: [] };
  for (let round = -50; round < ROUNDS; round++)
    for (const [name, way] of Object.entries(ways)) {
      const began = performance.now();
      await way();
      if (round >= 0) times[name].push(performance.now() - began);
    }
  const [direct, script] = Object.values(times).map((all) => all.sort((a, b) => a - b)[ROUNDS / 2]);
  goal('ten reads, one call after another: median ms', direct);
  goal('ten reads in a script: median ms', script, { atMost: Number(direct.toFixed(2)) });
}

/** Counts what the model writes and reads: each call's name and arguments, and its result once. */
async function bytesThroughModel(client, work) {
  let bytes = 0;
  await work(async (name, args) => {
    const value = await client.value(name, args);
    bytes += Buffer.byteLength(
      name + JSON.stringify(args) + (typeof value === 'string' ? value : JSON.stringify(value)),
    );
    return value;
  });
  return bytes;
}

/** Both ways ask for as little as they can. */
async function measureTagging(client) {
  const newTag = async (name) => (await client.value('create_tag', { data: { name } })).data.documentId;
  const [first, second] = [await newTag('by calls'), await newTag('by script')];
  const direct = await bytesThroughModel(client, async (call) => {
    for (const page of [1, 2]) {
      const { results } = await call('list_article', { sort: 'views:desc', page, pageSize: 100, fields: ['views'] });
      for (const { documentId } of results)
        await call('update_article', { documentId, data: { tags: { connect: [first] } }, fields: ['views'] });
    }
  });
  const code = `for (const page of [1, 2]) {
  const { results } = await tools.listArticle({ sort: 'views:desc', page, pageSize: 100, fields: ['views'] });
  for (const { documentId } of results) await tools.updateArticle({ documentId, data: { tags: { connect: ['${second}'] } } });
}
return 'done';`;
  const began = performance.now();
  const scripted = await bytesThroughModel(client, (call) => call('execute', { code, atomic: true }));
  goal(`tagging ${TAGGED} articles in an atomic script: ms`, performance.now() - began);
  for (const documentId of [first, second]) {
    const { pagination } = await client.value('list_article', { filters: { tags: { documentId } }, pageSize: 1 });
    if (pagination.total !== TAGGED) throw new Error(`${pagination.total} articles were tagged.`);
  }
  const signatures = await bytesThroughModel(client, (call) =>
    call('describe-tools', { names: ['listArticle', 'updateArticle'] }),
  );
  goal('tagging by direct calls: bytes', direct);
  goal('tagging by a script: bytes', scripted);
  goal('times fewer bytes', direct / scripted, { atLeast: 50 });
  goal('the same, if the model first reads both signatures', direct / (scripted + signatures));
}

await withApp(0, 500, async (app, client) => {
  await measureList(client, '5 types', Infinity, 40_000);
  await measureTenReads(app, client);
  await measureTagging(client);
});
await withApp(45, 1, (_app, client) => measureList(client, '50 types', 64, 20_000));
console.table(rows);
