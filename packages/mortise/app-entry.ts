// App code gets this module. Strapi's packages are CommonJS, so their default import is all of their exports.
export * from './index.ts';
export * as default from './index.ts';
