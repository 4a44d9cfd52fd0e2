import { callTool, callTool2026, dataOf, pick, rpc, send, upTo } from '../http.js';

const NESTED_LIST = `query ($limit: Int) {
  articles(sort: "views:desc", filters: { views: { lt: $limit } }) {
    documentId title slug summary views
    seo { metaTitle } author { name } tags { name }
    sections { ... on ComponentSectionsLinkList { heading links { url } } }
  }
}`;
/** Only a reply with an article's nested components has this. */
const WHOLE_ARTICLE = 'See also';

/** A limit that differs each time keeps a list from being answered from a cache. */
const someViews = () => 50_000 + upTo(50_000);
const tool = ({ url, tokens }, name, args) => callTool(url, tokens?.agent, name, args);
const restList = ({ url, tokens }, query) =>
  send(`${url}/api/articles?populate=*&sort=views:desc&${query}`, { token: tokens.site });
const anyArticle = ({ articles }) => ({ documentId: pick(articles) });

const get = (server) => tool(server, 'get_article', anyArticle(server));
const list = (server) =>
  tool(server, 'list_article', {
    filters: { stage: pick(['idea', 'review', 'ready']), views: { $lt: someViews() } },
    sort: 'views:desc',
    pageSize: 25,
  });
const update = (server) =>
  tool(server, 'update_article', { ...anyArticle(server), data: { title: `Edited ${upTo(1e9)}`, views: upTo(1e5) } });
/** The articles take turns, so that no two calls wait for the same one. */
const publish = (server) =>
  tool(server, 'publish_article', { documentId: server.articles[server.published++ % server.articles.length] });
const MIX = [...Array(6).fill(get), list, list, update, update];

/** Each good reply holds the text `expected`. */
export const WORKLOADS = {
  echo: {
    title: "A plugin's echo tool",
    expected: 'Hello',
    run: (server) => tool(server, 'echo_text', { text: `Hello ${upTo(1e9)}` }),
  },
  'tools-list': {
    title: '`tools/list`',
    expected: 'echo_text',
    run: ({ url, tokens }) => rpc(url, tokens.agent, 'tools/list'),
  },
  get: { title: 'Get a document', expected: WHOLE_ARTICLE, run: get },
  'get-2026': {
    title: 'The same on protocol 2026-07-28',
    expected: WHOLE_ARTICLE,
    // Strapi has only the earlier protocol.
    run: (server) =>
      server.kind === 'strapi'
        ? get(server)
        : callTool2026(server.url, server.tokens.agent, 'get_article', anyArticle(server)),
  },
  list: { title: 'List 25, filtered and sorted', expected: WHOLE_ARTICLE, run: list },
  'rest-list': {
    title: 'The same over REST, with `populate=*`',
    expected: WHOLE_ARTICLE,
    run: (server) => restList(server, `filters[views][$lt]=${someViews()}`),
  },
  'rest-popular': {
    title: 'Twenty pages over REST, with a publish every 200 requests',
    expected: 'documentId',
    run: (server) =>
      upTo(200) === 0 ? publish(server) : restList(server, `pagination[page]=${1 + upTo(server.pages)}`),
  },
  mixed: { title: 'Mixed: 6 gets, 2 lists, 2 updates', expected: 'documentId', run: (server) => pick(MIX)(server) },
  update: { title: 'Update', expected: 'Edited', run: update },
  publish: { title: 'Publish', expected: 'publishedAt', run: publish },
  create: {
    title: 'Create',
    expected: 'Brand new',
    run: (server) =>
      tool(server, 'create_article', {
        data: {
          title: `Brand new ${upTo(1e9)}`,
          body: 'Some words. '.repeat(75),
          author: pick(server.authors),
          seo: { metaTitle: 'New' },
          sections: [{ __component: 'sections.quote', text: 'Well said' }],
        },
      }),
  },
  graphql: {
    title: 'A nested GraphQL list',
    needsMembers: true,
    expected: WHOLE_ARTICLE,
    run: ({ url, tokens }) =>
      send(`${url}/graphql`, { token: tokens.site, body: { query: NESTED_LIST, variables: { limit: someViews() } } }),
  },
  'member-get': {
    title: 'A member reads a document',
    needsMembers: true,
    expected: WHOLE_ARTICLE,
    // The articles with even numbers are published.
    run: ({ url, tokens, articles }) =>
      send(`${url}/api/articles?populate=*&filters[slug]=article-${upTo(articles.length / 2) * 2}`, {
        token: tokens.member,
      }),
  },
  'member-post': {
    title: 'A member posts a comment',
    needsMembers: true,
    expected: 'Thanks',
    run: ({ url, tokens }) =>
      send(`${url}/api/comments`, { token: tokens.member, body: { data: { text: `Thanks ${upTo(1e9)}` } } }),
  },
};

async function idsOf(server, type) {
  const ids = [];
  for (let page = 1; page <= 100; page++) {
    const { results } = await dataOf(tool(server, `list_${type}`, { page, pageSize: 25 }));
    ids.push(...results.map(({ documentId }) => documentId));
    if (results.length < 25) break;
  }
  return ids;
}

/** Adds what the workloads need to know to a server that has started. */
export async function prepare(server, hasMembers) {
  server.tokens = JSON.parse(server.read('tokens.json'));
  server.articles = await idsOf(server, 'article');
  server.authors = await idsOf(server, 'author');
  server.published = 0;
  server.pages = Math.min(20, Math.ceil(server.articles.length / 2 / 25));
  if (!hasMembers) return;
  const body = { username: 'reader', email: 'reader@example.com', password: 'Benchmark-1' };
  server.tokens.member = (await dataOf(send(`${server.url}/api/auth/local/register`, { body }))).jwt;
}
