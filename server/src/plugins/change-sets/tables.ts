import type { Migration } from 'mortise-cms/internal';
import { createSigningSecret } from '../../shared/preview-keys.ts';

export const COMMENTS = 'mortise_change_set_comments';
/** This names the tools that wrote into a set without the approval that they need outside it. */
export const DEFERRED_APPROVALS = 'mortise_change_set_approvals';
export const SCHEDULES = 'mortise_change_set_schedules';
/** This lists the sets that a proposer's first write opened. */
export const IMPLICIT_SETS = 'mortise_change_set_implicit';

export const migrations: Migration[] = [
  createSigningSecret,
  async (knex) => {
    await knex.schema.createTable(COMMENTS, (table) => {
      table.increments('id');
      table.integer('change_set').notNullable().index();
      table.integer('user_id');
      table.integer('token_id');
      table.text('document_id');
      table.text('text').notNullable();
      table.text('error');
      table.bigInteger('created_at').notNullable();
    });
    await knex.schema.createTable(DEFERRED_APPROVALS, (table) => {
      table.integer('change_set').notNullable();
      table.text('tool').notNullable();
      table.primary(['change_set', 'tool']);
    });
    await knex.schema.createTable(SCHEDULES, (table) => {
      table.integer('change_set').primary();
      table.text('schedule').notNullable();
    });
    await knex.schema.createTable(IMPLICIT_SETS, (table) => table.integer('change_set').primary());
  },
];
