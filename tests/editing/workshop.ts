import sharp from 'sharp';
import { startSite, uid } from '../admin/site.ts';

const i18n = { pluginOptions: { i18n: { localized: true } } };
const capitalised = (name) => name[0].toUpperCase() + name.slice(1);
export const type = (name, attributes, more = {}) => ({
  [`src/api/${name}/content-types/${name}/schema.json`]: {
    kind: 'collectionType',
    collectionName: `${name}s`,
    info: { singularName: name, pluralName: `${name}s`, displayName: capitalised(name) },
    options: { draftAndPublish: true },
    attributes,
    ...more,
  },
});
const component = (name, attributes) => ({
  [`src/components/parts/${name}.json`]: {
    collectionName: `parts_${name}`,
    info: { displayName: capitalised(name) },
    attributes,
  },
});
const NO_DRAFTS = { options: { draftAndPublish: false } };
const SCALARS =
  'text richtext email password integer biginteger decimal float date time datetime timestamp json blocks';

const FILES = {
  ...component('seo', { metaTitle: { type: 'string' }, keywords: { type: 'string' } }),
  ...component('step', { label: { type: 'string', required: true }, minutes: { type: 'integer', default: 5 } }),
  ...component('quote', {
    saying: { type: 'text' },
    tag: { type: 'relation', relation: 'oneToOne', target: uid('tag') },
  }),
  ...type(
    'guide',
    {
      title: { type: 'string', required: true, ...i18n },
      slug: { type: 'uid', targetField: 'title' },
      body: { type: 'blocks', ...i18n },
      cover: { type: 'media', allowedTypes: ['images'], ...i18n },
      tags: { type: 'relation', relation: 'manyToMany', target: uid('tag'), inversedBy: 'guides' },
      level: { type: 'enumeration', enum: ['beginner', 'expert'], default: 'beginner', ...i18n },
      hours: { type: 'integer', min: 1 },
      notes: { type: 'richtext', ...i18n },
      seo: { type: 'component', component: 'parts.seo', ...i18n },
      steps: { type: 'component', component: 'parts.step', repeatable: true, ...i18n },
    },
    i18n,
  ),
  ...type('sample', {
    name: { type: 'string' },
    slug: { type: 'uid', targetField: 'name' },
    ...Object.fromEntries(SCALARS.split(' ').map((name) => [name === 'password' ? 'pin' : name, { type: name }])),
    boolean: { type: 'boolean' },
    enumeration: { type: 'enumeration', enum: ['oak', 'ash'] },
    picture: { type: 'media' },
    gallery: { type: 'media', multiple: true },
    tag: { type: 'relation', relation: 'manyToOne', target: uid('tag') },
    tags: { type: 'relation', relation: 'manyToMany', target: uid('tag') },
    seo: { type: 'component', component: 'parts.seo' },
    steps: { type: 'component', component: 'parts.step', repeatable: true },
    zone: { type: 'dynamiczone', components: ['parts.quote', 'parts.step'] },
  }),
  ...type(
    'tag',
    {
      name: { type: 'string', unique: true },
      guides: { type: 'relation', relation: 'manyToMany', target: uid('guide'), mappedBy: 'tags' },
    },
    NO_DRAFTS,
  ),
  ...type('home', { headline: { type: 'string' } }, { kind: 'singleType', ...NO_DRAFTS }),
};

export const paragraph = (text) => ({ type: 'paragraph', children: [{ type: 'text', text }] });
export const at = (name, documentId = 'new', rest = '') => `/content/${uid(name)}/documents/${documentId}${rest}`;
export const screen = (name, rest = '') => `content/${uid(name)}${rest && `/${rest}`}`;

/** A dovetail joint in two colours, as a file input takes it. */
export async function picture(name, wood = '#c98f4e', ground = '#6f4a2a') {
  const tails = [0, 1, 2, 3].map(
    (row) => `L330 ${row * 100 + 35} L420 ${row * 100 + 15} L420 ${row * 100 + 85} L330 ${row * 100 + 65}`,
  );
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="600" height="400"><rect width="600" height="400" fill="${ground}"/><path fill="${wood}" d="M0 0 L330 0 ${tails.join(' ')} L330 400 L0 400Z"/></svg>`;
  return { name, mimeType: 'image/png', buffer: await sharp(Buffer.from(svg)).png().toBuffer() };
}

/** A site whose types hold every kind of attribute. */
export async function startWorkshop({ files = {}, ...options } = {}) {
  const site = await startSite({ files: { ...FILES, ...files }, ...options });
  const { app, owner } = site;
  const read = (name, documentId, query = '') => owner.ok('GET', at(name, documentId, query));
  return {
    ...site,
    read,
    create: async (name, data, { by = owner, ...more } = {}) =>
      (await by.ok('PUT', at(name), { data, expectedVersion: null, ...more })).documentId,
    async change(name, documentId, data, more = {}) {
      const expectedVersion = (await read(name, documentId)).saved.version;
      return owner.ok('PUT', at(name, documentId), { data, expectedVersion, ...more });
    },
    async upload({ name, buffer }, by = owner) {
      const body = new FormData();
      body.set('file', new File([buffer], name));
      const headers = { 'X-Mortise-Panel': '1', Cookie: by.cookie };
      const response = await app.fetch('/admin/_api/media', { method: 'POST', headers, body });
      return response.ok ? (await response.json())[0] : response.status;
    },
  };
}
