// An app that runs on Strapi and on Mortise, with every kind of attribute. `fixtures/strapi.tar.gz.enc` is Strapi
// 5.61's export of it after random edits, and `fixtures/answers.json.gz` is what `answersOf` read from that Strapi.
export const uid = (name) => `api::${name}.${name}`;

const translated = { pluginOptions: { i18n: { localized: true } } };
const relation = (kind, name, more) => ({ type: 'relation', relation: kind, target: uid(name), ...more });
const component = (name, repeatable) => ({ type: 'component', component: `parts.${name}`, repeatable });
const media = (multiple) => ({ type: 'media', multiple });
const withDrafts = { options: { draftAndPublish: true } };

const SCALARS = 'text richtext email integer biginteger decimal float boolean date time datetime timestamp json blocks';

export const COMPONENTS = {
  note: { name: { type: 'string' }, day: { type: 'date' }, big: { type: 'biginteger' }, extra: { type: 'json' } },
  credit: { name: { type: 'string' }, writer: relation('oneToOne', 'writer'), portrait: media(false) },
  chapter: {
    name: { type: 'string' },
    credits: component('credit', true),
    note: component('note', false),
    topics: relation('oneToMany', 'topic'),
    pictures: media(true),
  },
};

export const TYPES = {
  writer: {
    attributes: {
      name: { type: 'string' },
      secret: { type: 'password' },
      mentor: relation('manyToOne', 'writer', { inversedBy: 'pupils' }),
      pupils: relation('oneToMany', 'writer', { mappedBy: 'mentor' }),
      books: relation('oneToMany', 'book', { mappedBy: 'writer' }),
    },
  },
  topic: {
    ...withDrafts,
    ...translated,
    attributes: {
      name: { type: 'string', ...translated },
      books: relation('manyToMany', 'book', { mappedBy: 'topics' }),
    },
  },
  review: {
    ...withDrafts,
    attributes: {
      name: { type: 'string' },
      slug: { type: 'uid' },
      answer: relation('oneToOne', 'review', { inversedBy: 'question' }),
      question: relation('oneToOne', 'review', { mappedBy: 'answer' }),
      books: relation('oneToMany', 'book'),
    },
  },
  book: {
    ...withDrafts,
    ...translated,
    attributes: {
      name: { type: 'string', ...translated },
      ...Object.fromEntries(SCALARS.split(' ').map((type) => [`${type}Value`, { type, ...translated }])),
      stage: { type: 'enumeration', enum: ['idea', 'ready'] },
      cover: media(false),
      gallery: { ...media(true), ...translated },
      writer: relation('manyToOne', 'writer', { inversedBy: 'books' }),
      topics: relation('manyToMany', 'topic', { inversedBy: 'books' }),
      shelves: relation('manyToMany', 'shelf', { mappedBy: 'books' }),
      sequel: relation('oneToOne', 'book'),
      credit: { ...component('credit', false), ...translated },
      body: { type: 'dynamiczone', components: ['parts.note', 'parts.credit', 'parts.chapter'], ...translated },
    },
  },
  shelf: {
    attributes: {
      name: { type: 'string' },
      books: relation('manyToMany', 'book', { inversedBy: 'shelves' }),
      chapters: component('chapter', true),
    },
  },
  home: {
    ...withDrafts,
    kind: 'singleType',
    attributes: { name: { type: 'string' }, lead: component('chapter', false) },
  },
};

export const schemaFile = (name) => `src/api/${name}/content-types/${name}/schema.json`;

export const schemaOf = (name) => ({
  kind: 'collectionType',
  collectionName: `${name}s`,
  info: { singularName: name, pluralName: `${name}s`, displayName: name },
  options: { draftAndPublish: false },
  ...TYPES[name],
});

/** POST /api/run runs a function inside the app. The app is a test's own, on loopback. */
const RUN_ROUTE = `module.exports = { routes: [{ method: 'POST', path: '/run', config: { auth: false }, async handler(ctx) {
  const { source, args } = ctx.request.body;
  try { ctx.body = { result: await new Function('return ' + source)()(strapi, ...args) }; }
  catch (error) { ctx.body = { error: error.message }; }
} }] };`;

export const files = {
  'src/api/home/routes/run.js': RUN_ROUTE,
  ...Object.fromEntries(Object.keys(TYPES).map((name) => [schemaFile(name), schemaOf(name)])),
  ...Object.fromEntries(
    Object.entries(COMPONENTS).map(([name, attributes]) => [
      `src/components/parts/${name}.json`,
      { collectionName: `components_parts_${name}s`, info: { displayName: name }, attributes },
    ]),
  ),
};

export async function run(app, work, ...args) {
  const body = JSON.stringify({ source: String(work), args });
  const reply = await app.quickFetch('/api/run', {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body,
  });
  const { result, error } = await reply.json();
  if (error) throw new Error(error.message ?? error);
  return result;
}

export const call = (app, type, method, params) =>
  run(app, (strapi, type, method, params) => strapi.documents(type)[method](params), type, method, params);

export function populateOf(attributes) {
  const inside = (name) => ({ populate: populateOf(COMPONENTS[name.split('.')[1]]) });
  const entries = Object.entries(attributes).flatMap(([name, { type, component, components }]) => {
    if (type === 'relation' || type === 'media') return [[name, { fields: ['name'] }]];
    if (type === 'component') return [[name, inside(component)]];
    return components ? [[name, { on: Object.fromEntries(components.map((one) => [one, inside(one)])) }]] : [];
  });
  return Object.fromEntries(entries);
}

/** Everything that the app holds, in each status and locale, with links in their order. */
export async function answersOf(app) {
  const answers = {};
  const read = (type, params) => call(app, type, 'findMany', { sort: 'documentId', ...params });
  for (const [name, { attributes, pluginOptions }] of Object.entries(TYPES))
    for (const status of ['draft', 'published'])
      for (const locale of pluginOptions ? ['en', 'fr', 'pt-BR'] : [undefined])
        answers[`${name} ${status} ${locale ?? ''}`] = await read(uid(name), {
          status,
          locale,
          populate: populateOf(attributes),
        });
  const named = { fields: ['name'] };
  answers.files = await read('plugin::upload.file', { populate: { folder: named } });
  // Strapi's files have no translations.
  for (const file of answers.files) if (file.alternativeTexts === null) delete file.alternativeTexts;
  answers.folders = await read('plugin::upload.folder', { populate: { parent: named, children: named, files: named } });
  answers.locales = await read('plugin::i18n.locale');
  answers.defaultLocale = await run(app, (strapi) => strapi.plugin('i18n').service('locales').getDefaultLocale());
  // Strapi alone gives passwords, and a null locale for a type that has none.
  const isHidden = (key, value) => key === 'secret' || (key === 'locale' && value === null);
  return JSON.parse(JSON.stringify(answers, (key, value) => (isHidden(key, value) ? undefined : value)));
}
