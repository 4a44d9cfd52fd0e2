import { FILE_UID } from '../../content/index.ts';
import { refreshStatistics } from '../../database/index.ts';
import { newCallId, runAs } from '../../utils/index.ts';
import { keepSiteRoles, noteMemberDifferences } from '../members.ts';
import type { Report } from '../report.ts';
import { checkScope, type Scope } from '../scope.ts';
import type { Site } from '../site.ts';
import { archivedDefaultLocale, importConfiguration, applyDefaultLocale } from './configuration.ts';
import { FileWriter } from './file-writer.ts';
import { flushWrites, type ImportMode, type ImportJob } from './job.ts';
import { matchSchemas } from './match-schemas.ts';
import type { StagedArchive } from './stage-archive.ts';
import { writeContent } from './write-content.ts';

/** Between these bounds, SQLite's cache gets a kilobyte for each entry. */
const CACHE_KB = { least: 32_000, most: 160_000 };

function prepareForBulk({ site: { db }, totals }: ImportJob): void {
  const entries = [...totals.values()].reduce((sum, total) => sum + total, 0);
  // Each changed page that leaves the cache is written to the log and read back, which happens more as indexes grow.
  if (db.dialect.name === 'sqlite')
    db.queue(`pragma cache_size = -${Math.min(Math.max(entries, CACHE_KB.least), CACHE_KB.most)}`);
  // PostgreSQL keeps the plan that it made while a table was small, and would read that table whole for each row as the
  // import fills it. The few statements that must read a table then look costly enough to compile, which they are not.
  else db.queue("select set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)");
}

/** Stages each admin and role as the target of links, as which it may have another documentId here. */
async function importAdmins(job: ImportJob): Promise<void> {
  const { site, report, scratch, adminEntries } = job;
  if (!adminEntries) return;
  const { users, roles } = await site.importAdmins({
    entries: adminEntries,
    count: (what) => report.count(what),
    note: (text) => report.note(text),
  });
  job.admins = users;
  for (const [type, ids] of Object.entries({ 'admin::user': users, 'admin::role': roles }))
    for (const [id, { documentId }] of ids)
      scratch.run("insert into entities values (?, ?, ?, '', 0, null)", type, id, documentId);
}

/** A file of `database/migrations` that Strapi has run must not run again on what it has already changed. */
function recordMigrations({ site, report, migrations = [] }: ImportJob): void {
  for (const name of migrations)
    site.db.queue(
      `insert into strapi_migrations (name, time) select cast(? as text), cast(? as text)
       where not exists (select 1 from strapi_migrations where name = ?)`,
      [name, new Date().toISOString(), name],
    );
  report.count('migrations that have run', migrations.length);
}

/** Replaces what the scope covers with the archive's, or merges the two, in one transaction. */
export async function importStaged(
  site: Site,
  staged: StagedArchive,
  scope: Scope,
  report: Report,
  { merge, dryRun }: ImportMode = {},
): Promise<void> {
  const job: ImportJob = { ...staged, site, scope, report, merge, dryRun };
  checkScope(scope, site.content, staged.schemas.keys());
  const models = matchSchemas(job);
  const hasFileRows = models.some(({ uid }) => uid === FILE_UID);
  const files = new FileWriter(job);
  const [archived, current] = [archivedDefaultLocale(job), (await site.content.locales()).default];

  async function write(): Promise<void> {
    // This also makes two imports take turns.
    site.pendingUploads.lock();
    prepareForBulk(job);
    if (scope.config) await importConfiguration(job);
    if (scope.admins) await importAdmins(job);
    recordMigrations(job);
    if (merge) await keepSiteRoles(job);
    noteMemberDifferences(job, models);
    await writeContent(job, models, files, archived ?? current);
    await applyDefaultLocale(job, scope.config && !merge ? (archived ?? current) : current);
    if (scope.files && !hasFileRows) await files.repairSiteFiles();
    files.noteUnused();
    await flushWrites(job);
    if (dryRun) return;
    report.step('Committing')(0);
    await refreshStatistics(site.db);
  }

  try {
    if (scope.files && hasFileRows) await files.plan();
    await runAs({ via: 'cli', name: 'import', callId: newCallId() }, () =>
      dryRun ? site.db.rehearse(write) : site.db.transaction(write),
    );
  } finally {
    if (!dryRun)
      await site.pendingUploads
        .sweep()
        .catch((error: unknown) => site.db.log.warn('The server will tidy the storage later', error));
  }
}
