import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { startApp } from '../support/app.ts';
import { dialects } from '../support/databases.ts';

const schema = (name, attributes) => ({
  [`src/api/${name}/content-types/${name}/schema.json`]: {
    kind: 'collectionType',
    collectionName: `${name}s`,
    info: { singularName: name, pluralName: `${name}s`, displayName: name },
    attributes,
  },
});

const core = (kind, options = '') =>
  `module.exports = require('@strapi/strapi').factories.createCore${kind}('api::shelf.shelf'${options});`;

const files = {
  'src/api/shelf/routes/shelf.js': core('Router', ', { config: { find: { auth: false }, create: { auth: false } } }'),
  'src/api/book/routes/book.js': `const route = (path, config) => ({ method: 'POST', path, handler: 'api::shelf.shelf.find', config });
    exports.routes = [route('/borrowed'), route('/shared', { auth: { scope: ['api::shelf.shelf.find'] } })];`,
  'src/api/shelf/controllers/shelf.js': core('Controller'),
  'src/api/shelf/services/shelf.js': core('Service'),
  ...schema('shelf', {
    name: { type: 'string' },
    width: { type: 'integer', min: 1 },
    height: { type: 'integer', min: 1 },
    code: { type: 'string', private: true },
    books: { type: 'relation', relation: 'oneToMany', target: 'api::book.book', mappedBy: 'shelf' },
  }),
  ...schema('book', {
    title: { type: 'text' },
    pin: { type: 'password' },
    shelf: { type: 'relation', relation: 'manyToOne', target: 'api::shelf.shelf', inversedBy: 'books' },
  }),
  'config/plugins.json': { 'rest-cache': { resolve: './cache' }, documentation: { resolve: './documentation' } },
  'documentation/strapi-server.js': 'exports.bootstrap = () => { throw new Error("This must not stop the start."); };',
  'cache/strapi-server.js': `module.exports = {
    config: { default: { strategy: { enableAdminCTBMiddleware: true } } },
    services: {
      cacheConfig: { isCached: (uid) => uid === 'api::shelf.shelf' },
      cacheStore: { ready: true, purged: [], clearByUid(uid) { this.purged.push(uid); } },
    } };`,
  'src/native.mjs': `import * as utils from '@strapi/utils';\nexport default Object.keys(utils);`,
  'src/index.js': `const utils = require('@strapi/utils');
    module.exports.register = ({ strapi }) => {
      strapi.hook('strapi::content-types.afterSync').register(({ contentTypes }) => (strapi.synced = Object.keys(contentTypes)));
      const handler = async (ctx) => ({ result: await eval(ctx.request.body.code)(strapi, utils) });
      strapi.server.routes([{ method: 'POST', path: '/run', config: { auth: false }, handler }]);
    };`,
};

