import { contentAction, type Core } from 'mortise-cms';
import { BLOCKS } from './components.ts';

export const PAGE = 'plugin::pages.page';
export const REDIRECT = 'plugin::pages.redirect';

/** These are the content type's own permissions, so a token means the same in every tool. Only `seo` is new. */
export const PAGE_PERMISSIONS = {
  read: { action: contentAction('read'), subject: PAGE },
  create: { action: contentAction('create'), subject: PAGE },
  update: { action: contentAction('update'), subject: PAGE },
  delete: { action: contentAction('delete'), subject: PAGE },
  publish: { action: contentAction('publish'), subject: PAGE },
  seo: 'plugin::pages.seo',
} as const;

export const REDIRECT_PERMISSIONS = {
  read: { action: contentAction('read'), subject: REDIRECT },
  create: { action: contentAction('create'), subject: REDIRECT },
  update: { action: contentAction('update'), subject: REDIRECT },
  delete: { action: contentAction('delete'), subject: REDIRECT },
} as const;

const localized = { pluginOptions: { i18n: { localized: true } } };

export const contentTypes: Core.PluginDefinition['contentTypes'] = {
  page: {
    schema: {
      ...localized,
      info: { singularName: 'page', pluralName: 'pages', displayName: 'Page', description: 'A page of the website.' },
      options: { draftAndPublish: true },
      indexes: [{ columns: ['slug'] }],
      attributes: {
        title: { ...localized, type: 'string', required: true, maxLength: 200 },
        slug: {
          ...localized,
          type: 'string',
          required: true,
          maxLength: 80,
          description: 'The last part of the path, such as "our-story". The home page has "index" and no parent.',
        },
        parent: { type: 'relation', relation: 'manyToOne', target: PAGE, description: 'None for a top-level page.' },
        blocks: { ...localized, type: 'dynamiczone', components: BLOCKS, max: 500 },
        seo: { ...localized, type: 'component', component: 'pages.seo', writePermission: PAGE_PERMISSIONS.seo },
      },
    },
  },
  redirect: {
    schema: {
      info: {
        singularName: 'redirect',
        pluralName: 'redirects',
        displayName: 'Redirect',
        description: 'Sends visitors on from a path that has no page.',
      },
      indexes: [{ columns: ['to'] }],
      attributes: {
        from: { type: 'string', required: true, unique: true, description: 'A path, such as "/fr/ancien".' },
        to: { type: 'string', required: true, maxLength: 800, description: 'A path, or the URL of another site.' },
        permanent: { type: 'boolean', required: true, default: true },
      },
    },
  },
};
