import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Access, accessContentTypes } from '../../packages/access/index.ts';
import { dialects, openScratch } from '../support/databases.ts';
import { loadContent, pluck, type, uid } from './support.ts';

describe.each(dialects)('admin users as content on %s', (dialect) => {
  let scratch, access, content, ida, max;
  beforeAll(async () => {
    scratch = await openScratch(dialect);
    access = new Access(scratch.db, { contentTypes: {}, components: {} });
    await access.migrate();
    const add = (firstname, roles, more) =>
      access.users.create({ email: `${firstname}@example.com`, firstname, roles, isActive: true, ...more });
    ida = await add('ida', ['super-admin', 'editor'], { password: 'long enough' });
    max = await add('Max', ['editor']);
    await add('none', [], { blocked: true });
    content = await loadContent(scratch.db, {
      components: [],
      contentTypes: [type('task', { assignee: { type: 'relation', relation: 'oneToOne', target: 'admin::user' } })],
      external: accessContentTypes(scratch.db.dialect),
    });
  });
  afterAll(() => scratch.close());

  test('users are read with filters, sorts and their roles, and never with a hash', async () => {
    const users = content.query('admin::user');
    const { roles, ...found } = await users.findOne({ where: { email: 'ida@example.com' }, populate: ['roles'] });
    expect(found).toMatchObject({ id: ida.id, isActive: true, blocked: false, createdAt: ida.createdAt });
    expect(JSON.stringify(found)).not.toMatch(/password|scrypt/);
    expect(pluck(roles, 'code')).toEqual(['strapi-super-admin', 'strapi-editor']);
    const editors = await users.findMany({ where: { roles: { code: 'strapi-editor' } }, orderBy: 'firstname' });
    expect(pluck(editors, 'firstname')).toEqual(['ida', 'Max']);
    expect((await users.findOne({ where: { blocked: true }, populate: true })).roles).toEqual([]);
    await expect(users.findMany({ where: { password: { $startsWith: 's' } } })).rejects.toThrow('Invalid key password');
  });

  test('roles are read with their users', async () => {
    const roles = await content.query('admin::role').findMany({ where: { users: { id: max.id } }, populate: 'users' });
    expect(roles.map(({ name, users }) => [name, pluck(users, 'id')])).toEqual([['Editor', [ida.id, max.id]]]);
  });

  test('a write names the service to use', async () => {
    const users = content.query('admin::user');
    for (const write of ['create', 'update', 'delete'])
      await expect(users[write]({ where: { id: ida.id }, data: {} })).rejects.toThrow("strapi.service('admin::user')");
  });

  test('a document links to a user, which only those who may read users see', async () => {
    await content.documents(uid('task')).create({ data: { assignee: max.id } });
    const params = { filters: { assignee: { email: 'max@example.com' } }, populate: 'assignee' };
    const read = ({ ability }) => {
      const guard = content.guardFor(ability);
      const grants = (action, model) => (model.external ? guard.grants(action, model) : [{}]);
      return content.documents.as({ grants })(uid('task')).findFirst(params);
    };
    expect((await read(await access.callerForUser(ida.id))).assignee.firstname).toBe('Max');
    await expect(read(await access.callerForUser(max.id))).rejects.toThrow('Invalid key assignee');
  });
});
