import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Client as Client2, StreamableHTTPClientTransport as Transport2 } from '@modelcontextprotocol/client';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as Transport1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { CallToolResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { may } from '../admin/site.ts';
import { until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { startJobSite } from './site.ts';

const MODERN = { versionNegotiation: { mode: { pin: '2026-07-28' } } };

describe.each(dialects)('background tools on %s', (dialect) => {
  let site, agent;
  const clients = [];
  const tags = async (prefix) =>
    (await site.versions('tag')).draft
      .map(({ name }) => String(name))
      .filter((name) => name.startsWith(prefix))
      .sort();
  const outcomeOf = ({ jobId }, by = agent) => by.call('job_status', { jobId, wait: 30 });
  const reaches = ({ jobId }, done, by = agent) =>
    until(async () => (await by.call('job_status', { jobId })).progress?.done === done);
  async function connect(Client, Transport, options, { accessKey } = agent) {
    const client = new Client({ name: 'tasks', version: '1.0.0' }, options);
    const requestInit = { headers: { Authorization: `Bearer ${accessKey}` } };
    await client.connect(new Transport(new URL(`${site.app.url}/mcp`), { requestInit }));
    clients.push(client);
    await client.listTools();
    return client;
  }

  beforeAll(async () => {
    site = await startJobSite({ dialect });
    agent = await site.agent();
    await agent.tools();
  });
  afterAll(async () => {
    await Promise.all(clients.map((client) => client.close()));
    await site.stop();
  });

  test.each([
    ['make_tags', {}, { made: 2 }],
    ['strapi_form', {}, { made: 2 }],
    ['router', { action: 'tag' }, { made: 2 }],
    ['from_file', {}, { result: 2 }],
  ])('%s gives a job id, and the status tool its result', async (tool, more, result) => {
    const started = await agent.call(tool, { names: [`${tool} 1`, `${tool} 2`], ...more });
    expect(await outcomeOf(started)).toMatchObject({ tool, state: 'done', progress: { done: 2, total: 2 }, result });
    expect(await tags(tool)).toHaveLength(2);
    const [run] = (await site.owner.ok('GET', `/activity?name=${tool}`)).entries;
    expect((await site.owner.ok('GET', `/activity/${run.id}`)).detail.output).toEqual(result);
  });

  test("the audit trail hides a job's result from other admins", async () => {
    const auditor = await site.admin([may('read'), 'admin::audit-logs.read']);
    const [run] = (await auditor.ok('GET', '/activity?name=make_tags')).entries;
    const { detail } = await auditor.ok('GET', `/activity/${run.id}`);
    expect(detail).toMatchObject({ job: expect.any(Number), output: expect.stringMatching(/hidden/i) });
  });

  test('the gate refuses at the call, and a caller sees only its own jobs', async () => {
    const [reader, other] = [await site.agent({ adminPermissions: [may('read', 'tag')] }), await site.agent()];
    await expect(reader.call('make_tags', { names: ['x'] })).rejects.toThrow('Unknown tool');
    await expect(agent.call('make_tags', { names: 'x', hold_at: 'x' })).rejects.toThrow('Invalid arguments');
    const { jobId } = await agent.call('make_tags', { names: [] });
    await expect(other.call('job_status', { jobId, cancel: true })).rejects.toThrow('no job with this jobId');
    expect((await other.call('job_status')).jobs).toEqual([]);
    expect((await agent.call('job_status')).jobs[0]).toMatchObject({ jobId, tool: 'make_tags' });
    const code = 'return await tools.makeTags({ names: ["dry"] })';
    await expect(agent.call('execute', { code, dryRun: true })).rejects.toThrow('runs in the background');
  });

  test('output that does not fit fails the job, and both calls are audited', async () => {
    const outcome = await outcomeOf(await agent.call('wrong_output'));
    expect(outcome).toMatchObject({ state: 'failed', error: expect.stringContaining('error id') });
    expect(JSON.stringify(outcome)).not.toContain('SECRET');
    const { entries } = await site.owner.ok('GET', '/activity?name=wrong_output');
    expect(entries.filter(({ name }) => name === 'wrong_output').map(({ outcome }) => outcome)).toEqual([
      'error',
      'ok',
    ]);
  });

  test('a job that is cancelled, or whose token is revoked, writes nothing more', async () => {
    const doomed = await site.agent();
    const args = (prefix) => ({ names: [`${prefix} 1`, `${prefix} 2`], hold_at: 1, ignoresSignal: true });
    const [first, second] = [
      await agent.call('make_tags', args('stop a')),
      await doomed.call('make_tags', args('stop b')),
    ];
    await Promise.all([reaches(first, 1), reaches(second, 1, doomed)]);
    expect((await agent.call('job_status', { jobId: first.jobId, cancel: true })).state).toBe('cancelled');
    await site.owner.ok('DELETE', `/tokens/${doomed.id}`);
    const failed = async () => (await site.owner.ok('GET', '/jobs?state=failed')).jobs[0];
    await until(async () => /permissions changed/.test((await failed())?.error));
    expect(await tags('stop')).toEqual(['stop a 1', 'stop b 1']);

    const { id } = await failed();
    await site.owner.ok('POST', `/jobs/${id}/retry`);
    await until(async () => /revoked/.test((await failed())?.error));
    expect(await tags('stop')).toHaveLength(2);
  });

  test('an approval is asked at the call, and covers the job', async () => {
    const args = { names: ['held 1'] };
    const [, id] = /admin's approval, as (\w+)/.exec((await agent.attempt('held_tags', args)).content[0].text);
    await site.owner.ok('POST', `/approvals/${id}`, { decision: 'approved' });
    expect((await outcomeOf(await agent.call('held_tags', args))).state).toBe('done');
  });

  test("a job writes into the change set of its call, and a proposer's into its own", async () => {
    const { data: set } = await agent.call('create_change_set', { title: 'Tags' });
    const { presets } = await site.owner.ok('GET', '/catalog');
    const proposer = await site.agent({ adminPermissions: presets.proposer });
    for (const [by, more] of [
      [agent, { changeSet: set.id }],
      [proposer, {}],
    ]) {
      const started = await by.call('make_tags', { names: ['staged 1', 'staged 2'], ...more });
      const { changeSet } = started;
      expect(await outcomeOf(started, by)).toMatchObject({ state: 'done', result: { made: 2, changeSet } });
      expect((await by.call('get_change_set', { id: changeSet })).data.changes).toHaveLength(2);
    }
    expect(await tags('staged')).toEqual([]);
    await expect(proposer.call('from_file', { names: ['staged 3'] })).rejects.toThrow('transactional');
  });

  test('stopping the job of a scheduled merge takes the schedule back', async () => {
    const { id } = (await agent.call('create_change_set', { title: 'Later' })).data;
    await agent.create('tag', { name: 'later' }, { changeSet: id });
    await agent.call('merge_change_set', { id, at: new Date(Date.now() + 3_600_000).toISOString() });
    const [job] = (await site.owner.ok('GET', '/jobs?name=change-sets.merge')).jobs;
    await site.owner.ok('POST', `/jobs/${job.id}/cancel`);
    expect((await agent.call('get_change_set', { id })).data.state).toBe('submitted');
  });

  test('the panel names the admin who started an export', async () => {
    await site.owner.ok('POST', '/tables/export', { type: 'tag' });
    const { jobs } = await site.owner.ok('GET', '/jobs');
    const { admin } = await site.owner.ok('GET', '/session');
    expect(jobs.find(({ title }) => title === 'Export').owner).toContain(admin.firstname || admin.email);
  });

  test('a client of 2025-11-25 runs it as a task', async () => {
    const { tasks } = (await connect(Client1, Transport1)).experimental;
    const run = async (name, args) => {
      const messages = [];
      const options = { task: {} };
      for await (const message of tasks.callToolStream({ name, arguments: args }, undefined, options)) {
        messages.push(message);
        if (message.type === 'taskCreated') await tasks.getTaskResult(message.task.taskId, CallToolResultSchema);
      }
      return messages;
    };
    const messages = await run('make_tags', { names: ['old 1'] });
    expect(messages.at(-1).result.structuredContent).toEqual({ made: 1 });
    const { taskId } = messages[0].task;
    expect((await tasks.listTasks()).tasks[0]).toMatchObject({ taskId, status: 'completed' });
    await expect(tasks.cancelTask(taskId)).rejects.toThrow('already ended');
    await expect(tasks.getTask('none')).rejects.toThrow('Task not found');
    expect((await run('make_tags', {})).at(-1).error.message).toContain('Invalid arguments');
    expect((await run('list_tag', {})).at(-1).error.message).toContain('does not run as a task');
    const { jobId } = await agent.call('make_tags', { names: ['never'], hold_at: 0 });
    expect((await tasks.cancelTask(jobId)).status).toBe('cancelled');
  });

  test('the list of tasks goes on past a page of jobs that the caller may no longer see', async () => {
    const own = await site.agent();
    const { jobId } = await own.call('from_file', { names: [] });
    for (let count = 0; count < 50; count++) await outcomeOf(await own.call('make_tags', { names: [] }), own);
    await site.owner.ok('PUT', `/tokens/${own.id}`, { name: own.name, adminPermissions: [may('read', 'tag')] });
    const { tasks } = (await connect(Client1, Transport1, undefined, own)).experimental;
    const first = await tasks.listTasks();
    expect(first.tasks).toEqual([]);
    expect((await tasks.listTasks(first.nextCursor)).tasks).toMatchObject([{ taskId: jobId }]);
  });

  test('a client of 2026-07-28 gets a task only if it has the extension', async () => {
    const tasks = new TasksClientExtension();
    const client = await connect(Client2, Transport2, { ...MODERN, extensions: [tasks] });
    expect(client.getServerCapabilities().extensions).toHaveProperty(['io.modelcontextprotocol/tasks']);
    const start = async (name, args = {}) => (await tasks.callTool({ name, arguments: args })).task.taskId;
    const finish = async (...call) => tasks.waitFor(await start(...call), { pollIntervalMs: 20 });
    expect(await finish('make_tags', { names: ['new 1'] })).toMatchObject({
      status: 'completed',
      result: { structuredContent: { made: 1 } },
    });
    const refused = await finish('make_tags', { names: ['refused'] });
    expect(refused).toMatchObject({ status: 'completed', result: { isError: true } });
    const crashed = await start('wrong_output');
    await until(async () => (await tasks.get(crashed)).status === 'failed');
    expect((await tasks.get(crashed)).error).toEqual({ code: -32603, message: expect.stringContaining('error id') });
    const taskId = await start('make_tags', { names: ['new 2', 'new 3'], hold_at: 1 });
    await until(async () => (await tasks.get(taskId)).statusMessage === '1 of 2: Tagging');
    await tasks.update(taskId, {});
    await tasks.cancel(taskId);
    expect((await tasks.get(taskId)).status).toBe('cancelled');
    await expect(tasks.get('none')).rejects.toThrow('Task not found');

    const plain = await connect(Client2, Transport2, MODERN);
    const { structuredContent } = await plain.callTool({ name: 'make_tags', arguments: { names: [] } });
    expect((await outcomeOf(structuredContent)).state).toBe('done');
  });

  test('an action sends one cache.revalidate, and a provisional one is stored with its write', async () => {
    const received = [];
    const receiver = createServer(
      (request, response) => void json(request).then((body) => received.push(body) && response.end()),
    );
    await once(receiver.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${receiver.address().port}`;
    const hook = await site.owner.ok('POST', '/webhooks', {
      name: 'cache',
      url,
      headers: {},
      events: ['cache.revalidate'],
      isEnabled: true,
    });
    const messages = async () => (await site.owner.ok('GET', `/webhooks/${hook.id}/deliveries`)).deliveries;
    await agent.call('retag', { name: 'quiet', ending: 'nothing' });
    await agent.call('retag', { name: 'loud', ending: 'report' });
    await until(() => received.length > 0);
    receiver.close().closeAllConnections();
    expect(received).toEqual([
      { event: 'cache.revalidate', createdAt: expect.any(String), action: 'RETAG', tags: ['tags', 'loud'], paths: [] },
    ]);
    expect(await messages()).toHaveLength(1);

    // The server dies between the action's write and its report.
    await agent.attempt('retag', { name: 'lost', ending: 'die' });
    await site.app.restart();
    const [{ id }] = await messages();
    expect((await site.owner.ok('GET', `/webhooks/${hook.id}/deliveries/${id}`)).message).toMatchObject({
      action: 'RETAG',
      isIncomplete: true,
    });
  });

  test('a restart resumes a job from its checkpoint, although its handler returned early', async () => {
    const before = await site.connect(agent.accessKey);
    const started = await before.call('make_tags', { names: ['resume 1', 'resume 2', 'resume 3'], hold_at: 2 });
    await reaches(started, 2, before);
    await site.app.restart();
    expect(await outcomeOf(started, await site.connect(agent.accessKey))).toMatchObject({
      state: 'done',
      result: { made: 3 },
    });
    expect(await tags('resume')).toHaveLength(3);
  });
});
