import type { Migration } from 'mortise-cms/internal';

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
];
