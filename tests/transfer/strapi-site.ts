// The workshop with members, admins, tokens, a migration, and names that Strapi has to shorten.
// `fixtures/strapi.sqlite.gz` is the database that Strapi 5.61 made for it, and `fixtures/strapi-site.json.gz` has that
// Strapi's answers and the secrets of its tokens.
import { answersOf, call, files as workshop, uid } from './workshop.ts';

export const PASSWORD = 'Dovetail-joint-1';
export const LONG = 'remarkably-long-winded-catalogue-of-hand-tools-and-their-makers';
const LONG_FIELD = 'descriptionOfTheToolAsItWasPrintedInTheOriginalCatalogue1905';
const LONG_LINK = 'otherCataloguesThatThisOneBorrowsItsEngravingsFrom';

const relation = (kind, target, more) => ({ type: 'relation', relation: kind, target, ...more });
const migration = (name) => `exports.up = async () => require('node:fs').appendFileSync('ran.txt', '${name} ');`;

export const LATER_MIGRATION = { 'database/migrations/2-later.js': migration('later') };

export const files = {
  ...workshop,
  'package.json': { name: 'site', dependencies: { '@strapi/plugin-users-permissions': '5.61.0' } },
  'config/admin.js': `module.exports = { auth: { secret: 'site-secret' }, apiToken: { salt: 'site-salt' } };`,
  'config/plugins.js': `module.exports = { 'users-permissions': { config: { jwtSecret: 'site-jwt-secret' } } };`,
  'database/migrations/1-first.js': migration('first'),
  ...Object.fromEntries(
    ['Router:routes', 'Controller:controllers', 'Service:services'].flatMap((pair) =>
      ['book', 'writer'].map((name) => [
        `src/api/${name}/${pair.split(':')[1]}/${name}.js`,
        `module.exports = require('@strapi/strapi').factories.createCore${pair.split(':')[0]}('${uid(name)}');`,
      ]),
    ),
  ),
  [`src/api/${LONG}/content-types/${LONG}/schema.json`]: {
    kind: 'collectionType',
    collectionName: `${LONG.replaceAll('-', '_')}_list`,
    info: { singularName: LONG, pluralName: `${LONG}-list`, displayName: 'Catalogue' },
    options: { draftAndPublish: false },
    attributes: {
      name: { type: 'string' },
      [LONG_FIELD]: { type: 'string' },
      [LONG_LINK]: relation('manyToMany', uid(LONG), { inversedBy: 'lenders' }),
      lenders: relation('manyToMany', uid(LONG), { mappedBy: LONG_LINK }),
      note: { type: 'component', component: 'parts.note', repeatable: false },
      // Apps often say `inversedBy` on both sides.
      rivals: relation('manyToMany', uid(LONG), { inversedBy: 'rivalOf' }),
      rivalOf: relation('manyToMany', uid(LONG), { inversedBy: 'rivals' }),
      subject: relation('morphToOne'),
      mentions: relation('morphToMany'),
      keeper: relation('oneToOne', 'admin::user'),
      reader: relation('oneToOne', 'plugin::users-permissions.user'),
    },
  },
};

export async function siteAnswersOf(app) {
  const named = { fields: ['name'] };
  const admin = { fields: ['firstname'] };
  const populate = {
    [LONG_LINK]: named,
    lenders: named,
    rivals: named,
    rivalOf: named,
    note: true,
    subject: true,
    mentions: true,
    keeper: admin,
    reader: { fields: ['username'] },
  };
  const catalogues = await call(app, uid(LONG), 'findMany', { sort: 'name', fields: ['name', LONG_FIELD], populate });
  return { ...(await answersOf(app)), catalogues };
}
