import { uid } from '../admin/site.ts';
import { type } from './workshop.ts';

const core = (kind, factory) => ({
  [`src/api/tale/${kind}/tale.js`]: `module.exports = require('@strapi/strapi').factories.${factory}('${uid('tale')}');`,
});

/** An app whose tales have a preview at `origin`, and can be read by anyone once `find` is granted. */
export const previewFiles = (origin) => ({
  ...type('tale', {
    title: { type: 'string' },
    slug: { type: 'uid' },
    body: { type: 'blocks' },
    cover: { type: 'media' },
    steps: { type: 'component', component: 'parts.step', repeatable: true },
  }),
  ...core('routes', 'createCoreRouter'),
  ...core('controllers', 'createCoreController'),
  ...core('services', 'createCoreService'),
  'config/admin.js': `module.exports = { preview: { enabled: true, config: {
    allowedOrigins: ['${origin}', process.env.NOT_SET],
    handler(uid, { documentId, status, previewKey, changeSetKey = '' }) {
      if (uid === '${uid('sample')}') return 'javascript:alert(1)';
      return uid === '${uid('tale')}' ? '${origin}/?' + new URLSearchParams({ documentId, status, previewKey, changeSetKey }) : null;
    },
  } } };`,
});
