// Releases before format 3 kept no baselines, so an upgrade works them out from the revisions.
import { setImmediate } from 'node:timers/promises';
import { changedFields } from '../compare/difference.ts';
import type { Engine } from '../engine.ts';
import { accessOf } from '../guard/access.ts';
import { groupBy } from '../read/linked-rows.ts';
import { scanReadable } from '../read/scan.ts';
import type { RawRevision } from '../revisions/read.ts';
import type { Model, StoredRow, Values } from '../schema/model.ts';
import { lockDocument } from '../storage/rows.ts';
import { isEditable } from '../write/call.ts';
import { fieldsWithOtherText, localizedText, localizedTextFields } from './localized-text.ts';
import { editBaseline, historyOf, sourceAmong, sourceAt, withFieldsOf } from './track.ts';

/** Gives each field's text in the source at the time when the translation last changed that field. */
function baselineIn(model: Model, history: readonly RawRevision[], row: StoredRow, source: StoredRow): Values {
  const text = localizedText(model, row);
  const own = history.filter(({ locale }) => locale === row.locale);
  const differing = own.map(({ snapshot }) => fieldsWithOtherText(text, localizedText(model, snapshot)));
  const oldestSource = history.findLast(({ locale }) => locale === source.locale);
  const entries = localizedTextFields(model).map(({ name }) => {
    const lastOther = differing.findIndex((names) => names.includes(name));
    const edit = lastOther === -1 ? own.at(-1) : own[lastOther - 1];
    // A translation that was imported, or whose source's revisions have expired, is older than all that are left.
    const then = (edit && sourceAt(history, source.locale, edit)) ?? oldestSource;
    return [name, localizedText(model, then?.snapshot ?? source)[name]];
  });
  return Object.fromEntries(entries) as Values;
}

/** Lists the fields that a translation has had written since the upgrade, whose baselines are right already. */
function writtenSince(model: Model, history: readonly RawRevision[], { locale }: StoredRow, since: string): string[] {
  const own = history.filter((revision) => revision.locale === locale);
  return own.flatMap(({ createdAt, snapshot }, index) => {
    if (createdAt <= since) return [];
    const before = own[index + 1]?.snapshot;
    // A confirmation changes no field, and covers them all.
    if (!before || changedFields(model.stored, before, snapshot).length === 0)
      return localizedTextFields(model).map(({ name }) => name);
    return fieldsWithOtherText(localizedText(model, before), localizedText(model, snapshot));
  });
}

async function recoverDocument(engine: Engine, model: Model, documentId: string, since: string): Promise<void> {
  const drafts = (await lockDocument(engine.db, model, documentId)).filter((row) => isEditable(model, row));
  const source = sourceAmong(drafts, (await engine.locales()).default);
  if (!source) return;
  const history = await historyOf(engine, model, source);
  for (const row of drafts.filter((draft) => draft !== source))
    await editBaseline(engine, model, { source, locale: row.locale }, (tracked) =>
      withFieldsOf(baselineIn(model, history, row, source), writtenSince(model, history, row, since), tracked),
    );
}

export async function recoverBaselines(engine: Engine, since: string, signal?: AbortSignal): Promise<void> {
  for (const model of engine.models.values()) {
    if (model.kind === 'component' || !model.localized || localizedTextFields(model).length === 0) continue;
    const query = { access: accessOf(undefined, 'read', model), visibility: 'draft' } as const;
    for await (const rows of scanReadable(engine.db, query, { signal }))
      for (const [documentId, locales] of groupBy(rows, ({ row }) => row.documentId)) {
        if (locales.length === 1) continue;
        await engine.db.transaction(() => recoverDocument(engine, model, documentId, since), { short: true });
        await setImmediate();
      }
  }
}
