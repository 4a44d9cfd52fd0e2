// Fills the site. It writes the content of the smallest size through the document service, and copies that in SQL.
const { writeFileSync } = require('node:fs');

const PAGE = 'plugin::pages.page';
const MEMBER = 'plugin::users-permissions.user';
const WRITTEN = 2000;
/** Each type that grows with the articles has this many documents for each 2,000 of them. */
const OTHERS = 200;
const STAGES = ['idea', 'review', 'ready'];
const WOODS = ['oak', 'ash', 'elm', 'yew', 'beech', 'larch', 'maple', 'cedar', 'alder', 'birch', 'walnut'];

const uidOf = (name) => (name.includes('::') ? name : `api::${name}.${name}`);
const several = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

async function writeArticles(create) {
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
  return { articles, authors };
}

/** Every second guide has a translation. */
async function writeGuides(strapi, create, articles) {
  await strapi.plugin('i18n').service('locales').create({ code: 'fr' });
  const [image] = await strapi
    .service('plugin::upload.upload')
    .upload({ files: { filepath: 'photo.jpg', originalFilename: 'photo.jpg' }, data: {} });
  await several(OTHERS, async (index) => {
    const data = { title: `Guide ${index}`, related: articles.slice(index, index + 3), cover: index ? null : image.id };
    const documentId = await create('guide', data, { status: 'published' });
    const translation = { locale: 'fr', status: 'published', data: { title: `Le guide ${index}` } };
    if (index % 2) await strapi.documents(uidOf('guide')).update({ documentId, ...translation });
  });
  return image;
}

/** Each of ten sections has 19 pages below it. */
async function writePages(create) {
  const blocks = [{ __component: 'pages.text', body: 'Sharpen it **first**.' }];
  const page = (slug, parent) =>
    create(PAGE, { title: `About ${slug}`, slug, parent, blocks }, { status: 'published' });
  for (let section = 0; section < 10; section++) {
    const parent = await page(`section-${section}-a`);
    for (let index = 1; index < OTHERS / 10; index++) await page(`part-${index}-a`, parent);
  }
}

/** Members may read articles, and read and post their own comments. The first has a password and a tenth of the comments. */
async function writeMembers({ db }, create, articles) {
  const role = await db.query('plugin::users-permissions.role').findOne({ where: { type: 'authenticated' } });
  const grant = (name, action, ownedBy) =>
    db
      .query('plugin::users-permissions.permission')
      .create({ data: { role: role.id, action: `${uidOf(name)}.${action}`, ownedBy } });
  for (const action of ['find', 'findOne']) await grant('article', action);
  for (const action of ['find', 'create']) await grant('comment', action, 'writer');
  const members = await several(OTHERS, (index) =>
    create(MEMBER, {
      username: `member-${index}-a`,
      email: `member-${index}@example.com`,
      password: index ? undefined : 'Benchmark-1',
      provider: 'local',
      confirmed: true,
      role: role.id,
    }),
  );
  await several(OTHERS, (index) =>
    create('comment', { text: `Remark ${index}`, article: articles[index], writer: members[index % 10 && index] }),
  );
}

async function writeContent(strapi) {
  const create = async (name, data, more) => (await strapi.documents(uidOf(name)).create({ data, ...more })).documentId;
  const { articles, authors } = await writeArticles(create);
  const image = await writeGuides(strapi, create, articles);
  await writePages(create);
  await writeMembers(strapi, create, articles);
  const item = (name, documentId) => ({ __type: uidOf(name), documentId });
  await several(OTHERS, (index) => {
    const items = [0, 2, 4].map((step) => item('article', articles[index * 2 + step]));
    return create('menu', { name: `Menu ${index}`, items: [...items, item('author', authors[index % 50])] });
  });
  return image;
}

/**
 * Copies a type's rows and their links, since writing 200,000 one by one would take longer than all the timing.
 * `changed` has SQL for the columns that differ. With `linksWithin`, a copy's links lead to its fellow copies.
 */
async function multiply({ db, content }, name, changed = {}, linksWithin = false) {
  const model = content.model(uidOf(name));
  const copies = Number(process.env.ARTICLES) / WRITTEN;
  const table = `"${model.table}"`;
  const [{ last }] = await db.select(`select max(id) as last from ${table}`);
  const [first] = await db.select(`select * from ${table} limit 1`);
  const columns = Object.keys(first).filter((column) => !column.startsWith('mortise_'));
  const values = { id: `id + copy * ${last}`, document_id: 'document_id || copy', ...changed };
  const numbers = `with recursive copies(copy) as (select 1 union all select copy + 1 from copies where copy + 1 < ${copies})`;
  await db.write(
    `${numbers} insert into ${table} ("${columns.join('", "')}")
     select ${columns.map((column) => values[column] ?? `"${column}"`).join()} from copies cross join ${table} where id <= ${last}`,
  );
  await db.write(
    `${numbers} insert into mortise_links (relation, row_id, item, target, target_locale, linked_at)
     select relation, row_id + copy * ${last}, item, target ${linksWithin ? '|| copy' : ''}, target_locale, linked_at + copy
     from copies cross join (select * from mortise_links where relation like '${model.uid}/%' limit 1000000) links`,
  );
  await content.storage.advanceIds(model);
}

async function grow(strapi) {
  const { db } = strapi;
  const isPostgres = db.dialect.name === 'postgres';
  if (!isPostgres) await db.write('pragma cache_size = -100000');
  await multiply(strapi, 'article', { views: 'views + copy' });
  for (const name of ['guide', 'comment', 'menu']) await multiply(strapi, name);
  await multiply(strapi, MEMBER, { username: 'username || copy', email: "copy || '-' || email" });
  const parent = `cast(replace(cast(parent as text), '"]', copy || '"]') as ${isPostgres ? 'json' : 'text'})`;
  await multiply(strapi, PAGE, { slug: 'slug || copy', parent }, true);
  await db.write('delete from mortise_search_types');
  await strapi.service('plugin::search.index').followSchemas();
  if (isPostgres) await db.write('analyze');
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
    all: await issue('all', ['*']),
    proposer: await issue('proposer', [...content, 'mcp:propose-only']),
    limited: await issue('limited', [may('read', 'article', { fields: ['title', 'views', 'seo.metaTitle'] })]),
    rest: (await access.contentApi.tokens.create({ name: 'rest', type: 'full-access' })).accessKey,
  };
}

/** Writes site.json, which has the tokens and a sample of ids. */
exports.seed = async (strapi) => {
  const image = await writeContent(strapi);
  if (Number(process.env.ARTICLES) > WRITTEN) await grow(strapi);
  const sample = async (rows) =>
    (await strapi.db.select(`select document_id as id from ${rows} order by random() limit 1000`)).map(({ id }) => id);
  const site = {
    image,
    tokens: await issueTokens(strapi),
    ids: await sample('articles where _draft'),
    published: await sample('articles where not _draft'),
    guides: await sample("guides where _draft and locale = 'en'"),
    tags: await sample('tags'),
    menus: await sample('menus'),
  };
  writeFileSync('site.json', JSON.stringify(site));
};
