import { FILE_UID, violatedField, type Model, type StoredRow } from '../../content/index.ts';
import { isUniqueViolation } from '../../database/index.ts';
import { errors } from '../../utils/index.ts';
import { quoted } from '../archive/limits.ts';
import { RowBuilder } from './build-row.ts';
import type { FileWriter } from './file-writer.ts';
import { BATCH_ROWS, batchesOf, flushWrites, sourceName, type Entity, type ImportJob } from './job.ts';
import { Merger } from './merger.ts';
import { OutsideLinks } from './outside-links.ts';
import { StagedLinks } from './staged-links.ts';

const WITHOUT_DRAFT = `not e.unpublished and not exists (select 1 from entities d indexed by entities_document
  where d.type = e.type and d.document_id = e.document_id and d.locale = e.locale and d.unpublished)`;

/** Strapi checks uniqueness only when it validates, so its rows can break it. This finds the ones that do. */
function duplicateError({ scratch }: ImportJob, model: Model, error: Error): Error {
  const field = violatedField(error, [model]);
  const value = field ? `l.text ->> '$.data."${field.name}"'` : 'e.document_id';
  const duplicates = scratch.get<{ value: unknown; first: number; last: number }>(
    `select ${value} as value, min(e.id) as first, max(e.id) as last from entities e cross join lines l on l.id = e.line
     where e.type = ? and ${value} <> '' and not (? and e.unpublished)
     group by 1, iif(?, e.locale, ''), ? and e.unpublished having count(*) > 1`,
    model.uid,
    +(field !== undefined && model.draftAndPublish),
    +model.localized,
    +model.draftAndPublish,
  );
  const which = duplicates ? `the ids ${duplicates.first} and ${duplicates.last}` : 'two entries';
  return new errors.ValidationError(
    `${model.uid}: ${which} have the same ${field?.name ?? 'documentId'}${duplicates ? `, ${quoted(duplicates.value)}` : ''}, ` +
      'which must be unique in a locale and status. Change or delete one at the source and try again.',
  );
}

async function removeAll(job: ImportJob, models: readonly Model[], outside: OutsideLinks): Promise<void> {
  const { site, report, totals } = job;
  const { storage } = site.content;
  const advance = report.step('Moving replaced entries to revisions');
  for (const model of models)
    for await (const rows of storage.scan(model)) {
      outside.rememberReplaced(model, rows);
      for (const row of rows) await storage.save(model, 'import', row, undefined);
      report.count('replaced entries, kept as revisions', rows.length);
      if (!totals.has(model.uid))
        report.note(`Emptied ${model.uid}, since ${sourceName(job)} has no entries of it`, rows.length);
      await flushWrites(job);
      advance(rows.length);
    }
}

/** Writes the archive's entries of these types. Unless it merges, it first removes the site's, which keep a revision. */
export async function writeContent(
  job: ImportJob,
  models: readonly Model[],
  files: FileWriter,
  defaultLocale: string,
): Promise<void> {
  const { site, report, totals } = job;
  const { storage } = site.content;
  const outside = new OutsideLinks(job, models);
  const links = new StagedLinks(job, defaultLocale, outside);
  const build = (model: Model, entity: Entity): StoredRow =>
    new RowBuilder(job, links, model, entity, defaultLocale).build();
  const merger = job.merge ? new Merger(job, outside, defaultLocale) : undefined;
  const advance = report.step('Importing entries', {
    total: models.reduce((sum, { uid }) => sum + (totals.get(uid) ?? 0), 0),
  });

  async function write(model: Model, rows: StoredRow[]): Promise<void> {
    const versions = await storage.latestVersions(model, rows);
    for (const row of rows) {
      // A version must never come round again, or a stale `expectedVersion` would match it.
      row._version = (versions.get(row.documentId) ?? -1) + 1;
      const lacksBytes = model.uid === FILE_UID && !(job.scope.files && (await files.store(row)));
      if (merger) await merger.save(model, row, lacksBytes);
      else {
        outside.keepFromReplaced(model, row);
        await storage.save(model, 'import', undefined, row);
      }
      // An added draft has no id yet, and is not one of the archive's entries.
      advance(row.id === 0 ? 0 : 1);
    }
    await flushWrites(job);
  }

  async function writeAll(model: Model): Promise<void> {
    for (const batch of batchesOf(job, model.uid)) {
      const rows = batch.map((entity) => build(model, entity));
      await write(model, rows);
      for (const [index, row] of rows.entries())
        for (const baseline of batch[index]!.translatedFrom ?? [])
          site.content.translations.importBaseline(
            model,
            merger?.siteDocumentId(model, row) ?? row.documentId,
            row.locale,
            baseline,
          );
      if (!merger) report.count(model.uid, batch.length);
    }
    await storage.advanceIds(model);
    for (const batch of model.draftAndPublish ? batchesOf(job, model.uid, WITHOUT_DRAFT) : []) {
      await write(
        model,
        batch.map((entity) => ({ ...build(model, entity), id: 0, publishedAt: null, _draft: true })),
      );
      report.note(
        `Added drafts to published entries of ${model.uid} that had none, so that they can be edited`,
        batch.length,
      );
    }
    for (const field of model.declared) {
      if (field.kind !== 'relation' || !field.attribute.inversedBy) continue;
      let queued = 0;
      for (const { rowId, target, position } of links.reorderedLinks(field)) {
        storage.placeLink(field, merger?.siteId(model, rowId) ?? rowId, target, position);
        if (++queued % BATCH_ROWS === 0) await flushWrites(job);
      }
    }
  }

  storage.lockTables(models);
  if (merger) await merger.prepare(models, build);
  else await removeAll(job, models, outside);
  // Bytes are the one thing that a transaction cannot take back, so they wait until all else is known to fit.
  for (const model of models.toSorted((a, b) => Number(a.uid === FILE_UID) - Number(b.uid === FILE_UID)))
    await writeAll(model).catch((error: unknown) => {
      throw isUniqueViolation(error) ? duplicateError(job, model, error) : error;
    });
  await merger?.finish();
  links.noteSkipped(models);
  await outside.noteMissing();
}
