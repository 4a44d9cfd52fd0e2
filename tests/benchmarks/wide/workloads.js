// A workload is `[expected, run, options]`. A good reply of `run` holds the text `expected`. The options are:
//   before   Runs untimed ahead of each call, and `run` gets its result.
//   repeats  Nothing is committed between the calls, so that replies and totals can be reused.
//   once     It is slow and needs no warming up, so it runs one time.
import once from 'lodash/once.js';
import { dataOf, pick, upTo } from '../http.js';

const ARTICLE = 'api::article.article';
const DOCUMENTS = `/content/${ARTICLE}/documents`;
/** Every reply with a document has this, and an empty list does not. */
const ANY = 'documentId';
const ONE = `query ($documentId: ID!) { article(documentId: $documentId) { documentId title author { name } } }`;

const edit = () => ({ title: `Edited ${upTo(1e9)}`, views: upTo(1e5) });
const anyOf = (ids) => ({ documentId: pick(ids) });
const someViews = () => 50_000 + upTo(50_000);

function oneDocument({ tool, tool2026, rest, graphql, service, panel, rpc }, { tokens, ids, published, tags }) {
  const update = `mutation ($documentId: ID!, $data: ArticleInput!) {
    updateArticle(documentId: $documentId, data: $data, status: DRAFT) { title } }`;
  const code = `for (const documentId of ${JSON.stringify(ids.slice(0, 10))}) await tools.getArticle({ documentId }); return 'Done';`;
  const notes = { name: 'notes.txt', base64: btoa('Notes. '.repeat(1500)) };
  const edited = async () => (await dataOf(tool('update_article', { ...anyOf(ids), data: edit() }))).data.documentId;
  return {
    'MCP: list tools': ['inputSchema', () => rpc('tools/list', {})],
    'MCP: get one': [ANY, () => tool('get_article', anyOf(ids))],
    'MCP: get one, 2026-07-28': [ANY, () => tool2026('get_article', anyOf(ids))],
    'MCP: get one, field-limited token': [ANY, () => tool('get_article', anyOf(ids), tokens.limited)],
    'MCP: get one, 1,000 tokens': [ANY, () => tool('get_article', anyOf(ids), pick(tokens.many))],
    'MCP: get one with many inverse links': [ANY, () => tool('get_tag', anyOf(tags))],
    'MCP: ten reads in code mode': ['Done', () => tool('execute', { code })],
    'REST: get one': ['See also', () => rest(`articles/${pick(ids)}?status=draft&populate=*`)],
    'GraphQL: get one': ['Author', () => graphql(ONE, anyOf(published))],
    'Service: get one': ['See also', () => service('findOne', { ...anyOf(ids), populate: '*' })],
    'Panel: get one': ['See also', () => panel(`${DOCUMENTS}/${pick(ids)}`)],
    'Panel: uses of one': ['documents', () => panel('/uses', { uid: ARTICLE, documentIds: [pick(ids)] })],
    'MCP: update one': ['Edited', () => tool('update_article', { ...anyOf(ids), data: edit() })],
    'MCP: publish one': ['publishedAt', () => tool('publish_article', anyOf(ids))],
    'MCP: create one': ['Edited', () => tool('create_article', { data: edit() })],
    'MCP: revisions of one': [
      'update',
      (documentId) => tool('list_revisions', { type: 'article', documentId }),
      { before: edited },
    ],
    'MCP: upload': ['/uploads/', () => tool('media_upload', notes)],
    'REST: update one': [
      'Edited',
      () => rest(`articles/${pick(ids)}?status=draft`, { method: 'PUT', body: { data: edit() } }),
    ],
    'GraphQL: update one': ['Edited', () => graphql(update, { ...anyOf(ids), data: edit() })],
    'Service: update one': ['Edited', () => service('update', { ...anyOf(ids), data: edit() })],
  };
}

