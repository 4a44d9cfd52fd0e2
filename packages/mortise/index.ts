// This is `mortise-cms`, the public entry point.
export * from './api.ts';
export { compileStrapi, createMortise, createMortise as createStrapi } from './create.ts';
