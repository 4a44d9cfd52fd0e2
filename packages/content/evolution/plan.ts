import { isDeepStrictEqual } from 'node:util';
import type { Dialect } from '../../database/index.ts';
import type { Model } from '../schema/model.ts';
import { describeField, layoutOf, type FieldLayout, type Layout } from './layout.ts';

/** How one type or component gets from what is stored to what the schema says. */
export interface Step {
  from: Layout | undefined;
  /** A pruned type has none. */
  to: Layout | undefined;
  model: Model | undefined;
  /** For each field that has stored data, the name that the data has now. */
  sources: Map<string, string>;
  notes: string[];
  /** The step's own changes need its rows to be checked and converted. */
  converts: boolean;
}

/** Compares stored layouts with the models. With `prune`, what has left the schemas is dropped instead of kept. */
export class Plan {
  readonly steps: Step[];
  readonly #prune: boolean;
  readonly #byOldUid = new Map<string, Step>();

  constructor(
    stored: ReadonlyMap<string, Layout>,
    models: ReadonlyMap<string, Model>,
    dialect: Dialect,
    prune: boolean,
  ) {
    this.#prune = prune;
    const orphans = [...stored.values()].filter(({ uid }) => !models.has(uid));
    const step = (from: Layout | undefined, to: Layout | undefined, model?: Model): Step => {
      const made: Step = { from, to, model, sources: new Map(), notes: [], converts: false };
      if (from) this.#byOldUid.set(from.uid, made);
      return made;
    };
    this.steps = [...models.values()].map((model) =>
      step(stored.get(model.uid) ?? predecessor(model, orphans), layoutOf(model, dialect), model),
    );
    for (const layout of orphans)
      if (!this.#byOldUid.has(layout.uid))
        this.steps.push(step(layout, prune ? undefined : { ...structuredClone(layout), retired: true }));
    for (const one of this.steps) this.#compare(one);
    if ([...stored.values()].some(({ hasOverlay }) => hasOverlay))
      for (const { to } of this.steps) if (to && to.kind !== 'component') to.hasOverlay = true;
  }

  get isEmpty(): boolean {
    return this.steps.every(({ from, to }) => isDeepStrictEqual(from, to));
  }

  stepOf(oldUid: string): Step | undefined {
    return this.#byOldUid.get(oldUid);
  }

  /** Whether a type's rows have to be read: for its own changes, its components', or its link targets' locales. */
  rewrites(step: Step): boolean {
    if (step.converts) return true;
    return Object.values(step.from?.fields ?? {}).some((field) => {
      if (field.kind === 'scalar') return false;
      if (field.kind === 'morph')
        return this.steps.some(
          ({ from, to }) => from && to && (from.uid !== to.uid || from.localized !== to.localized),
        );
      if (field.kind === 'items')
        return [...field.components, ...field.former].some(
          (uid) => this.stepOf(uid) && this.rewrites(this.stepOf(uid)!),
        );
      const target = this.stepOf(field.target);
      return target?.to !== undefined && target.from?.localized !== target.to.localized;
    });
  }

  #newUid(oldUid: string): string {
    return this.stepOf(oldUid)?.to?.uid ?? oldUid;
  }