function lists({ tool, rest, graphql, service, panel }) {
  const articles = (args) => tool('list_article', args);
  const byTag = () => `articles?filters[tags][name]=tag-${upTo(40)}`;
  const nested = `query ($limit: Int) { articles(filters: { views: { lt: $limit } }, sort: "views:desc") {
    title author { name } tags { name } sections { ... on ComponentSectionsLinkList { heading links { url } } } } }`;
  const counted = `{ articles_connection(sort: "views:desc") { pageInfo { total } nodes { documentId } } }`;
  const byAuthor = `query ($name: String) { articles(filters: { author: { name: { eq: $name } } }) { documentId } }`;
  return {
    'MCP: first page, sorted': [ANY, () => articles({ sort: 'views:desc' })],
    'MCP: first page, filtered': [
      ANY,
      () => articles({ filters: { stage: 'ready', views: { $lt: someViews() } }, sort: 'views:desc' }),
    ],
    'MCP: first page, ascending': [ANY, () => articles({ sort: 'views:asc' })],
    'MCP: filter through a relation': [ANY, () => articles({ filters: { author: { name: `Author ${upTo(50)}` } } })],
    'MCP: a page in a locale': ['Le guide', () => tool('list_guide', { locale: 'fr' })],
    'MCP: a page of the inverse side': [ANY, () => tool('list_tag', {})],
    'MCP: search': ['Working', () => tool('search', { query: pick(['walnut grain', 'working yew', 'larch']) })],
    'REST: first page, populated': ['See also', () => rest('articles?sort=views:desc&populate=*')],
    'REST: deep populate': [
      'See also',
      () => rest('guides?status=draft&populate[related][populate]=author,tags,sections.links'),
    ],
    'REST: filter through a to-many relation': [ANY, () => rest(byTag())],
    'REST: filter into a zone, without a total': [
      ANY,
      () => rest('articles?filters[sections][heading]=See+also&pagination[withCount]=false'),
    ],
    'GraphQL: a nested list': ['See also', () => graphql(nested, { limit: someViews() })],
    'GraphQL: first page with its total': [ANY, () => graphql(counted)],
    'GraphQL: filter through a relation': [ANY, () => graphql(byAuthor, { name: `Author ${upTo(25) * 2}` })],
    'Service: first page': [ANY, () => service('findMany', { sort: 'updatedAt:desc', limit: 25 })],
    'Panel: first page': [ANY, () => panel(DOCUMENTS)],
    'Panel: activity': ['"id"', () => panel('/activity')],
  };
}

function whileUnchanged({ tool, rest, graphql }) {
  const page = `query ($page: Int) { articles_connection(sort: "views:desc", pagination: { page: $page }) {
    pageInfo { total } nodes { documentId } } }`;
  // An address that differs is not answered from the reply cache, though its total is the same.
  const newAddress = () => `articles?filters[tags][name]=tag-0&pagination[start]=${upTo(25)}&x=${upTo(1e9)}`;
  const options = { repeats: true };
  return {
    'REST: the same page again': ['See also', () => rest('articles?sort=views:desc&populate=*'), options],
    'REST: other pages of one filter through a relation': [ANY, () => rest(newAddress()), options],
    'GraphQL: other pages with their total': [ANY, () => graphql(page, { page: 1 + upTo(10) }), options],
    'MCP: other pages, back to back': [
      ANY,
      () => tool('list_article', { sort: 'views:desc', page: 1 + upTo(10) }),
      options,
    ],
  };
}

