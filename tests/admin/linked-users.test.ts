import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { may, startSite, uid } from './site.ts';
import { OWNER, signIn } from './support.ts';

const link = (relation, target) => ({ type: 'relation', relation, target });
const files = {
  'src/api/task/content-types/task/schema.json': {
    collectionName: 'tasks',
    info: { singularName: 'task', pluralName: 'tasks', displayName: 'Task' },
    options: { draftAndPublish: true },
    attributes: {
      title: { type: 'string' },
      assignee: link('oneToOne', 'admin::user'),
      teams: link('oneToMany', 'admin::role'),
      review: { type: 'component', component: 'work.review' },
    },
  },
  'src/components/work/review.json': { attributes: { by: link('oneToOne', 'admin::user') } },
};
const TASKS = `/content/${uid('task')}`;
const USER_FIELDS = /ida@example|scrypt|"password"|isActive|blocked/;

describe.each(dialects)('links to admin users on %s', (dialect) => {
  let site, userId, ida, task, values;
  const run = async (...args) => {
    const { code, stdout, stderr } = await site.app.cli(args);
    expect([code, code && stderr]).toEqual([0, 0]);
    return stdout + stderr;
  };

  beforeAll(async () => {
    site = await startSite({ dialect, files });
    const role = await site.owner.ok('POST', '/roles', { name: 'Sweeper', permissions: [] });
    const user = { email: 'ida@example.com', firstname: 'Ida', password: 'a long password', roles: [role.id] };
    userId = (await site.owner.ok('POST', '/users', user)).id;
    [ida] = await site.owner.ok('GET', '/content/admin::user/links?q=ida');
    const [editors] = await site.owner.ok('GET', '/content/admin::role/links?q=edit');
    const [assignee, team] = [ida, editors].map(({ documentId }) => ({ documentId }));
    const data = { title: 'Sweep', assignee, teams: [team], review: { by: assignee } };
    const saved = await site.owner.ok('PUT', `${TASKS}/documents/new`, { data, expectedVersion: null, publish: true });
    [task, values] = [`${TASKS}/documents/${saved.documentId}`, saved.values];
  });
  afterAll(() => site?.stop());

  /** All that the panel shows of the task. */
  async function screens(admin) {
    const history = await admin.ok('GET', `${task}/history`);
    const paths = [task, `${TASKS}/documents`, `${TASKS}/comparison?to=${history.current.id}`];
    return JSON.stringify([history, ...(await Promise.all(paths.map((each) => admin.ok('GET', each))))]);
  }

  test('the panel picks, shows and filters by a user, and gives no more than their name', async () => {
    expect(values).toMatchObject({ assignee: { title: 'Ida' }, teams: [{ title: 'Editor' }], review: { by: ida } });
    const filters = JSON.stringify([{ path: 'assignee.firstname', operator: '$eq', value: 'Ida' }]);
    expect((await site.owner.ok('GET', `${TASKS}/documents?filters=${filters}`)).total).toBe(1);
    expect(await screens(site.owner)).not.toMatch(USER_FIELDS);
  });

  test('an admin who may not read users learns nothing of them, and keeps the links when saving', async () => {
    const editor = await site.admin([may('read', 'task'), may('update', 'task')]);
    expect(await screens(editor)).not.toMatch(new RegExp(`Ida|assignee|${ida.documentId}`));
    for (const type of ['admin::user', 'admin::role', 'api::none.none'])
      expect((await editor.send('GET', `/content/${type}/links`)).status).toBe(404);
    const { saved, values: shown } = await editor.ok('GET', task);
    await editor.ok('PUT', task, { data: shown, expectedVersion: saved.version });
    expect((await site.owner.ok('GET', task)).values).toEqual(values);
  });

  test('a backup keeps the links', async () => {
    await run('backup', 'site.tar.gz');
    await site.app.halt();
    await run('restore', 'site.tar.gz', '--force');
    await site.app.start();
    expect((await (await signIn(site.app, OWNER)).ok('GET', task)).values).toEqual(values);
  });

  test('an export holds nothing of the users, and it and the import say so', async () => {
    const note = /Skipped links of api::task.task.assignee, since an archive holds no admin users or roles/;
    expect(await run('export', '-f', 'site', '--no-encrypt', '--no-compress')).toMatch(note);
    const archive = fs.readFileSync(path.join(site.app.dir, 'site.tar'), 'utf8');
    expect(archive).not.toMatch(new RegExp(`ida@example|scrypt|Ida|${ida.documentId}`));
    expect(await run('import', '-f', 'site.tar', '--force')).toMatch(/Left api::task.task.assignee empty/);
    const imported = await (await signIn(site.app, OWNER)).ok('GET', task);
    expect(imported.values).toMatchObject({ title: 'Sweep', assignee: null, teams: [], review: { by: null } });
  });

  test('a link to a user who is deleted shows as none', async () => {
    const owner = await signIn(site.app, OWNER);
    const { saved } = await owner.ok('GET', task);
    await owner.ok('PUT', task, { data: { assignee: ida.documentId }, expectedVersion: saved.version });
    await owner.ok('DELETE', `/users/${userId}`);
    expect((await owner.ok('GET', task)).values.assignee).toBeNull();
    expect(await screens(owner)).not.toMatch(/Ida/);
  });
});
