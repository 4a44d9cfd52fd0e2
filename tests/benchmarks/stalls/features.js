import once from 'lodash/once.js';
import sharp from 'sharp';
import { times } from './requests.js';

const ARTICLE = 'api::article.article';
const ALL = 'pagination: { limit: -1 }';

/** Reads a value from the start of a reply. */
function valueIn({ start, detail }, name) {
  const value = new RegExp(`"structuredContent":.*?"${name}":"?([^",}]+)`).exec(start)?.[1];
  if (value === undefined) throw new Error(`The reply has no ${name}: ${detail}`);
  return value;
}

/** Gives more requests, in the form of `requestsOf`. They come last, since some of them change many documents. */
export function featureRequestsOf({ rest, tool, panel, graphql, file }, { ids, tags, image }) {
  /** Waits for the job that a large call has become. */
  async function toEnd(name, args) {
    let reply = await tool(name, args);
    const jobId = /"jobId":"([\w-]+)/.exec(reply.start)?.[1];
    if (!jobId) return reply;
    do reply = await tool('job_status', { jobId, wait: 50 });
    while (/"state":"(waiting|running)"/.test(reply.start));
    return /"state":"done"/.test(reply.start) ? reply : { outcome: 'failed', detail: reply.start.slice(0, 300) };
  }
  const query = (text) => () => graphql(text);
  const open = async () => Number(valueIn(await tool('create_change_set', { title: 'Large' }), 'id'));
  // The first two articles are the other callers'.
  const edits = () => ['documentId,title', ...ids.slice(2).map((id, n) => `${id},Imported ${n}`)].join('\n');
  const largeSet = once(async () => {
    const changeSet = await open();
    valueIn(await toEnd('import_table', { type: 'article', text: edits(), changeSet }), 'updated');
    return changeSet;
  });
  const inSet = (send, holdsWriters) => ({ prepare: largeSet, send, holdsWriters });
  const newRows = (count, row) => ['title,body,author', ...times(count, row)].join('\n');
  const poster = once(async () => {
    const create = { width: 10_000, height: 10_000, channels: 3, background: 'tan' };
    return (await sharp({ create }).png().toBuffer()).toString('base64');
  });
  const uploadPoster = async () => tool('media_upload', { name: 'poster.png', base64: await poster() });
  const storedPoster = once(uploadPoster);
  const sizes = [400, 480, 600, 640, 720, 800, 960, 1024, 1200, 1600];

  return {
    'GraphQL: every article': query(`{ articles(${ALL}) { title body } }`),
    'GraphQL: 15,000 titles': query('{ articles(pagination: { limit: 15000 }) { documentId title views } }'),
    'GraphQL: all articles of every tag': query(`{ tags(${ALL}) { articles(${ALL}) { title } } }`),
    'GraphQL: four relations deep': query('{ articles { tags { articles { tags { articles { title } } } } } }'),
    'GraphQL: 100 totals': query(
      `{ ${times(100, (n) => `t${n}: articles_connection(filters: { body: { contains: "z${n}" } }) { pageInfo { total } }`).join()} }`,
    ),
    'GraphQL: 10,000 aliases': query(`{ articles { ${times(10_000, (n) => `a${n}: title`).join()} } }`),
    'GraphQL: 400 fields with one name': query(`{ articles { ${'author { name } '.repeat(400)} } }`),
    'GraphQL: 100 mutations': query(
      `mutation { ${ids
        .slice(2, 102)
        .map((id, n) => `m${n}: updateArticle(documentId: "${id}", data: { views: 2 }) { views }`)
        .join()} }`,
    ),
    'Site-wide: uses of a tag': () => tool('find_links', { type: 'tag', documentId: tags[0], pageSize: 100 }),
    'Site-wide: uses of a file': () => tool('find_links', { fileId: image.id }),
    'Site-wide: broken links': () => tool('find_links', { broken: true, pageSize: 100 }),
    'Site-wide: text that nothing has': () => tool('find_text', { find: 'żubrówka', ignoreCase: true }),
    'Site-wide: text that everything has': () => tool('find_text', { find: 'e', insideWords: true, pageSize: 100 }),
    'Site-wide: outdated translations': () => tool('list_translations', { state: 'outdated' }),
    'Site-wide: what changed': () => tool('list_changes', { pageSize: 100 }),
    'Site-wide: rename in the title of every guide': () =>
      toEnd('replace_text', { type: 'guide', find: 'Guide', replace: 'Manual' }),
    'Pages: a far page of the list': () => tool('list_pages', { start: 9000, limit: 100 }),
    'Pages: a search that all match': () => tool('list_pages', { search: 'About' }),
    'Tables: export every article as XLSX': () => toEnd('export_table', { type: 'article', format: 'xlsx' }),
    'Tables: export the articles of every tag': () =>
      toEnd('export_table', { type: 'tag', fields: ['name', 'articles'] }),
    'Tables: import 2,000 rows with links': () =>
      toEnd('import_table', { type: 'article', text: newRows(2000, (n) => `Row ${n},Text,Author ${n % 50}`) }),
    'Tables: 20,000 bad rows': () =>
      toEnd('import_table', { type: 'article', text: `title,views\n${'Bad,many\n'.repeat(20_000)}` }),
    'Tables: a cell of 1.5 MB': () =>
      toEnd('import_table', { type: 'article', text: newRows(1, () => `Long,${'word '.repeat(300_000)},`) }),
    'Images: upload 100 megapixels': { prepare: poster, send: uploadPoster },
    'Images: 100 megapixels as AVIF': {
      prepare: storedPoster,
      send: (stored) => file(`${valueIn(stored, 'url')}?w=1920&format=avif`),
    },
    'Images: an agent sees 100 megapixels': {
      prepare: storedPoster,
      send: (stored) => tool('media_view_asset', { id: Number(valueIn(stored, 'id')) }),
    },
    'Images: 100 sizes at once': async () =>
      (await Promise.all(sizes.flatMap((w) => sizes.map((h) => file(`${image.url}?w=${w}&h=${h}`))))).at(-1),
    'Change set of 1,000: review': inSet((id) => tool('get_change_set', { id, pageSize: 100 })),
    'Change set of 1,000: review in the panel': inSet((id) => panel(`/change-sets/${id}/review?blocked=true`)),
    'Change set of 1,000: a far page': inSet((changeSet) =>
      tool('list_article', { changeSet, sort: 'title', page: 900 }),
    ),
    'Change set of 1,000: tags with their articles': inSet((changeSet) =>
      tool('list_tag', { changeSet, pageSize: 100 }),
    ),
    'Change set of 1,000: search': inSet((changeSet) => tool('search', { changeSet, query: 'plane grain' })),
    'Change set of 1,000: merge and publish': inSet((id) => tool('merge_change_set', { id, publish: true }), true),
    'Change set of 1,000: revert': inSet((id) => tool('revert_change_set', { id }), true),
    'Change set: delete a tag with many links': {
      prepare: open,
      send: (changeSet) => tool('delete_tag', { changeSet, documentId: tags[5] }),
    },
    'Erase an article': () => panel('/erase', { uid: ARTICLE, documentId: ids.at(-1) }),
    'REST: the OpenAPI document': () => rest('openapi.json'),
  };
}
