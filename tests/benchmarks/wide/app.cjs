// The benchmark's src/index. It fills the site, and serves a route that times the document service from inside.
const { writeFileSync } = require('node:fs');

const ARTICLE = 'api::article.article';
const WRITTEN = 2000;
const STAGES = ['idea', 'review', 'ready'];
const WOODS = ['oak', 'ash', 'elm', 'yew', 'beech', 'larch', 'maple', 'cedar', 'alder', 'birch', 'walnut'];

async function writeContent(strapi) {
  const create = async (name, data, more) =>
    (await strapi.documents(`api::${name}.${name}`).create({ data, ...more })).documentId;
  const several = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
  const authors = await several(50, (index) => create('author', { name: `Author ${index}` }));
  const tags = await several(40, (index) => create('tag', { name: `tag-${index}` }));
  const articles = [];
  for (let start = 0; start < WRITTEN; start += 50) {
    const made = await several(50, (offset) => {
      const index = start + offset;
      const sentence = `Plane the ${WOODS[index % 11]} with the grain, and try it against the ${WOODS[index % 7]}. `;
      const article = {
        title: `Working ${WOODS[index % 11]} ${index}`,
        body: sentence.repeat(14),
        views: (index * 613) % 99_991,
        stage: STAGES[index % 3],
        author: authors[index % 50],
        tags: [tags[index % 40], tags[(index + 9) % 40]],
        seo: { metaTitle: `Article ${index}` },
        sections: [{ __component: 'sections.link-list', heading: 'See also', links: [{ label: 'Home', url: '/' }] }],
      };
      return create('article', article, { status: index % 2 ? 'draft' : 'published' });
    });
    articles.push(...made);
  }
  await strapi.plugin('i18n').service('locales').create({ code: 'fr' });
  await several(50, async (index) => {
    const documentId = await create('guide', { title: `Guide ${index}`, related: articles.slice(index, index + 3) });
    await strapi
      .documents('api::guide.guide')
      .update({ documentId, locale: 'fr', data: { title: `Le guide ${index}` } });
  });
}

/** Copies the articles in SQL, since writing 200,000 one by one would take longer than all the timing. */
async function multiply(strapi, copies) {
  const { db } = strapi;
  const [{ last }] = await db.select('select max(id) as last from articles');
  const changed = {
    id: (copy) => `id + ${copy * last}`,
    document_id: (copy) => `document_id || '${copy}'`,
    views: (copy) => `views + ${copy}`,
  };
  const columns = Object.keys((await db.select('select * from articles limit 1'))[0]);
  for (let copy = 1; copy < copies; copy++) {
    const values = columns.map((name) => changed[name]?.(copy) ?? `"${name}"`);
    await db.write(
      `insert into articles ("${columns.join('", "')}") select ${values.join()} from articles where id <= ${last}`,
    );
    await db.write(
      `insert into mortise_links (relation, row_id, item, target, target_locale, linked_at)
       select relation, row_id + ${copy * last}, item, target, target_locale, linked_at + ${copy}
       from mortise_links where relation like '${ARTICLE}/%' and row_id <= ${last}`,
    );
  }
  await strapi.content.storage.advanceIds(strapi.content.model(ARTICLE));
  await db.write('delete from mortise_search_types');
  await strapi.service('plugin::search.index').followSchemas();
  if (db.dialect.name === 'postgres') await db.write('analyze');
}

async function issueTokens({ access }) {
  const roles = [(await access.roles.getSuperAdmin()).id];
  const owner = await access.users.create({
    email: 'owner@example.com',
    password: 'Benchmark-1',
    firstname: 'Owner',
    isActive: true,
    roles,
  });
  const may = (verb, name, properties) => ({
    action: `plugin::content-manager.explorer.${verb}`,
    subject: `api::${name}.${name}`,
    properties,
  });
  const issue = async (name, adminPermissions) =>
    (await access.tokens.create({ name, adminUserOwner: owner.id, adminPermissions })).accessKey;
  const many = [];
  for (let index = 0; index < 1000; index++) many.push(await issue(`reader ${index}`, [may('read', 'article')]));
  const content = ['article', 'author', 'tag', 'guide'].flatMap((name) =>
    ['read', 'create', 'update'].map((verb) => may(verb, name)),
  );
  return {
    many,
    full: await issue('full', [...content, may('publish', 'article'), { action: 'plugin::upload.assets.create' }]),
    limited: await issue('limited', [may('read', 'article', { fields: ['title', 'views', 'seo.metaTitle'] })]),
    rest: (await access.contentApi.tokens.create({ name: 'rest', type: 'full-access' })).accessKey,
  };
}

module.exports = {
  register({ strapi }) {
    async function timeCall(ctx) {
      const { method, params } = ctx.request.body;
      const began = performance.now();
      await strapi.documents(ARTICLE)[method](params);
      ctx.body = { ms: performance.now() - began };
    }
    strapi.server.routes([{ method: 'POST', path: '/time', handler: timeCall, config: { auth: false } }]);
  },

  async bootstrap({ strapi }) {
    if (await strapi.access.users.exists()) return;
    await writeContent(strapi);
    await multiply(strapi, Number(process.env.ARTICLES) / WRITTEN);
    const sample = async (rows) =>
      (await strapi.db.select(`select document_id as id from ${rows} order by random() limit 1000`)).map(
        ({ id }) => id,
      );
    const [ids, tags] = [await sample('articles where _draft'), await sample('tags')];
    writeFileSync('site.json', JSON.stringify({ tokens: await issueTokens(strapi), ids, tags }));
  },
};
