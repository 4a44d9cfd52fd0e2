// A site of many posts, in this process, for the benchmarks that call tools.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createJiti } from 'jiti';
import { createMortise } from 'mortise-cms';
import pg from 'pg';

export const POST = 'api::post.post';
export const TOPICS = 200;

/** Every post has a draft, a published row and a topic. */
async function seed({ db, content, documents }, options) {
  for (let index = 0; index < TOPICS; index++)
    await documents('api::topic.topic').create({ data: { documentId: `t${index}`, name: `Topic ${index}` } });
  const json = (text) => `cast(${text} as ${options.postgres ? 'json' : 'text'})`;
  const seconds = '1704067200 + i';
  const at = options.postgres ? `to_timestamp(${seconds})` : `strftime('%Y-%m-%dT%H:%M:%fZ', ${seconds}, 'unixepoch')`;
  const table = `"${content.model(POST).table}"`;
  await db.transaction(async () => {
    for (const isDraft of [true, false])
      await db.write(
        `with recursive n(i) as (select 0 union all select i + 1 from n where i < ${options.size - 1})
         insert into ${table} (document_id, locale, _draft, _version, created_at, updated_at, published_at, title, slug, body, views, topics, seo)
         select 'p' || i, '', ${isDraft}, 1, ${at}, ${at}, ${isDraft ? 'null' : at}, 'Post ' || i, 'post-' || i,
           '${'A paragraph of an ordinary length, with nothing to say. '.repeat(4)}' || i, i % 1000,
           ${json(`'["t' || (i % ${TOPICS}) || '"]'`)}, ${json(`'{"id":1,"title":"Post ' || i || '"}'`)} from n`,
      );
    await db.write(
      `insert into mortise_links (relation, row_id, item, target, target_locale, linked_at)
       select '${POST}/topics', id, 0, 't' || (cast(substr(document_id, 2) as integer) % ${TOPICS}), '', id from ${table}`,
    );
  });
}

/** The server would do this by itself, in the middle of a measurement. */
async function vacuum({ connection }) {
  const client = new pg.Client(connection);
  await client.connect();
  await client.query('vacuum analyze').finally(() => client.end());
}

/** Times the work while another caller keeps reading. */
export async function timed(work, read) {
  let [isRunning, worst, peak] = [true, 0, 0];
  const reading = (async () => {
    while (isRunning) {
      const due = performance.now() + 10;
      await sleep(10).then(read);
      worst = Math.max(worst, performance.now() - due);
      peak = Math.max(peak, process.memoryUsage.rss());
    }
  })();
  const began = performance.now();
  await work();
  const ms = performance.now() - began;
  isRunning = false;
  await reading;
  return { ms, 'longest read ms': Math.round(worst), 'peak MB': Math.round(peak / 2 ** 20) };
}

/** `options.postgres` names a server, on which a database is made and dropped. With `runsJobs`, the server is started. */
export async function withSite(options, work) {
  if (options.postgres) process.env.TEST_POSTGRES_URL = options.postgres;
  const jiti = createJiti(import.meta.url, { fsCache: false });
  const { scratchDatabase } = await jiti.import('../support/databases.ts');
  const { schemas } = await jiti.import('../tools/schemas.ts');
  const appDir = fs.mkdtempSync(path.join(os.tmpdir(), 'mortise-sets-'));
  for (const [name, content] of Object.entries({ 'package.json': {}, ...schemas })) {
    fs.mkdirSync(path.dirname(path.join(appDir, name)), { recursive: true });
    fs.writeFileSync(path.join(appDir, name), JSON.stringify(content));
  }
  const database = await scratchDatabase(options.postgres ? 'postgres' : 'sqlite');
  const configure = (config) =>
    config
      .set('server.mcp.enabled', true)
      .set('server.host', '127.0.0.1')
      .set('server.port', 0)
      .set('database.connection', database.config);
  const strapi = await createMortise({ appDir, quiet: true, configure }).load();
  try {
    await seed(strapi, options);
    if (options.postgres) await vacuum(database.config);
    const user = await strapi.access.users.create({ email: 'a@example.com', isActive: true, roles: ['super-admin'] });
    if (options.runsJobs) await strapi.start();
    const caller = await strapi.access.callerForUser(user.id);
    const guard = strapi.content.guardFor(caller.ability, user.id);
    const connection = strapi.ai.mcp.connect(caller);
    async function call(tool, args) {
      const result = await connection.callTool(tool, args);
      if (result.isError) throw new Error(result.content[0].text);
      return result.structuredContent;
    }
    await work({ strapi, guard, call });
  } finally {
    await strapi.destroy();
    await database.drop();
    fs.rmSync(appDir, { recursive: true });
  }
}