function panelLists({ panel, service }, { ids }) {
  const list = (query) => () => panel(`${DOCUMENTS}?${query}`);
  async function editTen() {
    const rowIds = [];
    for (const documentId of ids.slice(0, 10))
      rowIds.push((await dataOf(service('update', { documentId, data: edit() }))).result.id);
    return rowIds;
  }
  const publishAll = (of) => panel(`/content/${ARTICLE}/bulk`, { key: `run ${upTo(1e9)}`, action: 'publish', of });
  return {
    'Panel list: drafts': [ANY, list('status=draft')],
    'Panel list: modified': ['total', list('status=modified')],
    'Panel list: published': [ANY, list('status=published')],
    'Panel list: a rare word': ['total', () => list(`q=${upTo(2000)}`)()],
    'Panel list: a word that none has': ['"total":0', list('q=mahogany')],
    'Panel list: a common word': [ANY, list('q=walnut')],
    'Panel list: a word that all have': [ANY, list('q=grain')],
    'Panel list: two words': [ANY, list('q=yew+oak')],
    'Panel list: a word and a status': [ANY, list('q=walnut&status=published')],
    'Panel list: with the state of translations': [ANY, () => panel('/content/api::guide.guide/documents')],
    'Panel list: publish ten': ['"changed":10', publishAll, { before: editTen }],
  };
}

function changeSets({ tool, rest, graphql, service, panel, cli }, { tokens, ids, published }) {
  const open = () => tool('create_change_set', { title: 'Benchmark' });
  const stage = (changeSet, documentId) => tool('update_article', { changeSet, documentId, data: edit() });
  async function setOf(documentIds) {
    const { id } = (await dataOf(open())).data;
    for (const documentId of documentIds) await dataOf(stage(id, documentId));
    return id;
  }
  const staged = published.slice(0, 20);
  const shared = once(() => setOf(staged));
  const inSet = { before: shared };
  const ofOne = () => setOf([pick(ids)]);
  const merge = (id) => tool('merge_change_set', { id });
  async function merged() {
    const id = await ofOne();
    await dataOf(merge(id));
    return id;
  }
  const previewed = {
    before: once(async () => {
      const { key } = await dataOf(panel(`/change-sets/${await shared()}/preview?publish=true`));
      return { headers: { 'mortise-change-set': key } };
    }),
  };
  const exportSet = (id) => cli('change-set', 'export', id, '--file', 'set.tar.gz');
  return {
    'MCP: open a set': ['"open"', open],
    'MCP: update one in a set': ['Edited', (id) => stage(id, pick(staged)), inSet],
    "MCP: a proposer's update": [
      'changeSet',
      () => tool('update_article', { ...anyOf(ids), data: edit() }, tokens.proposer),
    ],
    'MCP: get one in a set': ['Edited', (changeSet) => tool('get_article', { ...anyOf(staged), changeSet }), inSet],
    'MCP: first page in a set': [ANY, (changeSet) => tool('list_article', { sort: 'views:desc', changeSet }), inSet],
    'MCP: search in a set': ['Working', (changeSet) => tool('search', { query: 'walnut grain', changeSet }), inSet],
    'MCP: review a set of 20': ['Edited', (id) => tool('get_change_set', { id }), inSet],
    'MCP: merge a set of one': ['merged', merge, { before: ofOne }],
    'MCP: revert a set of one': ['reverted', (id) => tool('revert_change_set', { id }), { before: merged }],
    'REST: preview one': ['Edited', (key) => rest(`articles/${pick(staged)}?populate=*`, key), previewed],
    'REST: preview a first page': ['See also', (key) => rest('articles?sort=views:desc&populate=*', key), previewed],
    'GraphQL: preview one': ['Edited', (key) => graphql(ONE, anyOf(staged), key), previewed],
    'Service: update one in a set': [
      'Edited',
      (changeSet) => service('update', { ...anyOf(staged), data: edit() }, { changeSet }),
      inSet,
    ],
    'Panel: list the sets': ['Benchmark', () => panel('/change-sets'), inSet],
    'Panel: review a set of 20': ['Edited', (id) => panel(`/change-sets/${id}/review`), inSet],
    'CLI: export a set of 20': [ARTICLE, exportSet, { ...inSet, once: true }],
    'CLI: import a set of 20': [
      ARTICLE,
      () => cli('change-set', 'import', 'set.tar.gz'),
      { before: async () => exportSet(await shared()), once: true },
    ],
  };
}

