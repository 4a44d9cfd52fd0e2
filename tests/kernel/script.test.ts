import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { createApp } from '../support/app.ts';

const ENTRY = new URL('../../dist/packages/mortise/index.js', import.meta.url).href;

test("a script opens an app without listening, uses Strapi's helpers, and ends by itself", async () => {
  const script = `
    import * as mortise from '${ENTRY}';
    const app = await mortise.createStrapi(await mortise.compileStrapi()).load();
    const events = [];
    app.eventHub.once('saved', (value) => events.push(value));
    await app.eventHub.emit('saved', 1);
    await app.eventHub.emit('saved', 2);
    const double = async (value) => value * 2;
    console.log(JSON.stringify({
      isGlobal: app === globalThis.strapi,
      isListening: app.server.httpServer.listening,
      events,
      added: app.add('clock', (host) => ({ isHost: host === app })).get('clock'),
      stamped: mortise.setCreatorFields({ user: { id: 7 }, isEdition: true })({ title: 'A' }),
      piped: await mortise.async.pipe(double, double)(1),
      mapped: await mortise.async.map([1, 2, 3], double, { concurrency: 2 }),
    }));
    await app.destroy();`;
  const cron = `module.exports = { cron: { enabled: true, tasks: { '* * * * * *'() {} } } };`;
  const app = await createApp({ files: { 'script.mjs': script, 'config/server.js': cron } });
  app.write({ 'config/database.cjs': null });
  try {
    const { stdout } = await promisify(execFile)(process.execPath, ['script.mjs'], { cwd: app.dir, timeout: 60_000 });
    expect(JSON.parse(stdout)).toEqual({
      isGlobal: true,
      isListening: false,
      events: [1],
      added: { isHost: true },
      stamped: { title: 'A', updatedBy: 7 },
      piped: 4,
      mapped: [2, 4, 6],
    });
  } finally {
    await app.stop();
  }
});
