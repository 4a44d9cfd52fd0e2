const text = { type: 'string' };
const link = (relation, name, other = {}) => ({ type: 'relation', relation, target: `api::${name}.${name}`, ...other });
const seo = { type: 'component', component: 'shared.seo' };
const translated = { pluginOptions: { i18n: { localized: true } } };

const TYPES = {
  article: {
    attributes: {
      title: { type: 'string', required: true, maxLength: 200 },
      slug: { type: 'uid', targetField: 'title' },
      summary: { type: 'text' },
      body: { type: 'richtext' },
      views: { type: 'integer', min: 0, default: 0 },
      featured: { type: 'boolean', default: false },
      rating: { type: 'decimal' },
      stage: { type: 'enumeration', enum: ['idea', 'review', 'ready'] },
      internalNote: { type: 'string', private: true },
      author: link('manyToOne', 'author', { inversedBy: 'articles' }),
      tags: link('manyToMany', 'tag', { inversedBy: 'articles' }),
      seo,
      sections: { type: 'dynamiczone', components: ['sections.quote', 'sections.link-list'] },
    },
  },
  author: {
    options: {},
    attributes: {
      name: { type: 'string', required: true },
      email: { type: 'email', unique: true },
      salary: { type: 'integer', private: true },
      articles: link('oneToMany', 'article', { mappedBy: 'author' }),
    },
  },
  tag: {
    options: {},
    attributes: {
      name: { type: 'string', required: true, unique: true },
      articles: link('manyToMany', 'article', { mappedBy: 'tags' }),
    },
  },
  guide: {
    ...translated,
    attributes: {
      title: { type: 'string', required: true, ...translated },
      content: { type: 'blocks', ...translated },
      sku: text,
      serial: { type: 'biginteger' },
      weight: { type: 'float' },
      releasedOn: { type: 'date' },
      opensAt: { type: 'time' },
      checkedAt: { type: 'datetime' },
      settings: { type: 'json', ...translated },
      cover: { type: 'media' },
      links: { type: 'component', component: 'shared.link', repeatable: true, ...translated },
      related: link('oneToMany', 'article'),
    },
  },
  homepage: { kind: 'singleType', attributes: { headline: { type: 'string', required: true }, seo } },
};

const COMPONENTS = {
  'shared/seo': { metaTitle: { type: 'string', maxLength: 70 }, metaDescription: { type: 'text' } },
  'shared/link': { label: text, url: text },
  'sections/quote': { text: { type: 'text' }, source: text },
  'sections/link-list': { heading: text, links: { type: 'component', component: 'shared.link', repeatable: true } },
};

/** Runs in the app. It writes `tokens.json`, where `full` has all content and `titles` reads the titles of articles. */
async function seed(strapi, write) {
  if (await strapi.access.users.exists()) return;
  const create = async (name, data) => (await strapi.documents(`api::${name}.${name}`).create({ data })).documentId;
  const sentence = 'A drawer runs true when its sides are planed to the opening. ';
  const [author, tag] = [await create('author', { name: 'Staff' }), await create('tag', { name: 'woodwork' })];
  for (let i = 0; i < Number(process.env.ARTICLES ?? 10); i++) {
    const prose = { summary: sentence, body: sentence.repeat(15), internalNote: `note ${i}` };
    await create('article', { title: `Article ${i}`, views: (i * 613) % 9973, author, tags: [tag], ...prose });
  }
  const roles = [(await strapi.access.roles.getSuperAdmin()).id];
  const owner = await strapi.access.users.create({ email: 'owner@example.com', firstname: 'O', isActive: true, roles });
  const may = (verb, subject, properties) => ({
    action: `plugin::content-manager.explorer.${verb}`,
    subject,
    properties,
  });
  const types = Object.keys(strapi.contentTypes).filter((uid) => uid.startsWith('api::'));
  const onAll = (verbs) => types.flatMap((uid) => verbs.map((verb) => may(verb, uid)));
  const wanted = {
    full: onAll(['read', 'create', 'update', 'delete', 'publish']),
    everything: ['*'],
    fiveTypes: [
      ...onAll(['read', 'create', 'update', 'delete', 'publish']).filter(({ subject }) => !subject.includes('topic')),
      ...['read', 'assets.create', 'assets.update'].map((action) => `plugin::upload.${action}`),
    ],
    spare: onAll(['read']),
    reader: onAll(['read']),
    titles: [may('read', 'api::article.article', { fields: ['title'] })],
  };
  const tokens = {};
  for (const [name, adminPermissions] of Object.entries(wanted))
    tokens[name] = (await strapi.access.tokens.create({ name, adminUserOwner: owner.id, adminPermissions })).accessKey;
  write('tokens.json', JSON.stringify(tokens));
}

const typeFile = (name, schema) => [
  `src/api/${name}/content-types/${name}/schema.json`,
  {
    kind: 'collectionType',
    options: { draftAndPublish: true },
    ...schema,
    collectionName: `${name}s`,
    info: { singularName: name, pluralName: `${name}s`, displayName: name },
  },
];

/** The files of further types, each with the fields of an article but for its relations. */
export function topics(count, article = TYPES.article) {
  const attributes = Object.fromEntries(
    Object.entries(article.attributes).filter(([, { type }]) => type !== 'relation'),
  );
  return Object.fromEntries(Array.from({ length: count }, (_, index) => typeFile(`topic${index}`, { attributes })));
}

/** The files of an app with five content types. `hooks` is the source of a function that is run at register. */
export const magazine = (hooks = '() => {}') => ({
  ...Object.fromEntries(Object.entries(TYPES).map(([name, schema]) => typeFile(name, schema))),
  ...Object.fromEntries(
    Object.entries(COMPONENTS).map(([name, attributes]) => [
      `src/components/${name}.json`,
      { collectionName: name.replace(/\W/g, '_'), info: { displayName: name }, attributes },
    ]),
  ),
  'src/index.js': `module.exports = {
    register: ({ strapi }) => (${String(hooks)})(strapi, require('mortise-cms')),
    bootstrap: ({ strapi }) => (${String(seed)})(strapi, require('node:fs').writeFileSync),
  };`,
});
