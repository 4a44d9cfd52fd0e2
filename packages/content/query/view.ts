import { errors, suggest } from '../../utils/index.ts';
import { frozenCopyOf } from '../copy.ts';
import type { Access } from '../guard/access.ts';
import { maskOf, type Mask } from '../guard/mask.ts';
import {
  isPassword,
  isSecret,
  type ComponentField,
  type CreatorField,
  type Field,
  type Model,
  type MorphField,
} from '../schema/model.ts';
import { enforce } from './limits.ts';
import { ALWAYS, type Condition, type JoinField } from './tree.ts';

/** A model as one caller sees it, at one place in a query. Hidden fields and missing ones cannot be told apart. */
export class View {
  readonly model: Model;
  readonly access: Access;
  readonly #mask: Mask;
  readonly #componentPath: readonly Field[];
  readonly #path: string;
  readonly #depth: number;
  readonly #counts: { terms: number };

  constructor(access: Access, from?: { view: View; field: Field; component?: Model }) {
    this.access = access;
    this.model = from?.component ?? access.model;
    this.#mask = from?.component ? maskOf(from.view.#mask, from.field)! : access.mask;
    this.#componentPath = from?.component ? [...from.view.#componentPath, from.field] : [];
    this.#path = from ? from.view.pathTo(from.field.name) : '';
    this.#depth = from ? from.view.#depth + (from.component ? 0 : 1) : 0;
    this.#counts = from ? from.view.#counts : { terms: 0 };
    enforce('relationDepth', this.#depth, `Too many relations in "${this.#path}"`, 'Use a second request.');
  }

  sees(field: Field): boolean {
    if (isSecret(field)) return this.access.isForCaller === undefined;
    if (isPassword(field) || maskOf(this.#mask, field) === undefined) return false;
    if (field.private && this.access.hidesPrivate) return false;
    return field.kind !== 'relation' || this.access.through(field).allowed;
  }

  visibleFields(): Field[] {
    return [...this.model.fields.values()].filter((field) => this.sees(field));
  }

  find(name: string): Field | undefined {
    const field = this.model.fields.get(name);
    return field && this.sees(field) ? field : undefined;
  }

  field(name: string, param: string): Field {
    this.countTerm();
    const field = this.find(name);
    if (field) return field;
    const names = this.visibleFields().map((visible) => visible.name);
    throw this.invalid(name, param, suggest(name, names));
  }

  countTerm(): void {
    enforce('terms', ++this.#counts.terms, 'The query names too many fields', 'Use $in for a list of values.');
  }

  invalid(key: string, param: string, advice: string): Error {
    const path = this.#path ? this.pathTo(key) : null;
    const message = `Invalid key ${key.slice(0, 100)}${path ? ` at ${path.slice(0, 300)}` : ''} in ${param}. ${advice}`;
    return new errors.ValidationError(message, { key, path, source: 'query', param });
  }

  pathTo(name: string): string {
    return this.#path ? `${this.#path}.${name}` : name;
  }

  inside(field: ComponentField, component: Model): View {
    return new View(this.access, { view: this, field, component });
  }

  across(field: JoinField): View {
    return new View(field.kind === 'relation' ? this.access.through(field) : this.access, { view: this, field });
  }

  /** The rows on which the caller may read this field, where that is not all the rows that the caller may read. */
  when(field: Field): Condition {
    const term = this.access.whereReadable([...this.#componentPath, field]);
    return term === ALWAYS ? term : { type: 'row', term };
  }
}

/**
 * Builds a `populate` for all that the view shows, through components of any depth. `optionsFor` says how much to load of
 * each relation, file or creator, or false for nothing. The result is frozen, so it is parsed only once.
 */
export function populateEverything(
  view: View,
  optionsFor: (field: JoinField | MorphField | CreatorField) => boolean | object,
): Readonly<Record<string, unknown>> {
  const entries = view.visibleFields().flatMap((field): [string, unknown][] => {
    // A file's `related` can be any size, and is no part of the file.
    if (field.kind === 'scalar' || (field.kind === 'morph' && field.system)) return [];
    if (field.kind !== 'component') return [[field.name, optionsFor(field)]];
    const components = field.components.map(
      (component) =>
        [component.uid, { populate: populateEverything(view.inside(field, component), optionsFor) }] as const,
    );
    return [[field.name, field.zone ? { on: Object.fromEntries(components) } : components[0]![1]]];
  });
  return frozenCopyOf(Object.fromEntries(entries));
}
