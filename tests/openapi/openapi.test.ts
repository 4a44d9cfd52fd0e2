import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Validator } from '@seriousme/openapi-schema-validator';
import addFormats from 'ajv-formats';
import Ajv from 'ajv/dist/2020.js';
import qs from 'qs';
import sharp from 'sharp';
import { CHECKOUT, createProject } from '../kit/project.ts';
import { PASSWORD } from '../members/fixture.ts';
import { dialects } from '../support/databases.ts';
import { startSite, VALUES } from './site.ts';

const operationsOf = ({ paths }) =>
  Object.entries<object>(paths).flatMap(([at, item]) => Object.keys(item).map((method) => `${method} ${at}`));

/** Makes real calls and checks both their sides against a document, in which a type may have no key that it does not list. */
function checkedClient(app, document, token) {
  const closed = structuredClone(document);
  for (const schema of Object.values<Record<string, object>>(closed.components.schemas))
    if (schema.properties?.['id'])
      Object.assign(schema, { additionalProperties: false, patternProperties: { '^__(component|type)$': {} } });
  const ajv = addFormats(new Ajv({ strict: false, validateSchema: false })).addSchema(closed, 'api');
  function check(pointer, value) {
    const validate = ajv.getSchema(
      `api#/${pointer.map((key) => encodeURIComponent(key.replaceAll('/', '~1'))).join('/')}`,
    );
    if (!validate) throw new Error(`The document lacks ${pointer.join(' ')}: ${JSON.stringify(value)}`);
    if (!validate(value))
      throw new Error(`${pointer.join(' ')}: ${JSON.stringify(validate.errors)}\n${JSON.stringify(value)}`);
  }
  return async (line, { id = '', query = {}, body, status = 200 }: Record<string, never> = {}) => {
    const [method, template] = line.split(' ');
    const [at, operation] = [['paths', template, method], document.paths[template][method]];
    const JSON_SCHEMA = ['content', 'application/json', 'schema'];
    const isJson = body && !(body instanceof FormData);
    if (isJson) check([...at, 'requestBody', ...JSON_SCHEMA], body);
    for (const [name, value] of Object.entries(query))
      check([...at, 'parameters', String(operation.parameters.findIndex((one) => one.name === name)), 'schema'], value);
    const reply = await app.fetch(
      `${document.servers[0].url}${template.replace(/\{.*\}/, id)}?${qs.stringify(query)}`,
      {
        method,
        headers: {
          ...(token && { authorization: `Bearer ${token}` }),
          ...(isJson && { 'content-type': 'application/json' }),
        },
        body: isJson ? JSON.stringify(body) : body,
      },
    );
    const text = await reply.text();
    if (reply.status !== status) throw new Error(`${line} answered ${reply.status} ${text}`);
    if (!text) return operation.responses[status];
    const response = status >= 400 ? ['components', 'responses', 'Error'] : [...at, 'responses', String(status)];
    check([...response, ...JSON_SCHEMA], JSON.parse(text));
    return JSON.parse(text);
  };
}

