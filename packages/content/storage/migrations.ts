import type { Migration } from '../../database/index.ts';
import { addExpiry, createChangeSetTables, indexStagedLinks } from '../change-sets/migrations.ts';
import { createBaselinesTable } from '../translations/baselines.ts';
import { sqlType } from './columns.ts';

export const contentMigrations: Migration[] = [
  async (_knex, db) => {
    const text = sqlType('text', db.dialect);
    const clustered = db.dialect.name === 'sqlite' ? 'without rowid' : '';
    const statements = [
      // What each table and component was last started with. A field that leaves its schema stays here.
      `create table mortise_layouts (uid ${text} primary key, layout text not null)`,

      // An index of the links that rows hold. `item` is the id of the component that holds the link, or 0.
      `create table mortise_links (
        relation ${text} not null, row_id bigint not null, item bigint not null,
        target ${text} not null, target_locale ${text} not null, linked_at bigint not null,
        primary key (relation, row_id, item, target, target_locale)) ${clustered}`,
      'create index mortise_links_target on mortise_links (target, relation, linked_at)',

      `create table mortise_revisions (
        id ${db.dialect.serialKey}, type ${text} not null, document_id ${text} not null, locale ${text} not null,
        status text not null, action text not null, version bigint not null, created_at bigint not null,
        via text not null, user_id bigint, token_id bigint, source text, call_id ${text}, snapshot text not null)`,
      'create index mortise_revisions_document on mortise_revisions (document_id, id)',
      'create index mortise_revisions_call on mortise_revisions (call_id) where call_id is not null',
      'create index mortise_revisions_token on mortise_revisions (token_id, created_at) where token_id is not null',

      // A row for each slug that was generated. It is the lock for that slug, and the last suffix given to it.
      `create table mortise_slugs (
        field ${text} not null, locale ${text} not null, slug ${text} not null, suffix bigint not null,
        primary key (field, locale, slug)) ${clustered}`,
    ];
    for (const sql of statements) await db.write(sql);
  },
  async (_knex, db) => {
    const text = sqlType('text', db.dialect);
    // The parts of long snapshots, which the revisions of one document share.
    await db.write(
      `create table mortise_revision_chunks (
        document_id ${text} not null, hash ${text} not null, text text not null, primary key (document_id, hash))`,
    );
    // A counter of schema changes, from which a running node learns that another has added fields.
    await db.write('create table mortise_layout_version (version bigint not null)');
    await db.write('insert into mortise_layout_version values (0)');
  },
  async (_knex, db) => {
    const text = sqlType('text', db.dialect);
    const statements = [
      // 1 marks a link that was changed from its inverse side and is not published yet.
      'alter table mortise_links add column pending integer not null default 0',
      'create index mortise_links_pending on mortise_links (target, relation) where pending = 1',

      // The place that each removed link had on its inverse side, until the owner's `version`.
      `create table mortise_former_links (
        id ${db.dialect.serialKey}, document_id ${text} not null, locale ${text} not null, is_draft integer not null,
        version bigint not null, relation ${text} not null, target ${text} not null, target_locale ${text} not null,
        linked_at bigint not null, removed_at bigint not null)`,
      'create index mortise_former_links_owner on mortise_former_links (document_id, target)',
    ];
    for (const sql of statements) await db.write(sql);
  },
  createChangeSetTables,
  async (_knex, db) => {
    // A revision that a merge or a revert wrote names the set and the author here, as JSON.
    await db.write('alter table mortise_revisions add column merged_from text');
    // `seen` lists hashes of the outside changes that one caller's reviews of a set have shown.
    await db.write(
      `create table mortise_change_set_reviews (change_set bigint not null, user_id bigint not null, token_id bigint not null,
       seen text not null, primary key (change_set, user_id, token_id))`,
    );
  },
  indexStagedLinks,
  createBaselinesTable,
  addExpiry,
];