describe.each(dialects)("what Strapi's apps call, on %s", (dialect) => {
  let app;
  beforeAll(async () => (app = await startApp({ files, dialect })));
  afterAll(() => app.stop());

  /** Runs a function inside the app. */
  async function run(work) {
    const body = JSON.stringify({ code: `(${work})` });
    const reply = await app.fetch('/run', { method: 'POST', headers: { 'content-type': 'application/json' }, body });
    if (!reply.ok) throw new Error(`${await reply.text()}\n${app.logs()}`);
    return (await reply.json()).result;
  }

  test("plugins find Strapi's version, and its page size for files", async () => {
    expect(await run((strapi) => strapi.config.info.strapi)).toMatch(/^5\.\d+\.\d+$/);
    const { pagination } = await run((strapi) => strapi.plugin('upload').service('upload').findPage({}));
    expect(pagination.pageSize).toBe(10);
  });

  test("roles and their permissions can be changed as rows, and never gain more than Strapi's would", async () => {
    const { held, rows, left } = await run(async (strapi) => {
      const [roles, permissions] = [strapi.query('admin::role'), strapi.query('admin::permission')];
      const [read, update] = ['read', 'update'].map((verb) => `plugin::content-manager.explorer.${verb}`);
      const subject = 'api::book.book';
      const role = await roles.create({ data: { name: 'Synced', code: 'synced', documentId: 'abc' } });
      await strapi.access.roles.addPermissions(role.id, ['mcp:use']);
      const given = [{ action: read, subject }, { action: update, subject }, { action: 'admin::marketplace.read' }];
      given.push({ action: read, subject: 'api::shelf.shelf', conditions: ['admin::unknown'] });
      await Promise.all(given.map((data) => permissions.create({ data: { ...data, role } })));
      await permissions.update({ where: { action: read, role: role.id }, data: { properties: { fields: ['title'] } } });
      await permissions.delete({
        where: { id: (await permissions.findOne({ where: { action: update, role: { code: 'synced' } } })).id },
      });
      await roles.update({ where: { code: 'synced' }, data: { description: 'From files' } });
      const rows = await roles.findOne({ where: { description: 'From files' }, populate: ['permissions'] });
      const { permissions: held } = await strapi.access.roles.get(role.id);
      await roles.delete({ where: { id: role.id } });
      return { held, rows: rows.permissions, left: await roles.count({ where: { code: 'synced' } }) };
    });
    const read = { action: 'plugin::content-manager.explorer.read', properties: { fields: ['title'] } };
    expect([held, rows, left]).toMatchObject([[{ action: 'mcp:use' }, read], [read], 0]);
  });

  test("plugins get the entity validator, the populate builder and the content manager's policy", async () => {
    const found = await run(async (strapi) => {
      const { validateEntityCreation, validateEntityUpdate } = strapi.entityValidator;
      const book = strapi.contentType('api::book.book');
      const builder = strapi.plugin('content-manager').service('populate-builder');
      const { handler } = strapi.policy('plugin::content-manager.hasPermissions');
      const caller = { ability: { can: (action, subject) => action === 'read' && subject === 'book' } };
      const allows = (state, model, config) => handler({ state, params: { model } }, config);
      return {
        valid: await validateEntityCreation(book, { title: 'Oak' }),
        invalid: await validateEntityUpdate(book, { title: {} }).catch((error) => error.details.errors[0].path),
        populate: await builder('api::shelf.shelf').populateDeep().countRelations({ toMany: true }).build(),
        admin: Object.keys(strapi.contentType('admin::user').attributes),
        verdicts: [
          allows({ caller }, 'book', { actions: ['read'] }),
          allows({ caller }, 'book', { actions: ['read', 'update'], hasAtLeastOne: true }),
          allows({ caller }, 'book', { actions: ['read', 'update'] }),
          allows({ caller }, 'shelf', { actions: ['read'] }),
          allows({}, 'book', { actions: [] }),
        ],
      };
    });
    expect(found).toMatchObject({
      valid: { title: 'Oak' },
      invalid: ['title'],
      populate: { books: { count: true } },
      admin: expect.arrayContaining(['firstname']),
      verdicts: [true, true, false, false, false],
    });
  });

  test("a write outside the Content API clears the REST Cache plugin's entries once it is committed", async () => {
    const purged = await run(async (strapi) => {
      const { purged } = strapi.plugin('rest-cache').service('cacheStore');
      const write = () => strapi.documents('api::shelf.shelf').create({ data: {} });
      purged.length = 0;
      await strapi.db.transaction(() => write().then(() => Promise.reject(new Error('Undone')))).catch(() => {});
      const afterRollback = [...purged];
      await write();
      while (purged.length === 0) await new Promise((resolve) => setTimeout(resolve, 5));
      return [afterRollback, purged];
    });
    expect(purged).toEqual([[], ['api::shelf.shelf']]);
  });

  test("knex finds no column for a relation, as in Strapi's tables", async () => {
    const found = await run((strapi) =>
      Promise.all(
        ['title', 'shelf', 'created_by_id'].map((name) => strapi.db.connection.schema.hasColumn('books', name)),
      ),
    );
    expect(found).toEqual([true, false, true]);
  });

  test('events list the inverse side within limits, and db.query sends none', async () => {
    const { seen, revisions } = await run(async (strapi) => {
      const [shelves, books] = [strapi.documents('api::shelf.shelf'), strapi.db.query('api::book.book')];
      const { id: shelf, documentId } = await shelves.create({ data: {} });
      const seen = [];
      const stop = strapi.eventHub.subscribe((name, { entry }) => seen.push([name, entry.books]));
      const touch = async () => {
        const count = seen.length;
        await shelves.update({ documentId, data: { name: `${count}` } });
        while (seen.length === count) await new Promise((resolve) => setTimeout(resolve, 5));
      };
      await touch();
      const book = await books.create({ data: { title: 'Oak', shelf } });
      await touch();
      const revisions = await strapi.content.revisions.list({ documentId: book.documentId });
      await books.update({ where: { id: book.id }, data: { title: 'x'.repeat(11 * 2 ** 20) } });
      await touch();
      await books.delete({ where: { id: book.id } });
      const unsubscribe = strapi.db.lifecycles.subscribe({
        models: ['api::book.book'],
        afterCreate: () => shelves.update({ documentId, data: {} }),
      });
      await books.create({ data: { title: 'Elm' } });
      unsubscribe();
      while (seen.length < 4) await new Promise((resolve) => setTimeout(resolve, 5));
      stop();
      return { seen, revisions };
    });
    const lists = [[], [{ title: 'Oak' }], { count: 1 }, []];
    expect(seen).toMatchObject(lists.map((books) => ['entry.update', books]));
    expect(revisions).toHaveLength(1);
  });

  test('db.query reads and writes the settings of strapi.store', async () => {
    const results = await run(async (strapi) => {
      const [store, rows] = [strapi.store({ type: 'plugin', name: 'shop' }), strapi.db.query('strapi::core-store')];
      await store.set({ key: 'open', value: true });
      const { id } = await rows.create({ data: { key: 'plugin_shop_tax', value: '1', type: 'number' } });
      await rows.update({ where: { id }, data: { value: '{"rate":2}' } });
      const where = { key: { $startsWith: 'plugin_shop' }, environment: null };
      return [
        await store.get({ key: 'tax' }),
        await rows.findMany({ where, orderBy: 'key' }),
        await rows.update({ where: { id }, data: { value: '{' } }).catch(({ message }) => message),
        await rows.deleteMany({ where }),
        await store.get({ key: 'open' }),
      ];
    });
    const row = { id: expect.any(Number), environment: null, tag: null };
    expect(results).toEqual([
      { rate: 2 },
      [
        { ...row, key: 'plugin_shop_open', value: 'true', type: 'boolean' },
        { ...row, key: 'plugin_shop_tax', value: '{"rate":2}', type: 'object' },
      ],
      expect.stringContaining('must be JSON'),
      { count: 2 },
      null,
    ]);
  });

  test("the content manager's view settings appear once they are looked for, and follow the schema", async () => {
    const [before, first, second] = await run(async (strapi) => {
      const rows = strapi.db.query('strapi::core-store');
      const where = { key: 'plugin_content_manager_configuration_content_types::api::book.book' };
      const read = async () => JSON.parse((await rows.findOne({ where })).value);
      const seen = [await rows.count({ where: { key: { $contains: 'api::book' } } }), await read()];
      const layouts = { list: ['gone', 'title'], edit: [[{ name: 'gone', size: 6 }], [{ name: 'title', size: 12 }]] };
      const metadatas = { gone: {}, pin: {}, title: { edit: { label: 'Name' } } };
      await rows.update({ where, data: { value: JSON.stringify({ layouts, metadatas }) } });
      return [...seen, await read()];
    });
    const names = ({ layouts }) => layouts.edit.map((row) => row.map(({ name }) => name));
    expect(before).toBe(0);
    expect(first.layouts.list).toEqual(['id', 'title', 'shelf', 'createdAt']);
    expect(first.metadatas.shelf.edit).toMatchObject({ label: 'shelf', mainField: 'name', visible: true });
    expect(names(first)).toEqual([['title', 'pin'], ['shelf']]);
    expect(names(second)).toEqual([['title'], ['shelf']]);
    expect([second.metadatas.title.edit.label, second.metadatas.gone]).toEqual(['Name', undefined]);
  });

  test("an id that is no number finds nothing in the app's code, and is refused in a negation or a request", async () => {
    const results = await run(async (strapi) => {
      const shelves = strapi.db.query('api::shelf.shelf');
      const { id, documentId } = await shelves.create({ data: { name: 'Low' } });
      return [
        await shelves.findOne({ where: { id: documentId } }),
        await shelves.delete({ where: { id: Number(documentId) } }),
        await shelves.count({ where: { books: { id: documentId } } }),
        await shelves.deleteMany({ where: { id: { $ne: documentId } } }).catch(({ name }) => name),
        await shelves.deleteMany({ where: { $not: { books: { id: documentId } } } }).catch(({ name }) => name),
        await shelves.deleteMany({ where: { id: [documentId, id] } }),
      ];
    });
    expect(results).toEqual([null, null, 0, 'ValidationError', 'ValidationError', { count: 1 }]);
    expect((await app.fetch('/api/shelfs?filters[id]=abc')).status).toBe(400);
  });

  test('hooks on admin::user run, see no password, and can change or undo the write', async () => {
    const { seen, count } = await run(async (strapi) => {
      const [users, seen] = [strapi.service('admin::user'), []];
      const stop = strapi.db.lifecycles.subscribe(({ action, model, params, result }) => {
        if (model.uid !== 'admin::user') return;
        if (action === 'beforeCreate') params.data.firstname = 'Hooked';
        seen.push([action, params.data?.password ?? result?.firstname ?? null]);
        if (action === 'afterDelete') throw new Error('Kept');
      });
      const { id, email } = await users.create({ email: 'ida@example.com', password: 'long enough' });
      await users.updateById(id, { firstname: 'Ida' });
      await users.deleteById(id).catch(() => {});
      stop();
      return { seen, count: await users.count({ email }) };
    });
    expect(seen.join(' ')).toBe(
      'beforeCreate, afterCreate,Hooked beforeUpdate, afterUpdate,Ida beforeDelete, afterDelete,Ida',
    );
    expect(count).toBe(1);
  });

  if (dialect !== 'sqlite') return;

  const statusOf = async (method, path) => (await app.fetch(path, { method })).status;

  test("a handler's grant opens a route of another API only if the route names it", async () => {
    await run((strapi) => strapi.access.contentApi.grantAnonymous(['api::shelf.shelf.find']));
    expect([await statusOf('POST', '/api/borrowed'), await statusOf('POST', '/api/shared')]).toEqual([403, 200]);
  });

  test('where the Content API has no route, a read gets 404 and a write 405', async () => {
    expect([await statusOf('GET', '/api/shared'), await statusOf('POST', '/api/nowhere')]).toEqual([404, 405]);
  });

  test('the Content API counts several invalid fields in its message, and names them in the details', async () => {
    const body = JSON.stringify({ data: { width: 0, height: 0 } });
    const reply = await app.fetch('/api/shelfs', {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body,
    });
    const details = { errors: [{ path: ['width'] }, { path: ['height'] }] };
    expect((await reply.json()).error).toMatchObject({ status: 400, message: '2 errors occurred', details });
  });

  test('the members of strapi that plugins use', async () => {
    const results = await run(async (strapi) => {
      const uid = 'api::book.book';
      const { id } = await strapi.entityService.create('api::shelf.shelf', { data: { name: 'Top' } });
      const book = await strapi.entityService.create(uid, { data: { title: 'Ash', shelf: id } });
      strapi.entityService.decorate((inner) => ({
        findOne: async (...given) => ({ ...(await inner.findOne(...given)), decorated: true }),
      }));
      const params = { filters: { title: 'Ash' }, sort: 'shelf.name:desc', fields: 'title', populate: '*', limit: '1' };
      return [
        await strapi.entityService.load(uid, book, 'shelf', { fields: ['name'] }),
        await strapi.entityService.findOne(uid, book.id),
        await strapi.db.query(uid).findMany(strapi.get('query-params').transform(uid, params)),
        strapi.db.metadata.get(uid),
        [strapi.get('content-types').get(uid).uid, strapi.synced.includes(uid), strapi.get('db') === strapi.db],
      ];
    });
    expect(results).toMatchObject([
      { name: 'Top' },
      { title: 'Ash', decorated: true },
      [{ title: 'Ash', shelf: { name: 'Top' } }],
      { tableName: 'books', attributes: { createdAt: { columnName: 'created_at' } } },
      ['api::book.book', true, true],
    ]);
  });

  test("the Content API runs a plugin's sanitizers and validators", async () => {
    await run(async (strapi, { errors }) => {
      strapi.validators.add('content-api.input', () => ({ name }) => {
        if (!name) throw new errors.ValidationError('Name it');
      });
      strapi.sanitizers.add('content-api.input', () => (data) => ({ name: data.name.trim() }));
      strapi.sanitizers.add('content-api.output', (schema) => (shelf) => ({ [schema.modelName]: shelf.name }));
    });
    const headers = { 'content-type': 'application/json' };
    const post = (data) => app.fetch('/api/shelfs', { method: 'POST', headers, body: JSON.stringify({ data }) });
    expect((await post({})).status).toBe(400);
    expect((await post({ name: ' Low ' })).status).toBe(201);
    expect((await (await app.fetch('/api/shelfs?filters[name]=Low')).json()).data).toEqual([{ shelf: 'Low' }]);
  });

  test('an ES module gets every export of @strapi/utils', async () => {
    const [native, required] = await run(async (strapi, utils) => [
      await strapi.importFile(`${strapi.dirs.app.src}/native.mjs`),
      Object.keys(utils),
    ]);
    expect(native).toEqual(expect.arrayContaining(required));
  });

  test("yup has Strapi's methods and errors", async () => {
    const error = await run(async (_, { yup, validateYupSchema, errors }) => {
      const list = yup.array().uniqueProperty('name', 'repeats');
      const check = validateYupSchema(yup.object({ id: yup.strapiID(), slug: yup.string().isKebabCase(), list }));
      const error = await check({ id: 1, slug: 'A', list: [{ name: 'a' }, { name: 'a' }] }).catch((caught) => caught);
      return [
        error instanceof errors.YupValidationError,
        error.name,
        error.details.errors.map(({ path }) => path.join('/')).sort(),
      ];
    });
    expect(error).toEqual([true, 'ValidationError', ['list/0/name', 'list/1/name', 'slug']]);
  });

  test('visitors walk documents and queries', async () => {
    const results = await run((strapi, { traverse, traverseEntity, sanitize }) => {
      const place = { schema: strapi.getModel('api::book.book'), getModel: strapi.getModel };
      const { removePrivate } = sanitize.visitors;
      const book = { pin: 'x', shelf: { name: 'a', code: 'c', books: [{ pin: 'y' }] } };
      return Promise.all([
        traverseEntity(removePrivate, place)(book),
        sanitize.sanitizers.defaultSanitizeOutput(place, book),
        traverse.traverseQueryFilters(removePrivate, place, { $or: [{ shelf: { code: 1, name: { $in: ['a'] } } }] }),
        traverse.traverseQuerySort(sanitize.visitors.removePassword, place, 'pin:asc,shelf.name:desc'),
        traverse.traverseQueryPopulate(removePrivate, place, { shelf: { populate: ['code', 'books.shelf'] } }),
      ]);
    });
    expect(results).toEqual([
      { pin: 'x', shelf: { name: 'a', books: [{ pin: 'y' }] } },
      { shelf: { name: 'a', books: [{}] } },
      { $or: [{ shelf: { name: { $in: ['a'] } } }] },
      'shelf.name:desc',
      { shelf: { populate: ['books.shelf'] } },
    ]);
  });

  test('the small helpers', async () => {
    const results = await run(async (_, { pagination, providerFactory, strings, file, parseType }) => {
      const provider = providerFactory();
      provider.hooks.willRegister.register(({ value }) => (value.seen = true));
      await provider.register('a', {});
      return [
        provider.values(),
        await provider.register('a', {}).catch(({ message }) => message),
        pagination.withDefaultPagination({ page: 3, pageSize: 50 }, { maxLimit: 20 }),
        pagination.transformPagedPaginationInfo({ start: 10, limit: 5 }, 11),
        [strings.nameToSlug('Oak Tables'), strings.joinBy('/', '/a/', '/b/'), file.bytesToHumanReadable(2400)],
        parseType({ type: 'boolean', value: 't' }),
      ];
    });
    expect(results).toEqual([
      [{ seen: true }],
      'Duplicated item key: a',
      { start: 40, limit: 20 },
      { page: 3, pageSize: 5, pageCount: 3, total: 11 },
      ['oak-tables', '/a/b/', '2 KB'],
      true,
    ]);
  });
});
