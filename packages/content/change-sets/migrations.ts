import type { Migration } from '../../database/index.ts';
import { sqlType } from '../storage/columns.ts';

export const createChangeSetTables: Migration = async (_knex, db) => {
  const text = sqlType('text', db.dialect);
  const clustered = db.dialect.name === 'sqlite' ? 'without rowid' : '';
  const statements = [
    `create table mortise_change_sets (
       id ${db.dialect.serialKey}, title text not null, description text, state ${text} not null, version bigint not null,
       user_id bigint, token_id bigint, created_at bigint not null, updated_at bigint not null)`,
    'create index mortise_change_sets_state on mortise_change_sets (state, id)',

    // A row for each document that a set has written. `base`, `before_merge` and `after_merge` are lists of rows.
    `create table mortise_change_set_documents (
       id ${db.dialect.serialKey}, change_set bigint not null, type ${text} not null, document_id ${text} not null,
       last_revision bigint not null, author text not null, base text not null, before_merge text, after_merge text)`,
    'create unique index mortise_change_set_documents_key on mortise_change_set_documents (change_set, type, document_id)',
    'create index mortise_change_set_documents_order on mortise_change_set_documents (change_set, id)',
    'create index mortise_change_set_documents_document on mortise_change_set_documents (document_id)',

    `create table mortise_change_set_links (
       change_set bigint not null, relation ${text} not null, row_id bigint not null, item bigint not null,
       target ${text} not null, target_locale ${text} not null, linked_at bigint not null, pending integer not null default 0,
       primary key (change_set, relation, row_id, item, target, target_locale)) ${clustered}`,
    'create index mortise_change_set_links_target on mortise_change_set_links (change_set, target, relation, linked_at)',

    // These revisions take their ids from `mortise_revisions`, so that an id names one revision inside a set too.
    `create table mortise_change_set_revisions (
       id bigint primary key, change_set bigint not null, type ${text} not null, document_id ${text} not null,
       locale ${text} not null, status text not null, action text not null, version bigint not null, created_at bigint not null,
       via text not null, user_id bigint, token_id bigint, source text, call_id ${text}, snapshot text not null)`,
    'create index mortise_change_set_revisions_document on mortise_change_set_revisions (change_set, document_id, id)',
    'create index mortise_change_set_revisions_order on mortise_change_set_revisions (change_set, id)',
  ];
  for (const sql of statements) await db.write(sql);
};

/** SQLite has no statistics, and takes an index for a good one only if it starts with the key. */
export const indexStagedLinks: Migration = async (_knex, db) => {
  await db.write('drop index mortise_change_set_links_target');
  for (const [name, columns] of Object.entries({
    target: 'target, change_set, relation, linked_at',
    row: 'row_id, change_set, relation',
  }))
    await db.write(`create index mortise_change_set_links_${name} on mortise_change_set_links (${columns})`);
};

export const addExpiry: Migration = (_knex, db) =>
  db.write('alter table mortise_change_sets add column is_expired integer not null default 0');
