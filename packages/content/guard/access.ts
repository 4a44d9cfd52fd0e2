import { remember } from '../../utils/index.ts';
import type { Locales } from '../engine.ts';
import { parseFilters } from '../query/parse-filters.ts';
import { allOf, ALWAYS, anyOf, fieldIs, NEVER, type Condition } from '../query/tree.ts';
import { View } from '../query/view.ts';
import type { Field, Model, RelationField } from '../schema/model.ts';
import type { Action, Grant, Guard } from './guard.ts';
import { allowsPath, buildMask, NO_FIELDS, union, type Mask } from './mask.ts';

export interface CompiledGrant {
  mask: Mask;
  locales: readonly string[] | undefined;
  /** What a row must meet besides its locale. */
  condition: Condition;
  where: Condition;
}

const EVERYTHING: Grant[] = [{}];
const UNGUARDED: Guard = { grants: () => EVERYTHING };
const compiled = new WeakMap<Guard, Map<Model, Partial<Record<Action | 'attach', Access>>>>();

function compile(model: Model, grant: Grant): CompiledGrant {
  const locales = model.localized ? grant.locales : undefined;
  const condition = grant.filters ? parseCondition(model, grant) : ALWAYS;
  return {
    mask: buildMask([model], grant.fields, grant.deniedFields ?? []),
    locales,
    condition,
    where: allOf([locales ? fieldIs(model, 'locale', locales) : ALWAYS, condition]),
  };
}

function parseCondition(model: Model, { filters }: Grant): Condition {
  try {
    return parseFilters(new View(accessOf(undefined, 'read', model)), filters);
  } catch {
    // One condition may be attached to several types, and allows nothing on those that lack its fields.
    return NEVER;
  }
}

/** One guard's grants for one action on one type, compiled once. */
export class Access {
  readonly model: Model;
  readonly grants: readonly CompiledGrant[];
  readonly allowed: boolean;
  readonly hidesPrivate: boolean;
  /** The fields that are allowed on at least some rows. */
  readonly mask: Mask;
  readonly where: Condition;
  /** Whether the allowed fields differ from row to row. */
  readonly varies: boolean;
  /** This is undefined if all locales are allowed. */
  readonly locales: readonly string[] | undefined;
  readonly #guard: Guard;

  constructor(guard: Guard, model: Model, grants: readonly Grant[]) {
    this.#guard = guard;
    this.model = model;
    this.hidesPrivate = guard.hidesPrivate === true;
    this.grants = grants.map((grant) => compile(model, grant));
    this.allowed = grants.length > 0;
    this.mask = this.grants.reduce((all, { mask }) => union(all, mask), NO_FIELDS);
    this.where = anyOf(this.grants.map(({ where }) => where));
    this.varies =
      grants.length > 1 &&
      this.grants.some(({ where }) => where !== ALWAYS) &&
      !this.grants.some(({ where, mask }) => where === ALWAYS && mask === true);
    this.locales = this.grants.every(({ locales }) => locales)
      ? [...new Set(this.grants.flatMap(({ locales }) => locales ?? []))]
      : undefined;
  }

  /** Whether the reads are a caller's or the app's own. Without a guard, that is not known. */
  get isForCaller(): boolean | undefined {
    return this.#guard === UNGUARDED ? undefined : !this.#guard.isForApp;
  }

  /** Gives read access to what a relation leads to. An attached file is part of its document and needs no grant of its own. */
  through(field: RelationField): Access {
    if (!field.media) return accessOf(this.#guard, 'read', field.target);
    // The folder says how the library is arranged, which is no part of the document.
    const grant: Grant = this.#guard === UNGUARDED ? {} : { deniedFields: ['folder', 'folderPath'] };
    return (cacheOf(this.#guard, field.target).attach ??= new Access(this.#guard, field.target, [grant]));
  }

  /** The locale of a read that names none: the site's default, or else the first that the caller is allowed. */
  defaultLocale({ default: usual, codes }: Locales): string {
    const { locales } = this;
    return !locales || locales.includes(usual) ? usual : (codes.find((code) => locales.includes(code)) ?? usual);
  }

  whereReadable(path: readonly Field[]): Condition {
    if (!this.varies) return ALWAYS;
    const granting = this.grants.filter(({ mask }) => allowsPath(mask, path));
    return granting.length === this.grants.length ? ALWAYS : anyOf(granting.map(({ where }) => where));
  }
}

function cacheOf(guard: Guard, model: Model): Partial<Record<Action | 'attach', Access>> {
  return remember(
    remember(compiled, guard, () => new Map()),
    model,
    () => ({}),
  );
}

/** Without a guard, everything is allowed. */
export function accessOf(guard: Guard | undefined, action: Action, model: Model): Access {
  guard ??= UNGUARDED;
  return (cacheOf(guard, model)[action] ??= new Access(guard, model, guard.grants(action, model)));
}

/**
 * Whether a field is certain to be allowed on a row of this locale, without looking at the row. An empty path asks about
 * the row itself, and `all` about every field. `isRowAllowed` says that the row is known to meet one of the grants.
 */
export function surelyAllows(
  access: Access,
  path: readonly Field[] | 'all',
  locale: string | undefined,
  isRowAllowed: boolean = false,
): boolean {
  const allows = ({ mask }: CompiledGrant): boolean => (path === 'all' ? mask === true : allowsPath(mask, path));
  const grants = access.grants.filter(({ locales }) => !locales || (locale !== undefined && locales.includes(locale)));
  if (grants.some((grant) => grant.condition === ALWAYS && allows(grant))) return true;
  return isRowAllowed && grants.length > 0 && grants.every(allows);
}
