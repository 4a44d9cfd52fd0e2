// The app's src/index. At the first start it fills the site and writes tokens.json, through APIs that both servers have.
const { existsSync, writeFileSync } = require('node:fs');

const SENTENCE = 'A drawer runs true for a century when both its sides are planed to the opening. ';
const STAGES = ['idea', 'review', 'ready'];
const SET_BY_SERVER = ['createdAt', 'updatedAt', 'publishedAt', 'createdBy', 'updatedBy', 'locale', 'localizations'];
const MEMBERS_MAY = ['article.find', 'author.find', 'tag.find', 'comment.find', 'comment.create'];

async function writeContent(strapi) {
  async function write(name, count, paramsOf) {
    const documents = strapi.documents(`api::${name}.${name}`);
    const ids = [];
    while (ids.length < count) ids.push((await documents.create(paramsOf(ids.length))).documentId);
    return ids;
  }
  const authors = await write('author', 20, (n) => ({
    data: { name: `Author ${n}`, email: `writer${n}@example.com`, salary: 500 * n },
  }));
  const tags = await write('tag', 30, (n) => ({ data: { name: `tag-${n}` } }));
  await write('article', Number(process.env.ARTICLES), (n) => ({
    status: n % 2 ? 'draft' : 'published',
    data: {
      title: `Article ${n}`,
      slug: `article-${n}`,
      summary: SENTENCE,
      body: SENTENCE.repeat(12),
      views: (n * 6133) % 99_991,
      featured: n % 10 === 0,
      rating: (n % 5) + 0.5,
      stage: STAGES[n % 3],
      internalNote: `Checked by editor ${n}`,
      author: authors[n % 20],
      tags: [0, 10, 20].map((step) => tags[(n + step) % 30]),
      seo: { metaTitle: `Article ${n}`, metaDescription: SENTENCE },
      sections: [
        { __component: 'sections.quote', text: SENTENCE, source: 'A cabinetmaker' },
        { __component: 'sections.link-list', heading: 'See also', links: [{ label: 'Home', url: '/' }] },
      ],
    },
  }));
}

/** Strapi's permissions must list each field, and each field of a component. */
function fieldsOf(strapi, { attributes }) {
  return Object.keys(attributes).flatMap((name) => {
    const { type, component, visible } = attributes[name];
    if (visible === false || SET_BY_SERVER.includes(name)) return [];
    return type === 'component' ? fieldsOf(strapi, strapi.components[component]).map((one) => `${name}.${one}`) : name;
  });
}

function permissionsOn(strapi, type) {
  const locales = type.pluginOptions?.i18n?.localized ? ['en', 'fr'] : undefined;
  const may = (verb, fields) => ({
    action: `plugin::content-manager.explorer.${verb}`,
    subject: type.uid,
    properties: { ...(fields && { fields }), ...(locales && { locales }) },
  });
  const all = ['read', 'create', 'update'].map((verb) => may(verb, fieldsOf(strapi, type)));
  return all.concat(may('delete'), type.options?.draftAndPublish ? may('publish') : []);
}

async function issueTokens(strapi) {
  const roles = [(await strapi.service('admin::role').getSuperAdmin()).id];
  const person = { email: 'owner@example.com', password: 'Benchmark-1', firstname: 'Owner' };
  const owner = await strapi.service('admin::user').create({ ...person, isActive: true, roles });
  const adminPermissions = Object.values(strapi.contentTypes)
    .flatMap((type) => (type.uid.startsWith('api::') ? permissionsOn(strapi, type) : []))
    .concat({ action: 'plugin::echo.call' });
  const agent = await strapi
    .service('admin::api-token-admin')
    .create({ name: 'agent', lifespan: null, adminUserOwner: owner.id, adminPermissions }, owner);
  const site = await strapi
    .service('admin::api-token-content-api')
    .create({ name: 'site', lifespan: null, type: 'read-only' });
  return { agent: agent.accessKey, site: site.accessKey };
}

async function grantMembers({ db }) {
  const { id } = await db.query('plugin::users-permissions.role').findOne({ where: { type: 'authenticated' } });
  for (const action of MEMBERS_MAY.map((name) => `api::${name.split('.')[0]}.${name}`))
    await db.query('plugin::users-permissions.permission').create({ data: { role: id, action } });
}

module.exports = {
  async bootstrap({ strapi }) {
    if (existsSync('tokens.json')) return;
    await strapi.plugin('i18n').service('locales').create({ code: 'fr', name: 'French' });
    await writeContent(strapi);
    if (strapi.plugin('users-permissions')) await grantMembers(strapi);
    writeFileSync('tokens.json', JSON.stringify(await issueTokens(strapi)));
  },
};
