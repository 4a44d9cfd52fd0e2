import { DAY_MS, foldCase, type Core, type Migration } from 'mortise-cms/internal';

export const migrations: Migration[] = [
  async (_knex, db) => {
    const statements = [
      // The bytes of a file that was deleted, replaced or restored. `pending` counts changes that storage has yet to follow.
      `create table mortise_media_versions (
        hash text not null, version text not null, objects text not null, secret text not null, copies text,
        changed_at bigint not null, pending integer not null, retry_at bigint not null, primary key (hash, version))`,
      'create index mortise_media_versions_pending on mortise_media_versions (retry_at) where pending > 0',
      'create index mortise_media_versions_age on mortise_media_versions (changed_at)',

      // An index of deleted files and folders. Their contents are in their revisions.
      `create table mortise_media_trash (
        id ${db.dialect.serialKey}, type text not null, item_id bigint not null, document_id text not null,
        name text not null, folder text, call_id text, deleted_at bigint not null, unique (type, item_id))`,
      'create index mortise_media_trash_document on mortise_media_trash (document_id)',
      'create index mortise_media_trash_folder on mortise_media_trash (folder)',

      // Bytes that an import is about to store, and the hash of the file whose row will own them.
      `create table mortise_media_strays (id ${db.dialect.serialKey}, hash text not null, object text not null)`,

      'create table mortise_media_lease (holder text not null, expires_at bigint not null)',
      "insert into mortise_media_lease values ('', 0)",
    ];
    for (const sql of statements) await db.write(sql);
  },
  // Names are searched in the form that `foldCase` gives, which now covers "ß", "İ" and decomposed accents.
  async (_knex, db) => {
    const entries = await db.select<{ id: number; name: string }>('select id, name from mortise_media_trash');
    for (const { id, name } of entries)
      if (foldCase(name) !== name)
        db.queue('update mortise_media_trash set name = ? where id = ?', [foldCase(name), id]);
  },
  async (_knex, db) => {
    for (const column of ['stored_as text', 'revision_id bigint'])
      await db.write(`alter table mortise_media_trash add column ${column}`);
  },
  async (_knex, db) => {
    const statements = [
      // Working files that are never served. `bytes` is null until all of them are stored.
      `create table mortise_media_private (
        id text primary key, name text not null, mime text not null, bytes bigint, user_id bigint, content_type text,
        cipher_key text not null, object text not null, expires_at bigint not null)`,

      'create table mortise_media_urls (id text primary key, allows text not null, expires_at bigint not null)',

      // Images that were resized on request. `source` names the bytes that each was made from.
      `create table mortise_media_variants (
        id text primary key, document_id text not null, source text not null, object text not null,
        created_at bigint not null, is_stale integer not null)`,
      'create index mortise_media_variants_file on mortise_media_variants (document_id)',
      'create index mortise_media_variants_stale on mortise_media_variants (id) where is_stale = 1',

      // The bytes that a change set has given to a file. `secret` and `copies` are as in mortise_media_versions.
      `create table mortise_media_staged (
        change_set bigint not null, document_id text not null, hash text not null, version text not null,
        objects text not null, secret text, copies text, preview_key text not null, for_revert integer not null,
        primary key (hash, version, change_set))`,
      'create index mortise_media_staged_key on mortise_media_staged (preview_key)',
      'create index mortise_media_staged_file on mortise_media_staged (document_id)',
    ];
    for (const sql of statements) await db.write(sql);
  },
  // The job queue now decides which node moves bytes.
  (_knex, db) => db.write('drop table mortise_media_lease'),
];

/** What was deleted or replaced before this time is past the retention period of revisions. */
export const retentionCutoff = (strapi: Core.Strapi): number =>
  Math.floor(Date.now() - strapi.config.get<number>('content.revisions.retentionDays') * DAY_MS);