function jobsAndViews({ tool, inApp, panel, rpc }) {
  async function inBackground() {
    const { jobId } = await dataOf(tool('latest_in_background', {}));
    return tool('job_status', { jobId, wait: 10 });
  }
  const call = { tool: 'latest_with_view', args: {} };
  return {
    'Service: add a job': ['"id"', () => inApp('addJob')],
    'Service: add a job and wait for it': ['Finished', () => inApp('runJob')],
    'MCP: a background tool and its result': [ANY, inBackground],
    'Panel: list the jobs': ['benchmark.nothing', () => panel('/jobs'), { before: () => inApp('addJob') }],
    'MCP: read a view': ['Latest articles', () => rpc('resources/read', { uri: 'ui://app/latest_with_view' })],
    'Panel: open a view': ['Latest articles', () => panel('/views/latest_with_view')],
    "Panel: a view's call": [ANY, () => panel('/views/latest_with_view/calls', call)],
  };
}

function members({ rest, graphql, panel }) {
  const password = 'Benchmark-1';
  const anonymously = (path, body) => rest(path, { token: undefined, body });
  const signIn = () => anonymously('auth/local', { identifier: 'member-0-a', password });
  const register = (name) => anonymously('auth/local/register', { username: name, email: `${name}@a.test`, password });
  const signedIn = { before: once(async () => ({ token: (await dataOf(signIn())).jwt })) };
  const comment = { data: { text: 'Well made' } };
  return {
    'REST: register': ['jwt', () => register(`new-${upTo(1e9)}`)],
    'REST: sign in': ['jwt', signIn],
    'REST: a member reads their record': ['member-0', (member) => rest('users/me', member), signedIn],
    'REST: a member lists their own comments': ['Remark', (member) => rest('comments', member), signedIn],
    'REST: a member posts a comment': [
      'Well made',
      (member) => rest('comments', { ...member, body: comment }),
      signedIn,
    ],
    'GraphQL: a member lists their own comments': [
      'Remark',
      (member) => graphql('{ me { username } comments { text } }', {}, member),
      signedIn,
    ],
    'Panel: list the members': ['username', () => panel('/members')],
    'Panel: search the members': ['username', () => panel(`/members?q=member-${upTo(200)}-`)],
  };
}

function localesAndMorphs({ tool, rest, graphql, service }, { guides, menus }) {
  const fallback = 'locale=fr&fallbackLocale=en';
  const menuItems = `query ($documentId: ID!) { menu(documentId: $documentId) {
    items { ... on Article { title } ... on Author { name } } } }`;
  return {
    'REST: get one, with a fallback locale': [ANY, () => rest(`guides/${pick(guides)}?${fallback}`)],
    'REST: first page, with a fallback locale': [ANY, () => rest(`guides?${fallback}`)],
    'GraphQL: first page, with a fallback locale': [
      ANY,
      () => graphql('{ guides(locale: "fr", fallbackLocale: ["en"]) { documentId title } }'),
    ],
    'Service: first page, with a fallback locale': [
      ANY,
      () => service('findMany', { locale: 'fr', fallbackLocale: ['en'], limit: 25 }, { type: 'guide' }),
    ],
    'MCP: get one with polymorphic links': ['__type', () => tool('get_menu', { ...anyOf(menus), populate: ['items'] })],
    'REST: first page with polymorphic links': ['__type', () => rest('menus?populate=items')],
    'REST: the inverse side of polymorphic links': [
      'Menu',
      () => rest(`authors?filters[name]=Author+${upTo(50)}&populate[menus][limit]=10`),
    ],
    'GraphQL: get one with polymorphic links': ['Author', () => graphql(menuItems, anyOf(menus))],
    'Service: get one with polymorphic links': [
      '__type',
      () => service('findOne', { ...anyOf(menus), populate: 'items' }, { type: 'menu' }),
    ],
  };
}

