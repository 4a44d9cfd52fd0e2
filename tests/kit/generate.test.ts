import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { addProperty, addRegistration } from '../../packages/cli/commands/generate/edit-source.ts';
import { createProject, newProject } from './project.ts';

const ok = { code: 0 };

describe('in a new app', () => {
  let project;
  beforeAll(async () => (project = await newProject()));
  afterAll(() => project.remove());

  test('check finds nothing to warn of', async () => {
    expect(await project.mortise('check', '--strict')).toMatchObject(ok);
  });

  test('all that is generated is wired in, type-checks, and passes its tests', async () => {
    for (const line of [
      'plugin help-desk',
      'tool findTickets --plugin help-desk',
      'resource rules --plugin help-desk',
      'tool say_hello --view',
      'component seo metaTitle:string:required image:media post:oneToOne:article',
      'component sections.heroBanner heading seo:component:seo',
      'content-type landing title:string:localized rank:integer seo:component:shared.seo:required:localized ' +
        'more:component:seo:repeatable body:dynamiczone:sections.hero-banner,seo:required --no-drafts',
      'content-type leaflet title rank:integer --localized --plugin help-desk',
      'prompt draft-reply',
      'content-type category name:string:required:unique slug:uid:name level:enumeration:low,high body:blocks ' +
        'mail:email due:date at:time size:biginteger open:boolean cover:media parent:manyToOne:category ' +
        'posts:manyToMany:api::article.article --no-drafts',
      'content-type home --single',
      'content-type ticket-queue --plugin help-desk',
      'content-type ticket title queue:manyToOne:ticket-queue parent:manyToOne:ticket post:manyToOne:article ' +
        'agent:manyToOne:admin::user --plugin help-desk',
      'types',
    ]) {
      const { code, output } = await project.mortise('generate', ...line.split(' '));
      expect({ code, output }).toEqual({ code: 0, output: expect.not.stringContaining('One step') });
    }
    expect(JSON.parse(project.read('src/api/category/content-types/category/schema.json')).info.pluralName).toBe(
      'categories',
    );
    const localizedIn = (folder) => {
      const { pluginOptions, attributes } = JSON.parse(project.read(`${folder}/schema.json`));
      return [pluginOptions.i18n.localized, Object.keys(attributes).filter((name) => attributes[name].pluginOptions)];
    };
    expect(localizedIn('src/api/landing/content-types/landing')).toEqual([true, ['title', 'seo']]);
    expect(localizedIn('src/plugins/help-desk/server/src/content-types/leaflet')).toEqual([true, ['title', 'rank']]);
    expect(await project.tsc()).toEqual({ code: 0, output: '' });
    expect(await project.mortise('test')).toEqual({ code: 0, output: expect.stringMatching(/pass 19\b/) });
    expect(await project.mortise('check')).toMatchObject(ok);
  }, 300_000);

  test.each([
    ['plugin ../up', 'not a usable name'],
    ['plugin upload', 'is taken'],
    ['tool count_articles', 'already'],
    ['tool fresh --plugin nowhere', 'no local plugin'],
    ['tool fresh --permission app:raed', 'app:read'],
    ['content-type ticket --plugin help-desk', 'exists already'],
    ['content-type note --plugin upload', 'no local plugin'],
    ['content-type note id --plugin help-desk', 'Every type has "id"'],
    ['component shared.seo', 'exists already'],
    ['component ../up.x', 'not a usable name'],
    ['component card id', '"id"'],
    ['component card parts:dynamiczone:seo', 'zone'],
    ['component card title:string:localized', 'cannot be localized'],
    ['content-type note seo:component:lost', 'shared.lost'],
    ['content-type article', 'exists already'],
    ['content-type note title:strnig', '"strnig" is not an attribute type. Did you mean "string"?'],
    ['content-type note owner:manyToOne:nobody', 'does not exist'],
  ])('"%s" is refused, and writes nothing', async (line, message) => {
    const before = project.snapshot();
    expect(await project.mortise('generate', ...line.split(' '))).toEqual({
      code: 1,
      output: expect.stringContaining(message),
    });
    expect(project.snapshot()).toEqual(before);
  });

  test('a failing test fails the command', async () => {
    project.write({
      'one.test.ts': "import { test } from 'node:test';\ntest('no', (): void => { throw new Error('No'); });",
    });
    expect(await project.mortise('test', 'one.test.ts')).toEqual({
      code: 1,
      output: expect.stringMatching(/fail 1\b/),
    });
  });
});

test('a CommonJS app written for Strapi gets a plugin, a tool and content types', async () => {
  const project = createProject({
    'package.json': {},
    'config/server.js': 'module.exports = { mcp: { enabled: true } };',
    'config/plugins.js': "module.exports = () => ({ old: { resolve: './old' } });",
    'old/strapi-server.js': 'module.exports = () => ({});',
    'src/index.js': "'use strict';\n\nmodule.exports = {\n  register(/*{ strapi }*/) {},\n};\n",
  }).link();
  try {
    expect(await project.mortise('generate', 'plugin', 'shop')).toMatchObject(ok);
    expect((await project.mortise('generate', 'tool', 'ping', '--view')).output).toContain('super admins only');
    for (const name of ['note', 'memo'])
      expect(await project.mortise('generate', 'content-type', name, '--plugin', 'old')).toMatchObject(ok);
    expect(await project.mortise('test')).toEqual({ code: 0, output: expect.stringMatching(/pass 7\b/) });
  } finally {
    project.remove();
  }
});

describe('editing code', () => {
  test.each([
    ['export default {};', 'export default {\n  b: 2,\n};'],
    ['export default {\n  a: 1 // é 🪚\n} satisfies P;', 'export default {\n  a: 1, // é 🪚\n  b: 2,\n} satisfies P;'],
    [
      '\uFEFFmodule.exports = () => ({\r\n  a: 1,\r\n});',
      '\uFEFFmodule.exports = () => ({\r\n  a: 1,\r\n  b: 2,\r\n});',
    ],
    [
      'type É = "🪚";\nconst c = ({ env }: E): P => {\n  return {\n    a: env("}"),\n  };\n};\nexport default c;',
      'type É = "🪚";\nconst c = ({ env }: E): P => {\n  return {\n    a: env("}"),\n    b: 2,\n  };\n};\nexport default c;',
    ],
    ['export default build({});', undefined],
    ['export default { a: 1 as 1 };', undefined],
    ['export default {', undefined],
  ])('a property in %j', (source, expected) => expect(addProperty(source, 'b: 2')).toBe(expected));

  test.each([
    ['export default {\n  bootstrap() {},\n};', /^import \{ x \}[^]*register\(\) \{\n {4}use\(x\);/],
    [
      'const register = () => {\n  a()\n};\nmodule.exports = { register };',
      /^const \{ x \} = require[^]*a\(\)\n {2}use\(x\);/,
    ],
  ])('a registration in %j', (source, expected) =>
    expect(addRegistration(source, { name: 'x', from: './y', call: 'use(x);' }, false)).toMatch(expected),
  );

  test.each([
    "import { register } from './r';\nexport default { register };",
    'export default { ...hooks };',
    'export default { register() { return go(); } };',
    'export default { register: () => go() };',
  ])('%j is left to its author', (source) =>
    expect(addRegistration(source, { name: 'x', from: './y', call: 'use(x);' }, false)).toBeUndefined(),
  );
});
