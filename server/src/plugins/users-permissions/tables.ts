import type { Migration } from 'mortise-cms/internal';

export const migrations: Migration[] = [
  async (knex) => {
    await knex.schema
      .createTable('mortise_member_credentials', (table) => {
        table.bigInteger('user_id').primary();
        // This digest reveals a change that was made with SQL or by an import.
        table.text('digest').notNullable();
        table.bigInteger('sessions_ended_at').notNullable();
      })
      .createTable('mortise_member_sessions', (table) => {
        table.text('session_id').primary();
        // Only the newest refresh token of a session has this id.
        table.text('token_id').notNullable();
        table.text('user_id').notNullable().index();
        table.text('device_id');
        table.text('type').notNullable();
        table.text('metadata').notNullable();
        table.bigInteger('renewed_at').notNullable();
        table.bigInteger('expires_at').notNullable().index();
        table.bigInteger('absolute_expires_at').notNullable();
      });
  },
  (knex) =>
    knex.schema.createTable('mortise_pending_sign_ins', (table) => {
      table.text('id').primary();
      table.text('sealed').notNullable();
      table.bigInteger('expires_at').notNullable().index();
    }),
];