  #note(step: Step, text: string, converts: boolean = true): void {
    step.notes.push(text);
    step.converts ||= converts;
  }

  #compare(step: Step): void {
    const { from, to, model } = step;
    if (!from) return this.#note(step, 'is new', false);
    if (!to) return this.#note(step, 'is deleted with all its data');
    to.rewrites = from.rewrites;
    if (to.retired && !from.retired) this.#note(step, 'has left the schemas; its data is kept', false);
    if (from.retired && !to.retired) this.#note(step, 'is back, with its data');
    if (from.uid !== to.uid) this.#note(step, `is renamed from ${from.uid}`);
    if (from.table !== to.table && to.kind !== 'component') this.#note(step, `moves to the table ${to.table}`, false);
    if (from.kind !== to.kind) this.#note(step, `becomes a ${to.kind}`);
    for (const option of ['draftAndPublish', 'localized'] as const)
      if (from[option] !== to[option]) this.#note(step, `turns ${option} ${to[option] ? 'on' : 'off'}`);
    if (model) this.#compareFields(step, from, to, model);
    else
      for (const [name, field] of Object.entries(from.fields)) {
        to.fields[name] = this.#renamed(field);
        step.sources.set(name, name);
      }
    if (step.notes.length === 0 && !isDeepStrictEqual(from.indexes, to.indexes))
      this.#note(step, 'has its indexes updated', false);
  }

  #compareFields(step: Step, from: Layout, to: Layout, model: Model): void {
    const gone = Object.keys(from.fields).filter((name) => !to.fields[name]);
    for (const { name, column, attribute } of model.declared) {
      const declared = attribute.renamedFrom ?? '';
      // A name that only changes its spelling has the same column, and is the same field to Strapi as well.
      const source =
        Object.hasOwn(from.fields, declared) && (gone.includes(declared) || !from.fields[name])
          ? declared
          : from.fields[name]
            ? name
            : gone.find((other) => to.kind !== 'component' && from.fields[other]!.column === column);
      if (source) step.sources.set(name, source);
    }
    for (const [name, source] of step.sources)
      if (name !== source && step.sources.get(source) === source) step.sources.delete(source);
    for (const { name } of model.declared) {
      const source = step.sources.get(name);
      if (source) this.#compareField(step, name, source, from.fields[source]!, to.fields[name]!);
      else this.#note(step, `gains "${name}"`, false);
    }
    const moved = new Set(step.sources.values());
    for (const name of gone.filter((other) => !moved.has(other))) {
      if (this.#prune) this.#note(step, `loses "${name}" and its data`);
      else {
        if (!from.fields[name]!.retired) this.#note(step, `loses "${name}"; its data is kept`, false);
        to.fields[name] = { ...this.#renamed(from.fields[name]!), retired: true };
        step.sources.set(name, name);
      }
    }
  }

  #compareField(step: Step, name: string, source: string, stored: FieldLayout, wanted: FieldLayout): void {
    const was = this.#renamed(stored);
    if (source !== name) this.#note(step, `renames "${source}" to "${name}"`);
    else if (was.retired) this.#note(step, `has "${name}" back, with its data`);
    if (describeField(was) !== describeField(wanted))
      this.#note(step, `converts "${name}" from ${describeField(was)} to ${describeField(wanted)}`);
    if (wanted.shared && !was.shared) this.#note(step, `shares "${name}" between locales`);
    if (was.kind === 'scalar' && wanted.kind === 'scalar' && wanted.unique && !was.unique)
      this.#note(step, `makes "${name}" unique`);
    if (was.kind !== 'items' || wanted.kind !== 'items' || !wanted.zone) return;
    const left = [...was.components, ...was.former].filter((uid) => !wanted.components.includes(uid));
    for (const uid of left)
      if (this.#prune) this.#note(step, `loses the ${uid} items of "${name}"`);
      else if (!was.former.includes(uid)) this.#note(step, `hides the ${uid} items of "${name}"; they are kept`, false);
    if (!this.#prune) wanted.former = left;
    for (const uid of was.former)
      if (!left.includes(uid)) this.#note(step, `shows the ${uid} items of "${name}" again`);
  }

  /** A stored field, with the types and components that it names under their new uids. */
  #renamed(field: FieldLayout): FieldLayout {
    if (field.kind === 'scalar' || field.kind === 'morph') return field;
    if (field.kind === 'links') return { ...field, target: this.#newUid(field.target) };
    const rename = (uids: string[]): string[] => uids.map((uid) => this.#newUid(uid));
    return { ...field, components: rename(field.components), former: rename(field.former) };
  }
}

function predecessor(model: Model, orphans: readonly Layout[]): Layout | undefined {
  const isComponent = model.kind === 'component';
  const candidates = orphans.filter(({ kind }) => (kind === 'component') === isComponent);
  return (
    candidates.find(({ uid }) => uid === model.schema.renamedFrom) ??
    candidates.find(({ table }) => table === model.table)
  );
}
