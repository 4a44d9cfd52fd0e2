import http from 'node:http';

const agent = new http.Agent({ keepAlive: true });
const upTo = (limit) => Math.floor(Math.random() * limit);
const pick = (list) => list[upTo(list.length)];

function send(url, { method = 'GET', body, headers }) {
  return new Promise((resolve, reject) => {
    const read = async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      if (response.statusCode < 300 && !/"isError":true|^\{"(jsonrpc|error)".{0,40}"code":-/.test(text)) return text;
      throw new Error(`${method} ${url}: ${response.statusCode} ${text.slice(0, 500)}`);
    };
    http
      .request(url, { method, agent, headers: { 'content-type': 'application/json', ...headers } }, (response) =>
        resolve(read(response)),
      )
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
}

/** Each makes one call. One that gives a number timed itself. Those marked "one" read or write a single document. */
export function workloadsOf(url, { tokens, ids, tags }, cookie) {
  const bearer = (token) => ({ authorization: `Bearer ${token}`, accept: 'application/json, text/event-stream' });
  const rpc = (method, params, headers) =>
    send(`${url}/mcp`, { method: 'POST', headers, body: { jsonrpc: '2.0', id: 1, method, params } });
  const tool = (name, args, token = tokens.full) => rpc('tools/call', { name, arguments: args }, bearer(token));
  const modern = (name, args) => {
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
      'io.modelcontextprotocol/clientInfo': { name: 'benchmark', version: '1' },
      'io.modelcontextprotocol/clientCapabilities': {},
    };
    const headers = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': name };
    return rpc('tools/call', { name, arguments: args, _meta }, { ...bearer(tokens.full), ...headers });
  };
  const rest = (path, method, body) => send(`${url}/api/${path}`, { method, body, headers: bearer(tokens.rest) });
  const panel = (path) => send(`${url}/admin/_api${path}`, { headers: { cookie, 'x-mortise-panel': '1' } });
  const service = async (method, params) =>
    JSON.parse(await send(`${url}/time`, { method: 'POST', body: { method, params } })).ms;
  const one = () => ({ documentId: pick(ids) });
  const edit = () => ({ title: `Edited ${upTo(1e9)}`, views: upTo(1e5) });
  const DOCUMENTS = '/content/api::article.article/documents';

  return {
    'MCP: list tools': () => rpc('tools/list', {}, bearer(tokens.full)),
    'MCP: get one': () => tool('get_article', one()),
    'MCP: get one, 2026-07-28': () => modern('get_article', one()),
    'MCP: get one, field-limited token': () => tool('get_article', one(), tokens.limited),
    'MCP: get one, 1,000 tokens': () => tool('get_article', one(), pick(tokens.many)),
    'MCP: first page, sorted': () => tool('list_article', { sort: 'views:desc' }),
    'MCP: first page, filtered': () =>
      tool('list_article', { filters: { stage: 'ready', views: { $lt: 50_000 + upTo(1000) } }, sort: 'views:desc' }),
    'MCP: first page, ascending': () => tool('list_article', { sort: 'views:asc' }),
    'MCP: filter through a relation': () =>
      tool('list_article', { filters: { author: { name: `Author ${upTo(50)}` } } }),
    'MCP: a page in a locale': () => tool('list_guide', { locale: 'fr' }),
    'MCP: a page of the inverse side': () => tool('list_tag', {}),
    'MCP: get one with many inverse links': () => tool('get_tag', { documentId: pick(tags) }),
    'MCP: search': () => tool('search', { query: pick(['walnut grain', 'working yew', 'larch']) }),
    'MCP: ten reads in code mode': () =>
      tool('execute', {
        code: `for (const documentId of ${JSON.stringify(ids.slice(0, 10))}) await tools.getArticle({ documentId });`,
      }),
    'REST: get one': () => rest(`articles/${pick(ids)}?status=draft&populate=*`),
    'REST: first page, populated': () => rest('articles?sort=views:desc&populate=*'),
    'REST: deep populate': () => rest('guides?status=draft&populate[related][populate]=author,tags,sections.links'),
    'REST: filter through a to-many relation': () => rest(`articles?filters[tags][name]=tag-${upTo(40)}`),
    'Service: get one': () => service('findOne', { ...one(), populate: '*' }),
    'Service: first page': () => service('findMany', { sort: 'updatedAt:desc', limit: 25 }),
    'Panel: get one': () => panel(`${DOCUMENTS}/${pick(ids)}`),
    'Panel: first page': () => panel(DOCUMENTS),
    'Panel list: drafts': () => panel(`${DOCUMENTS}?status=draft`),
    'Panel list: modified': () => panel(`${DOCUMENTS}?status=modified`),
    'Panel list: published': () => panel(`${DOCUMENTS}?status=published`),
    'Panel list: a rare word': () => panel(`${DOCUMENTS}?q=${upTo(2000)}`),
    'Panel list: a word that none has': () => panel(`${DOCUMENTS}?q=mahogany`),
    'Panel list: a common word': () => panel(`${DOCUMENTS}?q=walnut`),
    'Panel list: a word that all have': () => panel(`${DOCUMENTS}?q=grain`),
    'Panel list: two words': () => panel(`${DOCUMENTS}?q=yew+oak`),
    'Panel list: a word and a status': () => panel(`${DOCUMENTS}?q=walnut&status=published`),
    'Panel: activity': () => panel('/activity'),
    'MCP: update one': () => tool('update_article', { ...one(), data: edit() }),
    'MCP: publish one': () => tool('publish_article', one()),
    'MCP: create one': () => tool('create_article', { data: edit() }),
    'MCP: revisions of one': () => tool('list_revisions', { type: 'article', ...one() }),
    'MCP: upload': () => tool('media_upload', { name: 'notes.txt', base64: btoa('Notes. '.repeat(1500)) }),
    'REST: update one': () => rest(`articles/${pick(ids)}?status=draft`, 'PUT', { data: edit() }),
    'Service: update one': () => service('update', { ...one(), data: edit() }),
  };
}
