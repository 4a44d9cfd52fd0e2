import { DAY_MS, type Migration } from 'mortise-cms/internal';
import { describeCode } from './failures.ts';

export const migrations: Migration[] = [
  async (knex, db) => {
    await knex.schema.createTable('mortise_webhooks', (table) => {
      table.specificType('id', db.dialect.serialKey);
      table.text('definition').notNullable();
      table.text('secret').notNullable();
    });
    await knex.schema.createTable('mortise_webhook_deliveries', (table) => {
      table.specificType('id', db.dialect.serialKey);
      table.bigInteger('webhook_id').notNullable();
      for (const name of ['message_id', 'event', 'body']) table.text(name).notNullable();
      table.bigInteger('created_at').notNullable();
      table.integer('attempts').notNullable();
      // Any node may claim the message from this time on. It is null once delivery has been given up.
      table.bigInteger('due_at');
      table.text('error');
      table.index(['webhook_id', 'due_at', 'id'], 'mortise_webhook_deliveries_due');
    });
  },
  // Messages become jobs, with their ids, attempts and times.
  async (_knex, db) => {
    const old = 'mortise_webhook_deliveries';
    const codes = `select distinct error from ${old} where error not like 'The receiver answered%'`;
    for (const { error } of await db.select<{ error: string }>(codes))
      await db.write(`update ${old} set error = ? where error = ?`, [describeCode(error), error]);
    await db.write(
      `insert into mortise_jobs (queue, title, state, due_at, expires_at, created_at, attempts, failures, error, input)
       select 'webhooks.deliver ' || webhook_id, event, case when due_at is null then 'failed' else 'waiting' end, due_at,
         case when due_at is null then created_at + ${7 * DAY_MS} end, created_at, attempts, attempts, error,
         '{"id":"' || message_id || '","message":' || body || '}'
       from ${old} order by id`,
    );
    await db.write(`drop table ${old}`);
  },
];
