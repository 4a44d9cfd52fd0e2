import type { Migration } from 'mortise-cms/internal';

export const migrations: Migration[] = [
  async (knex) => {
    await knex.schema
      .createTable('mortise_sign_in_attempts', (table) => {
        table.text('key_hash').primary();
        table.integer('attempts').notNullable();
        table.bigInteger('expires_at').notNullable().index();
      })
      .createTable('mortise_setup_links', (table) => {
        table.text('secret_hash').primary();
        table.bigInteger('expires_at').notNullable();
      });
  },
  (knex) =>
    knex.schema.createTable('mortise_password_links', (table) => {
      table.text('secret_hash').primary();
      table.bigInteger('user_id').notNullable();
      table.text('credentials').notNullable();
      table.bigInteger('expires_at').notNullable();
    }),
];