describe.each(dialects)('%s', (dialect) => {
  // One of the two apps shows its document to anyone.
  const isPublic = dialect !== 'sqlite';
  let app;
  const documentOf = async (token?) => (await app.get('openapi.json', token)).body;
  const clientOf = async (token) => checkedClient(app, await documentOf(token), token);
  beforeAll(async () => {
    const openapi = { 'content-api': { access: 'public', route: { path: '/api/openapi.json' } } };
    app = await startSite(dialect, isPublic ? { 'config/server.json': { openapi } } : {});
  });
  afterAll(() => app?.stop());

  test('the document is valid OpenAPI 3.1, and describes every built-in route', async () => {
    const document = await documentOf(app.full);
    const validator = new Validator();
    expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
    expect(validator.version).toBe('3.1');
    const ajv = new Ajv();
    expect(Object.values<object>(document.components.schemas).filter((schema) => !ajv.validateSchema(schema))).toEqual(
      [],
    );
    const operations = Object.values<object>(document.paths).flatMap((item) => Object.values(item));
    expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
    expect(operations.filter(({ responses, tags }) => responses['2XX'] && tags[0] !== 'post')).toEqual([]);
    expect(document.paths['/posts/{id}'].get.operationId).toBe('post/get/posts_by_id');
    expect(document.paths['/auth/{provider}/callback'].get.requestBody).toBeUndefined();
    expect(operationsOf(document)).toEqual(
      expect.arrayContaining([
        'get /archive/{year}',
        'get /archive/{year}/{month}',
        'patch /closed',
        'put /users-permissions/roles/{id}',
      ]),
    );
  });

  test('real requests and replies of content, files and custom routes match it', async () => {
    const call = await clientOf(app.full);
    const form = new FormData();
    const image = await sharp({ create: { width: 300, height: 300, channels: 3, background: 'red' } })
      .png()
      .toBuffer();
    form.append('files', new Blob([image], { type: 'image/png' }), 'red.png');
    const [{ id: file }] = await call('post /upload', { body: form, status: 201 });
    const pinned = [{ __type: 'api::topic.topic', documentId: app.topic }];
    for (const data of [{ title: 'Empty' }, { ...VALUES, cover: file, gallery: [file], pinned }])
      await call('post /samples', { body: { data }, query: { populate: '*' }, status: 201 });
    await expect(call('post /samples', { body: { data: {} } })).rejects.toThrow("required property 'title'");
    const counts = Object.fromEntries(['writer', 'topics', 'zone', 'card'].map((name) => [name, { count: true }]));
    for (const query of [
      { populate: '*', locale: '*' },
      { populate: counts, fields: ['name'], pagination: { start: 0, limit: 5, withCount: false } },
      { populate: ['writer.posts', 'card.topic'], status: 'draft', sort: 'rank:desc' },
      { populate: { zone: { on: { 'parts.note': { populate: '*' } } } }, locale: 'fr', fallbackLocale: ['en'] },
      { filters: { $or: [{ rank: { $in: [1] } }, { writer: { name: { $containsi: 'i' } } }] } },
    ])
      expect((await call('get /posts', { query })).data).not.toEqual([]);
    for (const line of ['get /samples', 'get /latest', 'get /upload/files', 'get /upload/files/page'])
      await call(line, { query: { populate: '*' } });
    await call('get /posts/{id}', { id: app.post, query: { populate: '*' } });
    await call('get /posts/{id}', { id: 'none', status: 404 });
    await call('put /posts/{id}', {
      id: app.post,
      body: { data: { topics: { connect: [{ documentId: app.topic }] } } },
    });
    await call('put /home', { body: { data: { name: null } } });
    await call('get /home');
    expect(await call('delete /home', { status: 204 })).toEqual({ description: 'No Content' });
    await call('post /trees/{kind}', { id: 'oak', body: { name: 'a', children: [{ name: 'b', children: [] }] } });
    await expect(call('post /trees/{kind}', { body: { name: 'a', children: [{}] } })).rejects.toThrow('children/0');
    for (const at of ['i18n/locales', 'content-type-builder/content-types', 'content-type-builder/components'])
      await call(`get /${at}`);
    await call('get /upload/files/{id}', { id: file });
    await call('delete /upload/files/{id}', { id: file });
  });

  test("real requests and replies of members' routes match it", async () => {
    const document = await documentOf(app.full);
    const [anyone, admin] = [checkedClient(app, document, undefined), checkedClient(app, document, app.full)];
    const account = (username) => ({ username, email: `${username}@example.com`, password: PASSWORD });
    await anyone('post /auth/local/register', { body: account('ida') });
    await anyone('post /auth/local', { body: { identifier: 'ida', password: 'wrong' }, status: 400 });
    const { jwt } = await anyone('post /auth/local', { body: { identifier: 'ida', password: PASSWORD } });
    expect((await (await clientOf(jwt))('get /users/me')).username).toBe('ida');
    expect(JSON.stringify(await documentOf(jwt))).not.toMatch(/resetPasswordToken|confirmationToken|\/posts|Role"/);
    const { id } = await admin('post /users', { body: account('max'), status: 201 });
    await admin('get /users', { query: { populate: '*' } });
    await admin('put /users/{id}', { id, body: { blocked: true } });
    for (const at of ['users/count', 'users-permissions/roles', 'users-permissions/permissions'])
      await admin(`get /${at}`);
    await admin('get /users-permissions/roles/{id}', { id: 1 });
    for (const method of ['get', 'delete']) await admin(`${method} /users/{id}`, { id });
  });

  test('a caller sees only what it may call and read', async () => {
    const document = await documentOf(app.narrow);
    expect(operationsOf(document).sort()).toEqual([
      'get /archive/{year}',
      'get /archive/{year}/{month}',
      'get /latest',
      'get /posts',
      'get /topics',
      'put /posts/{id}',
    ]);
    expect(JSON.stringify(document)).not.toMatch(/writer|secret|sample|upload|createdBy|publicationFilter/i);
    expect(JSON.stringify(await documentOf(app.full))).not.toMatch(/secret|folderPath/i);
    expect(Object.keys(document.components.schemas.Post.properties)).not.toContain('pin');
    await (
      await clientOf(app.narrow)
    )('get /posts', { query: { populate: '*' } });
    expect((await app.get('openapi.json', 'wrong')).status).toBe(401);
    const { status, body } = await app.get('openapi.json');
    expect([status, Object.keys(body.paths ?? {}).includes('/auth/local')]).toEqual(
      isPublic ? [200, true] : [401, false],
    );
    expect(JSON.stringify(body)).not.toContain('/posts');
  });

  test('it follows a change to the grants of anonymous callers at once', async () => {
    const security = async () => (await documentOf(app.narrow)).paths['/topics'].get.security.length;
    const change = (verb) =>
      app.run(`(strapi) => strapi.access.contentApi.${verb}Anonymous(['api::topic.topic.find'])`);
    expect([await security(), await security()]).toEqual([1, 1]);
    await change('grant');
    expect(await security()).toBe(2);
    await change('revoke');
    expect(await security()).toBe(1);
  });

  test('the command prints the same document, for a token or a role', async () => {
    const { stdout } = await app.cli(['openapi', '--token', 'narrow']);
    expect(JSON.parse(stdout)).toEqual(await documentOf(app.narrow));
    await app.cli(['openapi', 'generate', '--role', 'Authenticated']);
    const operations = operationsOf(JSON.parse(app.read('specification.json')));
    expect([operations.includes('get /users/me'), operations.includes('get /users')]).toEqual([true, false]);
    expect(await app.cli(['openapi', '--role', 'nobody'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('no role "nobody"'),
    });
  });

  if (dialect === 'sqlite')
    test('the standalone types accept right code and refuse wrong code, in a folder without Mortise', async () => {
      const compilerOptions = { strict: true, noEmit: true, module: 'preserve', target: 'es2022', types: [] };
      const project = createProject({
        'tsconfig.json': { compilerOptions },
        'node.d.ts': 'interface Buffer {}',
        'usage.ts': fs.readFileSync(path.join(CHECKOUT, 'tests/openapi/typed-usage.txt'), 'utf8'),
      });
      try {
        const client = 'node_modules/@strapi/client';
        fs.cpSync(path.join(CHECKOUT, client), path.join(project.dir, client), { recursive: true });
        project.write({ 'all.ts': (await app.cli(['generate', 'types', '--standalone'])).stdout });
        await app.cli(['generate', 'types', '--token', 'narrow', '-o', path.join(project.dir, 'narrow.d.ts')]);
        expect(project.read('narrow.d.ts')).not.toMatch(/import |api::writer|secret|sample/);
        expect(await project.tsc()).toEqual({ code: 0, output: '' });
      } finally {
        project.remove();
      }
    });
});
