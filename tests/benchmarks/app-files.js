// The parts of an app that several benchmarks share. They run on Strapi too.
import { createJiti } from 'jiti';

export const { magazine, topics } = await createJiti(import.meta.url, { fsCache: false }).import(
  '../catalog/magazine.ts',
);

export const exporting = (value) => `module.exports = ${JSON.stringify(value)};`;

/** Gives these types the Content API's routes. */
export const coreApis = (...names) =>
  Object.fromEntries(
    names.flatMap((name) =>
      Object.entries({ routes: 'Router', controllers: 'Controller', services: 'Service' }).map(([folder, kind]) => [
        `src/api/${name}/${folder}/${name}.js`,
        `module.exports = require('@strapi/strapi').factories.createCore${kind}('api::${name}.${name}');`,
      ]),
    ),
  );

export const schemaPath = (name) => `src/api/${name}/content-types/${name}/schema.json`;

/** The files of a collection type without drafts. */
export const collection = (name, attributes) => ({
  ...coreApis(name),
  [schemaPath(name)]: {
    kind: 'collectionType',
    collectionName: `${name}s`,
    info: { singularName: name, pluralName: `${name}s`, displayName: name },
    options: { draftAndPublish: false },
    attributes,
  },
});

/** `writer` adds to the relation that leads to a comment's member. */
export const comments = (writer = {}) =>
  collection('comment', {
    text: { type: 'text', required: true },
    article: { type: 'relation', relation: 'manyToOne', target: 'api::article.article' },
    writer: { type: 'relation', relation: 'manyToOne', target: 'plugin::users-permissions.user', ...writer },
  });
