import fs from 'node:fs';
import { expect, test } from '@jest/globals';
import { newProject } from './project.ts';

const type = (name, schema) => ({
  [`src/api/${name}/content-types/${name}/schema.json`]: {
    info: { singularName: name, pluralName: `${name}s` },
    ...schema,
  },
});

test('a wrong result of a registered tool is blamed on its handler', async () => {
  const project = await newProject();
  project.write({
    'src/wrong.ts': `import { z } from 'mortise-cms';
      strapi.ai.mcp.registerTool({
        name: 'count', description: 'Counts.', kind: 'read', permissions: [],
        outputSchema: { left: z.int() },
        handler: async () => ({ remaining: 1 }),
      });`,
  });
  try {
    expect((await project.tsc()).output).toMatch(/remaining: number.*is not assignable.*left: number/);
  } finally {
    project.remove();
  }
});

// The usage is text, since it compiles only beside the types generated here. Each @ts-expect-error in it is a case.
test('generated types accept what the schemas allow, and refuse the rest', async () => {
  const project = await newProject();
  project.write({
    ...type('post', {
      options: { draftAndPublish: true },
      attributes: {
        title: { type: 'string', required: true },
        level: { type: 'enumeration', enum: ['low', 'high'] },
        'odd-name': { type: 'enumeration', enum: ['a"b\'\n${c}*/'] },
        views: { type: 'integer' },
        big: { type: 'biginteger' },
        extra: { type: 'json' },
        secret: { type: 'password' },
        cover: { type: 'media' },
        editor: { type: 'relation', relation: 'oneToOne', target: 'admin::user' },
        author: { type: 'relation', relation: 'manyToOne', target: 'api::person.person', inversedBy: 'posts' },
        links: { type: 'component', component: 'shared.link', repeatable: true },
        zone: { type: 'dynamiczone', components: ['shared.link', 'shared.quote'] },
      },
    }),
    ...type('person', {
      attributes: {
        name: { type: 'string', required: true },
        posts: { type: 'relation', relation: 'oneToMany', target: 'api::post.post', mappedBy: 'author' },
      },
    }),
    'src/components/shared/link.json': { attributes: { href: { type: 'string', required: true } } },
    'src/components/shared/quote.json': { attributes: { text: { type: 'text' } } },
    'tests/usage.ts': fs.readFileSync(new URL('typed-usage.txt', import.meta.url), 'utf8'),
  });
  try {
    expect(await project.mortise('generate', 'types')).toMatchObject({ code: 0 });
    expect(await project.tsc()).toEqual({ code: 0, output: '' });
  } finally {
    project.remove();
  }
});
