import type { Migration } from 'mortise-cms/internal';

export const migrations: Migration[] = [
  async (knex) => {
    await knex.schema
      .createTable('mortise_oauth_records', (table) => {
        table.text('kind').notNullable();
        table.text('id_hash').notNullable();
        table.text('payload').notNullable();
        table.bigInteger('token_id').index();
        table.bigInteger('expires_at').notNullable().index();
        table.bigInteger('used_at');
        table.primary(['kind', 'id_hash']);
      })
      .createTable('mortise_oauth_keys', (table) => {
        table.text('name').primary();
        table.text('value').notNullable();
      });
  },
];
