import type { Migration } from 'mortise-cms/internal';

export const migrations: Migration[] = [
  (knex) =>
    knex.schema.createTable('mortise_leases', (table) => {
      for (const name of ['type', 'document_id', 'holder']) table.text(name).notNullable();
      table.bigInteger('expires_at').notNullable();
      // Until this time, agents' writes to the type check this table. It outlasts the lease, so few leases change it.
      table.bigInteger('watched_until').notNullable();
      table.primary(['type', 'document_id', 'holder']);
    }),
];
