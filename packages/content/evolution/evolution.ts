import { overlayName } from '../change-sets/overlay.ts';
import { imageMigrations } from '../images/image-index.ts';
import { overlongFields, violatedSet } from '../storage/indexes.ts';
import { quoteName, textMigrations, type Database } from '../../database/index.ts';
import type { Engine } from '../engine.ts';
import { contentMigrations } from '../storage/migrations.ts';
import { lockTables } from '../storage/rows.ts';
import { addPrefixes, dropPrefixes } from '../storage/sort-prefixes.ts';
import { alterColumns, alterDrafts, createTable } from './alter-table.ts';
import { alterChangeSets, dropFromChangeSets } from './convert-change-sets.ts';
import { convertRevisions, dropLinks, dropRevisions, rebuildLinks, setLinksAside } from './convert-history.ts';
import { Converter } from './convert.ts';
import { readLayouts, readLayoutVersion, writeLayouts, type Layout } from './layout.ts';
import { findObstacles, type Obstacle } from './obstacles.ts';
import { createOverlayTable } from './overlays.ts';
import { Plan, type Step } from './plan.ts';
import { applyLayouts } from './stored-fields.ts';

export interface SchemaPlan {
  changes: string[];
  /** Each line is a reason why the changes cannot be made. */
  obstacles: string[];
}

const MAX_LISTED = 20;

function describe({ uid, reason, documentIds }: Obstacle): string {
  const more = documentIds.length > MAX_LISTED ? ` and ${documentIds.length - MAX_LISTED} more` : '';
  return `${uid} has documents where ${reason}: ${documentIds.slice(0, MAX_LISTED).join(', ')}${more}`;
}

const withTables = (layouts: readonly unknown[]): Layout[] =>
  (layouts as Layout[]).filter(({ kind }) => kind !== 'component');

const hasTable = ({ from, to }: Step): boolean => (to ?? from)!.kind !== 'component';

/** Migrates stored data to the current schemas, and refuses if that would lose any. */
export class Evolution {
  readonly #engine: Engine;
  readonly #db: Database;

  constructor(engine: Engine) {
    this.#engine = engine;
    this.#db = engine.db;
  }

