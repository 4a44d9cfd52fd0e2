// What app code gets. Strapi's packages are CommonJS, so a default import of one is all of its exports.
export * from './index.ts';
export * as default from './index.ts';