function pages({ tool, rest }) {
  const section = () => `/section-${upTo(10)}-a`;
  const page = () => `${section()}/part-${1 + upTo(19)}-a`;
  return {
    'MCP: list pages': ['/section-', () => tool('list_pages', {})],
    'MCP: list the pages of a section': ['/part-', () => tool('list_pages', { under: section() })],
    'MCP: search the pages': ['/section-', () => tool('list_pages', { search: `section-${upTo(10)}-` })],
    "MCP: a page's outline": ['Sharpen', () => tool('get_page_outline', { page: page() })],
    "MCP: change a page's SEO": ['previewUrl', () => tool('update_page_seo', { page: page(), title: edit().title })],
    'MCP: publish a page': ['/part-', () => tool('publish_page', { page: page() })],
    'REST: resolve a path': ['Sharpen', () => rest(`pages/resolve?path=${page()}`)],
  };
}

function filesAndSchemas({ tool, file, rest, panel, cli, write }, { ids, image }) {
  const sides = [400, 450, 480, 500, 512, 600, 630, 640, 700, 720, 750, 768];
  let made = 0;
  const newSize = () => `w=${sides[made % sides.length]}&h=${sides[Math.floor(made++ / sides.length) % sides.length]}`;
  const hundred = ids.slice(0, 100);
  const table = () => ['documentId,views', ...hundred.map((id) => `${id},${upTo(1e5)}`)].join('\n');
  const filters = { documentId: { $in: hundred } };
  async function exportInPanel() {
    const { id } = await dataOf(panel('/tables/export', { type: ARTICLE, filters }));
    for (;;) {
      const reply = await panel(`/tables/jobs/${id}`);
      if (!reply.text.includes('"isOver":false')) return reply;
    }
  }
  return {
    'Image: a new size of 2,000 × 1,500': ['WEBP', () => file(`${image.url}?${newSize()}&format=webp`)],
    'Image: a size that exists': ['WEBP', () => file(`${image.url}?w=800&format=webp`)],
    'Panel: the media library': ['/uploads/', () => panel('/media')],
    'MCP: import a table of 100': ['"updated":', () => tool('import_table', { type: 'article', text: table() })],
    'Panel: export a table of 100': ['"rows":100', exportInPanel],
    'CLI: import a table of 100': [
      '"updated"',
      () => cli('table', 'import', 'article', 'views.csv', '--json'),
      { before: () => write({ 'views.csv': table() }), once: true },
    ],
    'CLI: export a table of 100': [
      '100',
      () => cli('table', 'export', 'article', 'some.xlsx', '--filters', JSON.stringify(filters)),
      { once: true },
    ],
    'REST: the OpenAPI document': ['/articles', () => rest('openapi.json')],
    'CLI: the OpenAPI document': ['/articles', () => cli('openapi', '--token', 'rest'), { once: true }],
    'CLI: types for another project': [ARTICLE, () => cli('generate', 'types', '--token', 'rest'), { once: true }],
  };
}

function erasing({ tool, panel, cli }) {
  const before = async () => (await dataOf(tool('create_article', { data: edit() }))).data.documentId;
  return {
    'Panel: erase one': ['{', (documentId) => panel('/erase', { uid: ARTICLE, documentId }), { before }],
    'CLI: erase one': ['rased', (documentId) => cli('erase', 'article', documentId, '--force'), { before, once: true }],
  };
}

/** Each of these is one table of the output. It takes a site's client and its ids, and gives workloads by name. */
export const GROUPS = {
  'One document': oneDocument,
  Lists: lists,
  'While nothing is written': whileUnchanged,
  "The panel's lists": panelLists,
  'Locales and polymorphic relations': localesAndMorphs,
  Members: members,
  Pages: pages,
  'Jobs and views': jobsAndViews,
  'Change sets': changeSets,
  'Images, tables and OpenAPI': filesAndSchemas,
  Erasing: erasing,
};