  async plan(prune: boolean): Promise<SchemaPlan> {
    return (await this.#examine(await this.#compare(prune))).report;
  }

  async migrateSystemTables(): Promise<void> {
    await this.#db.migrate('database:text', textMigrations, { derived: true });
    await this.#db.migrate('content', contentMigrations);
    await this.#db.migrate('images', imageMigrations);
  }

  /** Runs an app's own migration, which gives the SQL that it ran, and notes what it did to the content tables. */
  async follow(migration: () => Promise<string[]>): Promise<void> {
    const { followTables } = await import('./follow-tables.ts');
    await followTables(this.#engine, migration);
  }

  /** With `prune`, also deletes the data of what has left the schemas. Returns the changes that it made. */
  async apply(prune: boolean): Promise<string[]> {
    const db = this.#db;
    await this.migrateSystemTables();
    const version = await readLayoutVersion(db);
    const first = await this.#compare(prune);
    if (first.isEmpty) {
      updateModels(first, version);
      return [];
    }
    return db.transaction(async () => {
      db.lock('mortise:migrations');
      // Another node may have been first.
      const plan = await this.#compare(prune);
      const rewritten = new Set(plan.steps.filter((step) => step.from && hasTable(step) && plan.rewrites(step)));
      lockTables(
        db,
        [...rewritten].map(({ from }) => from!),
      );
      const { report, converter } = await this.#examine(plan);
      if (report.obstacles.length > 0)
        throw new Error(
          `The schemas cannot change without losing data, so nothing was changed.\n${report.obstacles.join('\n')}\n` +
            'Put the old schema back and mend those documents, or give the new attribute another name.',
        );
      for (const { to } of rewritten) if (to) to.rewrites++;
      db.queue('update mortise_layout_version set version = version + 1');
      updateModels(plan, await readLayoutVersion(db));
      // Tables are dropped and renamed before any is made, since a new type may take an old one's table name.
      for (const step of plan.steps.filter(hasTable).toSorted((a, b) => order(a) - order(b)))
        await this.#applyStep(step, converter, rewritten.has(step));
      writeLayouts(
        db,
        plan.steps.flatMap(({ to }) => to ?? []),
      );
      return report.changes;
    });
  }

  /** What a backup must keep to make the tables again, as JSON. */
  async layouts(): Promise<unknown[]> {
    return [...(await readLayouts(this.#db)).values()];
  }

  tablesOf(layouts: readonly unknown[]): string[] {
    return withTables(layouts).flatMap(({ table, hasOverlay }) => (hasOverlay ? [table, overlayName(table)] : table));
  }

  /** A restore calls this inside its transaction. */
  async dropTables(): Promise<void> {
    for (const table of this.tablesOf(await this.layouts())) await this.#db.write(`drop table ${quoteName(table)}`);
  }

  /** Makes the tables as a backup had them, for `fill` to load. The next start indexes them. */
  async refill(layouts: readonly unknown[], fill: () => Promise<void>): Promise<void> {
    for (const layout of withTables(layouts)) {
      await createTable(this.#db, layout);
      if (layout.hasOverlay) await createOverlayTable(this.#db, layout);
    }
    await fill();
    // The stored definitions are in the SQL of the database that was backed up.
    writeLayouts(
      this.#db,
      (layouts as Layout[]).map((layout) => ({ ...layout, indexes: {} })),
    );
  }

  async #compare(prune: boolean): Promise<Plan> {
    return new Plan(await readLayouts(this.#db), this.#engine.models, this.#db.dialect, prune);
  }

  async #examine(plan: Plan): Promise<{ report: SchemaPlan; converter: Converter }> {
    const checked = plan.steps.filter((step) => step.from && step.to && hasTable(step) && plan.rewrites(step));
    const localizes = plan.steps.some(({ from, to }) => from && to && from.localized !== to.localized);
    const defaultLocale = localizes ? (await this.#engine.locales()).default : '';
    const converter = new Converter(plan, defaultLocale);
    const obstacles: Obstacle[] = [];
    for (const step of checked) obstacles.push(...(await findObstacles(this.#db, converter, step, defaultLocale)));
    const changes = plan.steps.flatMap(({ from, to, notes }) => notes.map((note) => `${(to ?? from)!.uid} ${note}`));
    return { report: { changes, obstacles: obstacles.map(describe) }, converter };
  }

  async #applyStep(step: Step, converter: Converter, rewrites: boolean): Promise<void> {
    const db = this.#db;
    const { from, to, model } = step;
    if (!to) {
      dropLinks(db, from!.uid);
      await dropRevisions(db, from!.uid);
      await dropFromChangeSets(db, from!);
      db.queue(`drop table ${quoteName(from!.table)}`);
      return;
    }
    const isKept = (name: string): boolean => !rewrites && from?.indexes[name] === to.indexes[name];
    if (!from) await createTable(db, to);
    else {
      for (const name of Object.keys(from.indexes))
        if (!isKept(name)) await db.write(`drop index if exists ${quoteName(name)}`);
      await dropPrefixes(db, from, to, rewrites);
      // A retired type's links are indexed again when it returns.
      const relinked = rewrites ? model : undefined;
      if (relinked) await setLinksAside(db, from.uid, from.table);
      await alterColumns(db, converter, step, rewrites);
      await alterDrafts(db, from, to);
      if (relinked) await rebuildLinks(db, relinked);
      if (rewrites) await convertRevisions(db, converter, step);
    }
    await addPrefixes(db, from, to, rewrites);
    try {
      for (const [name, sql] of Object.entries(to.indexes)) if (!isKept(name)) await db.write(sql);
      await alterChangeSets(db, converter, step, rewrites);
    } catch (error) {
      const names = model && violatedSet(error, [model])?.map(({ name }) => name);
      if (names)
        throw new Error(
          `${to.uid}: some documents have the same ${names.join(' and ')}, so its unique index cannot be made. ` +
            'Take the index out of the schema, and mend those documents first.',
          { cause: error },
        );
      const overlong = model && overlongFields(error, model).join('" or "');
      if (!overlong) throw error;
      throw new Error(`${to.uid}: a stored "${overlong}" is too long for an index. Shorten it, or drop the index.`, {
        cause: error,
      });
    }
  }
}

const order = ({ from, to }: Step): number => (!to ? 0 : from ? 1 : 2);

function updateModels(plan: Plan, version: number): void {
  const layouts = new Map(plan.steps.flatMap(({ to }) => (to ? [[to.uid, to]] : [])));
  for (const { model, to } of plan.steps) {
    if (!model || !to) continue;
    applyLayouts(model, layouts, version);
    model.rewrites = to.rewrites;
  }
}
