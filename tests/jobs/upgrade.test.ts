import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, describe, expect, test } from '@jest/globals';
import { openDatabase } from '../../packages/database/index.ts';
import { createApp, until } from '../support/app.ts';
import { dialects, memoryLog } from '../support/databases.ts';
import { migrations as searchMigrations } from '../../dist/server/src/plugins/search/engines.js';
import { migrations as webhookMigrations } from '../../dist/server/src/plugins/webhooks/tables.js';

const BODY = '{"event":"entry.create","entry":{"name":"Zoë \\"quoted\\""}}';

describe.each(dialects)('pending work of the queues that jobs replaced, on %s', (dialect) => {
  const received = [];
  const receiver = createServer(
    (request, response) =>
      void text(request).then((body) => received.push([request.headers['webhook-id'], body]) && response.end()),
  );
  const apps = [];
  afterAll(async () => {
    for (const app of apps) await app.stop();
    receiver.close().closeAllConnections();
  });
  async function inDatabase(app, work) {
    const db = await openDatabase(app.database.config, { appDir: app.dir, log: memoryLog() });
    return work(db).finally(() => db.close());
  }

  test('is carried over, kept by a backup, left alone by commands, and done by a server', async () => {
    await once(receiver.listen(0, '127.0.0.1'), 'listening');
    apps.push(await createApp({ dialect }), await createApp({ dialect }));
    const [old, restored] = apps;
    await inDatabase(old, async (db) => {
      await db.migrate('webhooks', webhookMigrations.slice(0, 1));
      await db.migrate('search', searchMigrations.slice(0, 1), { derived: true });
      const url = `http://127.0.0.1:${receiver.address().port}`;
      const definition = { name: 'old', url, headers: {}, events: [], contentTypeEvents: {}, isEnabled: true };
      await db.write(`insert into mortise_webhooks (definition, secret) values (?, 'whsec_AAAA')`, [
        JSON.stringify(definition),
      ]);
      for (const [id, dueAt, error] of [
        ['msg_1', Date.now(), null],
        ['msg_2', null, 'UND_ERR_SOCKET'],
      ])
        await db.write(
          `insert into mortise_webhook_deliveries (webhook_id, message_id, event, body, created_at, attempts, due_at, error)
           values (1, ?, 'entry.create', ?, ?, 1, ?, ?)`,
          [id, BODY, Date.now(), dueAt, error],
        );
      await db.write(`insert into mortise_search_stale (type, row_id) values ('api::gone.gone', 7)`);
    });
    expect((await old.cli(['webhook', 'list'])).stdout).toMatch(/1\s+1\s+The receiver closed the connection/);
    const stale = await inDatabase(old, (db) =>
      db.select(`select queue, input from mortise_jobs where state = 'batched'`),
    );
    expect(stale).toEqual([{ queue: 'search.index api::gone.gone', input: '7' }]);
    const archive = `${old.dir}/backup.tar.gz`;
    expect(await old.cli(['backup', archive])).toMatchObject({ code: 0 });
    expect(await restored.cli(['restore', archive])).toMatchObject({ code: 0 });
    expect(received).toEqual([]);

    await restored.start();
    await until(() => received.length > 0);
    expect(received).toEqual([['msg_1', BODY]]);
  });
});
