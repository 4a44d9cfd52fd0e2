import once from 'lodash/once.js';

const PAGE = 'pagination[pageSize]=100';
const ARTICLES = '/content/api::article.article/documents';
export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const HOUR_MS = 3_600_000;
const hoursAgo = (hours) => (Math.floor(Date.now() / HOUR_MS) - hours) * HOUR_MS;
const words = (count) => times(count, () => Math.random().toString(36).slice(2, 9)).join(' ');
const prose = (paragraphs) =>
  times(paragraphs, (n) => `Part ${n} has **good joinery**, no [glue](/glue/${n}), and term${n}x *fits*.`).join('\n\n');

/**
 * Expensive requests by name. One that needs content of its own has `prepare`, whose result `send` is given.
 * `holdsWriters` marks those that SQLite's other writers are meant to wait for.
 */
export function requestsOf({ rest, tool, panel, service }, { ids, tags }) {
  async function create(type, data) {
    const { start, detail } = await tool(`create_${type}`, { data, fields: ['title'] });
    return /documentId\\?":\\?"(\w+)/.exec(start)?.[1] ?? Promise.reject(new Error(detail));
  }
  const script = (code, more) => tool('execute', { code, ...more });
  const list = (args) => () => tool('list_article', { pageSize: 100, ...args });
  const get = (path) => () => rest(path);
  const largeArticles = once(async () => {
    const body = 'Good joinery holds without glue, or so it’s said. '.repeat(19_000);
    for (let index = 0; index < 100; index++) await create('article', { title: 'Large', body });
  });
  const withLarge = (send) => ({ prepare: largeArticles, send });
  const history = once(async () => {
    const documentId = await create('article', { title: 'Edited', body: `${words(120_000)} ’` });
    for (let views = 1; views <= 100; views++)
      await tool('update_article', { documentId, data: { views }, fields: ['views'] });
    return documentId;
  });
  const longGuide = once(() => create('guide', { title: 'Long', content: prose(5000) }));
  const markdown = (content) => () => tool('create_guide', { data: { title: 'Markdown', content } });
  const replaceText = times(1000, (n) => ({ path: 'content', find: `term${n}x`, replace: `term${n}x again` }));

  return {
    'nothing: a small read': get('tags'),
    'REST: tags, populate=*': get('tags?populate=*'),
    'REST: one tag, populate=*': get(`tags/${tags[0]}?populate=*`),
    'REST: authors with the titles of their articles': get(`authors?${PAGE}&populate[articles][fields]=title`),
    'REST: tags with counts': get(`tags?${PAGE}&populate[articles][count]=true`),
    'REST: tags with sorted articles': get(`tags?${PAGE}&populate[articles][sort]=title`),
    'REST: related articles': get(`articles?${PAGE}&populate[tags][populate]=articles`),
    'REST: populate, four deep': get(`articles?${PAGE}&populate=tags.articles.tags.articles`),
    'REST: populate with filtered items': get(
      `tags/${tags[0]}?populate[articles][populate][sections][on][sections.link-list][filters][heading]=x`,
    ),
    'REST: sort through two relations': get('articles?sort=author.articles.title'),
    'REST: sort through a to-many relation': get('articles?sort=tags.name'),
    'REST: sort by long text': get('articles?sort=body'),
    'REST: sort by a component': get('articles?sort=seo.metaTitle'),
    'REST: a far page': get('articles?sort=title&pagination[start]=45000&pagination[limit]=100'),
    'REST: text that no body contains': get('articles?filters[body][$containsi]=żubrówka'),
    'REST: _q': get('articles?_q=nowhere'),
    'REST: filter through four relations': get('articles?filters[tags][articles][tags][articles][title][$contains]=q'),
    'REST: 100 comparisons': get(
      `articles?${times(100, (n) => `filters[$or][${n}][body][$contains]=z${n}`).join('&')}`,
    ),
    'REST: modified drafts': get('articles?status=draft&publicationFilter=modified'),
    'MCP: a page of tags': () => tool('list_tag', { pageSize: 100 }),
    'MCP: all links of a tag': () => tool('get_tag', { documentId: tags[0], fields: ['articles'] }),
    'MCP: related articles': list({ populate: { tags: { populate: ['articles'] } } }),
    'MCP: related articles, five each': list({ populate: { tags: { populate: { articles: { limit: 5 } } } } }),
    'MCP: the newest articles of each tag': () =>
      tool('list_tag', { populate: { articles: { sort: 'views:desc', limit: 5, fields: ['title'] } } }),
    'MCP: 50,000 values in $in': list({ filters: { views: { $in: times(50_000, (n) => n * 2) } } }),
    'MCP: 900 comparisons': list({ filters: { $or: times(900, (n) => ({ title: { $containsi: `q${n}` } })) } }),
    'MCP: search for a common word': () => tool('search', { query: 'plane grain' }),
    'MCP: search for many words': () => tool('search', { query: words(20) }),
    'MCP: revisions of a type': () => tool('list_revisions', { type: 'article', pageSize: 100 }),
    'MCP: deleted documents': () => tool('list_revisions', { type: 'article', action: 'delete' }),
    'MCP: rename a tag with many links': () => tool('update_tag', { documentId: tags[1], data: { name: 'renamed' } }),
    'MCP: link 900 articles from the inverse side': () =>
      tool('update_tag', { documentId: tags[2], data: { articles: { connect: ids.slice(100) } } }),
    'MCP: clear an inverse side, dry run': () =>
      tool('update_tag', { documentId: tags[3], clear: ['articles'], dryRun: true }),
    'MCP: 10,000 items': () =>
      tool('create_guide', { data: { title: 'Items', links: times(10_000, (n) => ({ label: `${n}`, url: '/' })) } }),
    'MCP: a JSON value of 200,000 members': () =>
      tool('create_guide', { data: { title: 'JSON', settings: times(200_000, () => ({})) } }),
    'MCP: 120,000 different words': () => tool('create_article', { data: { title: 'Words', body: words(120_000) } }),
    'REST: delete a tag with many links': () => rest(`tags/${tags[4]}`, 'DELETE'),
    'Script: a busy loop': () => script('for (;;);'),
    'Script: fills its memory': () => script('const all = []; for (;;) all.push("x".repeat(1e5) + all.length);'),
    'Script: 100 pages at once': () =>
      script(
        `await Promise.all(Array.from({ length: 100 }, (_, n) => tools.listArticle({ page: n + 1, pageSize: 100 })));`,
      ),
    'Script: all articles of 20 tags at once': () =>
      script(
        `await Promise.all(${JSON.stringify(tags.slice(5, 25))}.map((documentId) => tools.getTag({ documentId, populate: ['articles'] })));`,
      ),
    'Script: 100 updates, atomic': {
      holdsWriters: true,
      send: () =>
        script(
          `for (const documentId of ${JSON.stringify(ids.slice(2, 102))}) await tools.updateArticle({ documentId, data: { views: 1 } });`,
          { atomic: true },
        ),
    },
    'Panel: first page': () => panel(ARTICLES),
    'Panel: by status': () => panel(`${ARTICLES}?status=modified`),
    'Panel: text search': () => panel(`${ARTICLES}?q=nowhere`),
    'Panel: tags': () => panel('/content/api::tag.tag/documents'),
    'Panel: a tag with many links': () => panel(`/content/api::tag.tag/documents/${tags[0]}`),
    'Panel: deleted documents': () => panel('/content/api::article.article/deleted'),
    'Panel: activity': () => panel('/activity'),
    'Panel: activity totals': () => panel(`/activity/totals?starts=${times(24, hoursAgo).join()}`),
    'App code: the title of every article': () => service('findMany', { fields: ['title'] }),
    'App code: every article': () => service('findMany', {}),
    'Markdown: 400 kB of prose': markdown(prose(5000)),
    'Markdown: 300,000 paragraphs': markdown('a\n\n'.repeat(300_000)),
    'Markdown: 24,000 paragraphs': markdown('a\n\n'.repeat(24_000)),
    'Markdown: unclosed emphasis': markdown(`${'*a '.repeat(2500)}\n\n`.repeat(100)),
    'Markdown: a million exclamation marks': markdown('!'.repeat(1_000_000)),
    'Markdown: read 400 kB': {
      prepare: longGuide,
      send: (documentId) => tool('get_guide', { documentId, fields: ['content'], richText: 'markdown' }),
    },
    'Markdown: 1,000 replacements': {
      prepare: longGuide,
      send: (documentId) => tool('update_guide', { documentId, replaceText }),
    },
    'Markdown: 1,000 replacements, dry run': {
      prepare: longGuide,
      send: (documentId) => tool('update_guide', { documentId, replaceText, dryRun: true, richText: 'markdown' }),
    },
    'Large: 100 revisions of 1 MB': {
      prepare: history,
      send: (documentId) => tool('list_revisions', { type: 'article', documentId, pageSize: 100 }),
    },
    'Large: the history of 1 MB in the panel': {
      prepare: history,
      send: (documentId) => panel(`${ARTICLES}/${documentId}/history`),
    },
    'Large: REST, 100 documents of 1 MB': withLarge(get(`articles?status=draft&filters[title]=Large&${PAGE}`)),
    'Large: REST, 10 documents of 1 MB': withLarge(
      get('articles?status=draft&filters[title]=Large&pagination[limit]=10'),
    ),
    'Large: MCP, 100 documents of 1 MB': withLarge(list({ filters: { title: 'Large' } })),
    'Large: MCP, 10 documents of 1 MB': withLarge(list({ filters: { title: 'Large' }, pageSize: 10 })),
    'Large: a script reads 100 documents of 1 MB': withLarge(() =>
      script(
        `await Promise.all(Array.from({ length: 10 }, (_, n) => tools.listArticle({ filters: { title: 'Large' }, page: n + 1, pageSize: 10 })));`,
      ),
    ),
    'Large: search finds documents of 1 MB': withLarge(() => tool('search', { query: 'joinery glue' })),
    'Large: the panel lists documents of 1 MB': withLarge(() => panel(`${ARTICLES}?q=Large`)),
  };
}
