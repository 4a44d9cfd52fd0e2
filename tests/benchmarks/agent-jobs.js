// Times an agent's everyday jobs, and how long each delays another caller's read. Build first.
//   node tests/benchmarks/agent-jobs.js [--size 200000] [--postgres URL] [--only PATTERN] [--rows 10000]
// The URL names a server, on which a database is made and dropped. It exits with 1 if a job takes more than three calls.
import { parseArgs } from 'node:util';
import sharp from 'sharp';
import { timed, withSite } from './posts-site.js';

const { values: options } = parseArgs({
  options: {
    size: { type: 'string', default: '200000' },
    postgres: { type: 'string' },
    only: { type: 'string' },
    rows: { type: 'string' },
  },
});
const SIZE = Number(options.size);
/** The imported table changes this many posts, from all over the site. */
const ROWS = Math.min(Number(options.rows ?? 10_000), Math.floor(SIZE / 2));
const MOST_CALLS = 3;
/** This many posts have the old name, a link and an image, and this many manuals have an outdated translation. */
const EDITED = Math.min(120, Math.floor(SIZE / 4));

/** Adds as many manuals as a tenth of the posts, in two locales, and then makes a week's edits through the tools. */
async function prepare(strapi, call) {
  await strapi.plugin('i18n').service('locales').create({ code: 'fr' });
  const { table } = strapi.content.model('api::manual.manual');
  const manuals = Math.max(EDITED + 1, Math.floor(SIZE / 10));
  const at = "'2024-01-01T00:00:00.000Z'";
  for (const locale of ['en', 'fr'])
    await strapi.db.write(
      `with recursive n(i) as (select 0 union all select i + 1 from n where i < ${manuals - (locale === 'en' ? 1 : 2)})
       insert into "${table}" (document_id, locale, _draft, _version, created_at, updated_at, title)
       select 'm' || i, '${locale}', true, 1, ${at}, ${at}, 'Manual ' || i from n`,
    );
  const png = await sharp({ create: { width: 2000, height: 1500, channels: 3, background: 'red' } })
    .png()
    .toBuffer();
  const { data: file } = await call('media_upload', { name: 'desk.png', base64: png.toString('base64') });
  for (let index = 0; index < EDITED; index++) {
    const data = {
      body: `The **Aero** Desk is [here](/posts/post-1). ![](${file.url})`,
      sections: [{ __component: 'parts.quote', text: 'An Aero Desk', source: 'press' }],
    };
    await call('update_post', { documentId: `p${index * Math.floor(SIZE / EDITED)}`, data });
    await call('update_manual', { documentId: `m${index}`, data: { title: `Manual ${index}, revised` } });
  }
  await call('unpublish_post', { documentId: 'p2' });
  await call('delete_topic', { documentId: 't199' });
  // The first search waits for the index, which is no part of any job.
  while (!(await call('search', { query: 'desk' }).catch(() => false)));
  return { file };
}

/** Waits for a job that a tool has started. */
async function finished(call, reply) {
  while (reply.jobId && !reply.result) {
    if (reply.error) throw new Error(reply.error);
    reply = await call('job_status', { jobId: reply.jobId, wait: 50 });
  }
  return reply.result ?? reply;
}

/** Each job gives how many things it found or changed. */
const JOBS = {
  'uses of a document': async (call) => (await call('find_links', { type: 'post', documentId: 'p1' })).results.length,
  'uses of a file': async (call, { file }) => (await call('find_links', { fileId: file.id })).results.length,
  'broken links': async (call) => (await call('find_links', { broken: true })).results.length,
  'broken links, where there are none': async (call) =>
    (await call('find_links', { broken: true, type: 'manual' })).results.length,
  'unused files': async (call) => (await call('media_list_assets', { used: false })).results.length,
  'filter into a zone': async (call) =>
    (await call('list_post', { filters: { sections: { source: 'press' } } })).pagination.total,
  async 'rename everywhere'(call) {
    const rename = { find: 'Aero Desk', replace: 'Zephyr Desk' };
    await call('find_text', rename);
    return (await finished(call, await call('replace_text', rename))).replaced;
  },
  'a later page of a search': async (call) =>
    (await call('search', { query: 'aero', limit: 10, page: 3 })).results.length,
  async 'see a file'(call, { file }) {
    await call('media_view_asset', { id: file.id });
    return 1;
  },
  'missing translations': async (call) => (await call('list_translations', { state: 'missing' })).results.length,
  async 'update a translation'(call) {
    const { results } = await call('list_translations', { state: 'outdated' });
    const { documentId } = results[0];
    await call('update_manual', { documentId, locale: 'fr', data: { title: 'Manuel' } });
    await call('publish_manual', { documentId, locales: ['*'] });
    return results.length;
  },
  'export a table': async (call) =>
    (await finished(call, await call('export_table', { type: 'post', format: 'xlsx' }))).rows,
  async 'import a table'(call) {
    const step = Math.floor(SIZE / ROWS);
    const rows = Array.from({ length: ROWS }, (_, index) => `p${index * step};Imported ${index}\n`);
    const { uploadUrl } = await call('media_upload', { name: 'posts.csv', private: true, signedUrl: true });
    const { data } = await (
      await fetch(uploadUrl, { method: 'PUT', body: `documentId;Title\n${rows.join('')}` })
    ).json();
    return (await finished(call, await call('import_table', { type: 'post', file: data.id }))).updated;
  },
  'what changed this week': async (call) => (await call('list_changes', {})).totals.documents,
};

await withSite({ size: SIZE, postgres: options.postgres, runsJobs: true }, async ({ strapi, call }) => {
  const site = await prepare(strapi, call);
  const rows = [];
  for (const [job, run] of Object.entries(JOBS)) {
    if (!new RegExp(options.only ?? '').test(job)) continue;
    let [calls, found] = [0, 0];
    const counted = (tool, args) => (calls++, call(tool, args));
    const work = async () => (found = await run(counted, site));
    const { ms, ...more } = await timed(work, () => call('get_post', { documentId: 'p3' }));
    rows.push({ job, calls, found, ms: Math.round(ms), ...more });
  }
  console.table(rows);
  process.exitCode = Number(rows.some(({ calls }) => calls > MOST_CALLS));
});
