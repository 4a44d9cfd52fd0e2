import { execFileSync } from 'node:child_process';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { startApp, until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { clientOf } from './client.ts';
import { magazine } from './magazine.ts';

function hooks(strapi, { z, errors }) {
  const events = [];
  const stragglers = { release: [] };
  const add = (name, rest) =>
    strapi.ai.mcp.registerTool({ name, description: name, permissions: [], kind: 'read', ...rest });
  const tag = (name) => strapi.documents('api::tag.tag').create({ data: { name } });
  const rename = () => strapi.db.connection.raw("update tags set name = 'late'");
  strapi.eventHub.on('entry.create', ({ entry }) => events.push(entry.name));
  strapi.eventHub.on('cache.revalidate', ({ tags }) => events.push(...tags));
  strapi.ai.mcp.registerAction({
    name: 'TOUCH',
    permissions: [],
    handler: (name, { revalidate }) => revalidate({ tags: [name] }),
  });
  add('touch', { inputSchema: { name: z.string() }, handler: ({ name }, { runAction }) => runAction('TOUCH', name) });
  add('events', { handler: () => events });
  add('send_mail', { kind: 'write', handler: () => void events.push('mail') });
  add('audit', { inputSchema: { name: z.string() }, handler: (filter) => strapi.audit.list(filter) });
  add('subscribe', {
    inputSchema: { url: z.string() },
    handler: ({ url }) => strapi.get('webhookStore').createWebhook({ name: 'hook', url, events: ['entry.create'] }),
  });
  add('fails_halfway', {
    kind: 'write',
    transactional: true,
    handler: () => tag('half').then(() => Promise.reject(new errors.ApplicationError('Broke.'))),
  });
  add('straggle', {
    handler() {
      const released = new Promise((resolve) => stragglers.release.push(resolve));
      return (stragglers.ended = released.then(() => Promise.allSettled([tag('late'), rename()])));
    },
  });
  add('release', { handler: () => Promise.allSettled([stragglers.release.pop()(), stragglers.ended]) });
  const pause = { reached: 0, ended: Promise.resolve(), end() {} };
  add('hold', {
    handler: () => void Object.assign(pause, { reached: 0, ended: new Promise((end) => (pause.end = end)) }),
  });
  add('pause', { handler: () => (pause.reached++, pause.ended) });
  add('paused', { handler: () => ({ count: pause.reached }) });
  add('resume', { handler: () => pause.end() });
  add('narrow_spare', {
    async handler() {
      await strapi.access.tokens.update((await strapi.access.tokens.get('spare')).id, { adminPermissions: [] });
    },
  });
}

const mcp = {
  enabled: true,
  codeMode: { computeMs: 1500, maxCalls: 150, atomicMs: 1500 },
  domains: { '*': { approval: { delete_tag: 'confirm', publish: 'admin' } } },
};

describe.each(dialects)('on %s', (dialect) => {
  let app, client;
  beforeAll(async () => {
    const files = { ...magazine(hooks), 'config/server.js': `module.exports = ${JSON.stringify({ mcp })}` };
    client = clientOf((app = await startApp({ files, dialect })));
  });
  afterAll(() => app?.stop());

  const create = (name) => `await tools.createTag({ data: { name: '${name}' } });`;
  const tagsNamed = async (...names) =>
    (await client.value('list_tag', { filters: { name: { $in: names } } })).results.map(({ name }) => name);
  const audit = async (name) => JSON.parse(await client.value('audit', { name }));

  test('a script in TypeScript calls tools by either name, and gives what it returns and logs', async () => {
    const code = `const count = (page: { results: unknown[] }): number => page.results.length;
      console.log('hello', { a: 1 });
      return [count(await tools.listArticle({ pageSize: 3 })), count(await tools.list_author())];`;
    expect(await client.value('execute', { code })).toEqual({ result: [3, 1], logs: ['hello {"a":1}'] });
  });

  test('each call has its own audit entry, under that of the script', async () => {
    await client.script('await tools.listGuide(); await tools.listGuide()');
    const [[script], calls] = [await audit('execute'), await audit('list_guide')];
    expect(calls.map(({ parentCallId, tokenName }) => [parentCallId, tokenName])).toEqual(
      Array(2).fill([script.callId, 'full']),
    );
  });

  test('a forbidden tool reads as one that does not exist', async () => {
    const told = async (name) =>
      (await client.refusal('execute', { code: `await tools.${name}()` }, { token: 'titles' })).replaceAll(
        name,
        'NAME',
      );
    expect(await told('createAuthor')).toBe(await told('createAuthox'));
    expect(await client.refusal('execute', { code: 'await tools.listArticles()' })).toMatch(
      /Did you mean "listArticle"/,
    );
    expect(await client.script('return Object.keys(tools).join()', { token: 'titles' })).not.toMatch(
      /author|create|execute/i,
    );
    expect(await client.refusal('execute', { code: 'await tools.execute({ code: "" })' })).toMatch(
      /calls tools directly/,
    );
  });

  test('an error gives the line, and the calls that had written', async () => {
    const code = `${create('kept')}\nawait tools.createTag({ data: { name: 'previewed' }, dryRun: true });\n${create('kept')}`;
    const told = await client.refusal('execute', { code });
    const [{ documentId }] = (await client.value('list_tag', { filters: { name: 'kept' } })).results;
    expect(told).toMatch(new RegExp(`^The script failed at line 3: [^]*written \\(1\\)[^]*create_tag.*${documentId}`));
  });

  test('calls in a script are not cut to size, but what it returns is limited', async () => {
    const code = `const data = { title: 'Long', body: 'x'.repeat(150000) };
      const { documentId } = (await tools.createArticle({ data })).data;
      const { body } = (await tools.getArticle({ documentId })).data;`;
    expect(await client.script(`${code} return body.length`)).toBe(150_000);
    expect(await client.refusal('execute', { code: `${code} return body` })).toMatch(
      /limit is 35000[^]*create_article/,
    );
  });

  test('the limits come from config', async () => {
    expect(await client.refusal('execute', { code: 'for (;;);' })).toMatch(/more than 1.5 s/);
    expect(await client.refusal('execute', { code: 'for (;;) await tools.events()' })).toMatch(/more than 150 calls/);
  });

  test('a permission that is taken away stops a running script', async () => {
    const code = 'await tools.listTag(); await tools.narrowSpare(); return tools.listTag()';
    expect(await client.refusal('execute', { code }, { token: 'spare' })).toMatch(/permissions changed/);
  });

  test('an atomic script keeps all or nothing, and only what is kept is announced', async () => {
    const hooked = [];
    const receiver = createServer((request, response) => {
      void json(request).then(({ entry }) => response.end(String(hooked.push(entry.name))));
    }).listen(0, '127.0.0.1');
    try {
      await until(() => receiver.address());
      await client.value('subscribe', { url: `http://127.0.0.1:${receiver.address().port}` });
      const failing = `${create('lost')} if ((await tools.listTag({ filters: { name: 'lost' } })).results[0]) throw new Error('Seen.')`;
      expect(await client.refusal('execute', { code: failing, atomic: true })).toMatch(/Seen\.[^]*rolled back/);
      expect((await audit('create_tag'))[0]).toMatchObject({
        outcome: 'ok',
        detail: { rolledBack: true },
        args: { data: { name: 'lost' } },
      });
      await client.value('execute', { code: `${create('tried')} await tools.touch({ name: 'tried' })`, dryRun: true });
      const both = "await Promise.all(['one', 'two'].map((name) => tools.createTag({ data: { name } })))";
      await client.value('execute', { code: both, atomic: true });
      expect(await tagsNamed('lost', 'tried', 'one', 'two')).toHaveLength(2);
      await until(() => hooked.length >= 2);
      expect(hooked.sort((a, b) => a.localeCompare(b))).toEqual(['one', 'two']);
      expect(await client.value('events')).toMatch(/^(?!.*(lost|tried)).*"one","two"/);
    } finally {
      receiver.close();
    }
  });

  const article = async (data) => (await client.value('create_article', { data })).data.documentId;
  const viewsOf = async (documentId) => (await client.value('get_article', { documentId })).data.views;

  /** Runs `meanwhile` while the script waits in `tools.pause()`, and gives the script's result. */
  async function whilePaused(request, meanwhile, options) {
    await client.value('hold');
    const running = client.value('execute', request, options);
    await until(async () => (await client.value('paused')).count > 0);
    await meanwhile();
    await client.value('resume');
    return (await running).result;
  }

  test('atomic scripts that run together all succeed, as if one ran after another', async () => {
    const documentId = await article({ title: 'Counter' });
    const together = (code) =>
      Promise.all(Array.from({ length: 8 }, () => client.value('execute', { code, atomic: true })));
    await together(`const documentId = '${documentId}';
      await tools.updateArticle({ documentId, data: { views: (await tools.getArticle({ documentId })).data.views + 1 } })`);
    expect(await viewsOf(documentId)).toBe(8);
    await together(`const { total } = (await tools.listArticle({ filters: { title: 'Seat' } })).pagination;
      await tools.createArticle({ data: { title: 'Seat', views: total } })`);
    const { results } = await client.value('list_article', { filters: { title: 'Seat' }, sort: 'views' });
    expect(results.map(({ views }) => views)).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
  });

  test('an atomic script does not overwrite a plain write that came after its read', async () => {
    const documentId = await article({ title: 'Raced' });
    const code = `const documentId = '${documentId}'; const { views } = (await tools.getArticle({ documentId })).data;
      await tools.pause(); await tools.updateArticle({ documentId, data: { views: views + 1 } })`;
    await whilePaused({ code, atomic: true }, () =>
      client.value('update_article', { documentId, data: { views: 10 } }),
    );
    expect(await viewsOf(documentId)).toBe(11);
  });

  // On SQLite no other write gets in once a script has written.
  if (dialect === 'postgres')
    test("nor one to a document that the script's own writes moved onto a page", async () => {
      const [, documentId] = [await article({ title: 'Queued' }), await article({ title: 'Queued' })];
      const code = `for (const isLast of [false, true]) {
        const [next] = (await tools.listArticle({ filters: { title: 'Queued' }, sort: 'id', pageSize: 1 })).results;
        if (isLast) await tools.pause();
        await tools.updateArticle({ documentId: next.documentId, data: { title: 'Done', views: next.views + 1 } });
      }`;
      await whilePaused({ code, atomic: true }, () =>
        client.value('update_article', { documentId, data: { views: 10 } }),
      );
      expect(await viewsOf(documentId)).toBe(11);
    });

  test.each([
    ['atomic', 'reader'],
    ['dryRun', 'reader'],
    ['atomic', 'full'],
  ])(
    'a script with %s and the token %s that writes nothing holds up no writer, and sees one moment',
    async (mode, token) => {
      const code = `const count = async () => (await tools.listArticle()).pagination.total; const before = await count();
      try { await tools.createArticle({ data: { views: -1 }, locale: 7 }); } catch {}
      await tools.pause(); return (await count()) - before`;
      expect(await whilePaused({ code, [mode]: true }, () => article({ title: 'Beside' }), { token })).toBe(0);
    },
  );

  test('a dry run reports its changes', async () => {
    const code = `const [{ documentId }] = (await tools.listArticle({ filters: { title: 'Article 1' } })).results;
      await tools.updateArticle({ documentId, data: { views: 7 } }); return documentId;`;
    const { result: documentId, changes } = await client.value('execute', { code, dryRun: true });
    const documents = [{ action: 'update', type: 'api::article.article', documentId, fields: ['views'] }];
    expect(changes).toEqual([{ tool: 'update_article', documents }]);
    expect((await client.value('get_article', { documentId })).data.views).toBe(613);
  });

  test.each(['atomic', 'dryRun'])('%s refuses what cannot be rolled back, and what needs approval', async (mode) => {
    expect(await client.refusal('execute', { code: 'await tools.sendMail()', [mode]: true })).toMatch(
      /cannot be rolled back/,
    );
    expect(await client.value('events')).not.toMatch(/mail/);
    const code = 'await tools.publishArticle({ documentId: (await tools.listArticle()).results[0].documentId })';
    expect(await client.refusal('execute', { code, [mode]: true })).toMatch(/needs approval/);
  });

  test('a failed write leaves nothing in an atomic script, whether it is caught or not awaited', async () => {
    await client.value('execute', {
      code: `await tools.failsHalfway().catch(() => {}); ${create('after')}`,
      atomic: true,
    });
    await client.refusal('execute', { code: `${create('hasty')} tools.failsHalfway();`, atomic: true });
    expect(await tagsNamed('half', 'after', 'hasty')).toEqual(['after']);
  });

  test('at its deadline an atomic script lets go of its locks, and a call that outlives it writes nothing', async () => {
    const told = await client.refusal('execute', { code: `${create('slow')} await tools.straggle()`, atomic: true });
    expect(told).toMatch(/more than 1.5 s. Do less[^]*holds locks.*create_change_set/);
    await client.value('create_tag', { data: { name: 'bystander' } });
    await client.value('release');
    await client.value('create_tag', { data: { name: 'next' } });
    expect(await tagsNamed('slow', 'late', 'next')).toEqual(['next']);
  });

  test('a script cannot confirm for the user, but may use a code that the user has seen', async () => {
    const { documentId } = (await client.value('create_tag', { data: { name: 'doomed' } })).data;
    const remove = (code) => `tools.deleteTag({ documentId: '${documentId}', confirmationCode: ${code} })`;
    const sly = `const code = await ${remove('undefined')}.catch((e) => /Code": "(\\w+)/.exec(e.message)[1]); await ${remove('code')}`;
    const [, code] = /Code": "(\w+)/.exec(await client.refusal('execute', { code: sly }));
    expect(await tagsNamed('doomed')).toEqual(['doomed']);
    await client.script(`await ${remove(`'${code}'`)}`);
    expect(await tagsNamed('doomed')).toEqual([]);
  });

  test('the signatures are valid TypeScript, and tell right calls from wrong ones', async () => {
    const signatures = await client.value('describe-tools', {
      names: ['list_article', 'updateArticle'],
      query: 'guide',
    });
    const uses = `const { results } = await tools.listArticle({ status: 'draft' });
      export const views: number | null | undefined = results[0].views;
      // @ts-expect-error
      await tools.updateArticle({ documentId: '', data: { stage: 'done' } });`;
    app.write({
      'typed/use.mts': `${signatures}\n${uses}`,
      'typed/tsconfig.json': { compilerOptions: { strict: true, noEmit: true, module: 'nodenext', types: [] } },
    });
    expect(execFileSync('node_modules/.bin/tsc', ['-p', `${app.dir}/typed`], { encoding: 'utf8' })).toBe('');
    expect(await client.value('describe-tools', {}, { token: 'titles' })).toMatch(
      /^(?![^]*(views|createArticle))[^]*listArticle\(/,
    );
  });
});
