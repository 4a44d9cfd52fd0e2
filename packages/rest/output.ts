import type { ComponentField, Content, Field, Guard, Model, MorphField, Status } from '../content/index.ts';
import { remember } from '../utils/index.ts';
import { canReadDrafts, canReadField, readableTypes, type Guards } from './guard.ts';
import type { ApiRequest } from './query.ts';

type Entry = Record<string, unknown>;
/** Says whether the row with this id is published, for an entry that does not show its `publishedAt`. */
type IsPublished = (model: Model, id: number) => boolean;
type Clean = (value: unknown, isPublished: IsPublished) => unknown;

/** A key without a rule is copied, and one whose rule is null is removed. */
interface Rules {
  byKey: Map<string, Clean | null>;
  isHidden(entry: Entry, isPublished: IsPublished): boolean;
}

const CREATOR_KEYS = ['id', 'documentId', 'firstname', 'lastname', 'username'];
const IDENTITY_KEYS = ['id', 'documentId', 'createdAt', 'updatedAt', 'publishedAt', 'locale'];

const isEntry = (value: unknown): value is Entry => typeof value === 'object' && value !== null;

const pick = (entry: Entry, keys: readonly string[]): Entry =>
  Object.fromEntries(keys.filter((key) => key in entry).map((key) => [key, entry[key]]));

/** Copies documents without what a guard hides, since the app's code may have read them without one. Added keys stay. */
class OutputSanitizer {
  readonly #guards: Guards;
  readonly #status: Status;
  readonly #rules = new Map<Model, Rules>();

  constructor(guards: Guards, status: Status) {
    this.#guards = guards;
    this.#status = status;
  }

  /** A hidden draft that is not in a list is the response to a write, so it keeps its ids and timestamps. */
  root(model: Model, value: unknown, isPublished: IsPublished): unknown {
    const rules = this.#rulesOf(model);
    if (isEntry(value) && !Array.isArray(value) && rules.isHidden(value, isPublished))
      return cleanEntry(rules, pick(value, IDENTITY_KEYS), isPublished);
    return clean(rules, value, isPublished);
  }

  #rulesOf(model: Model): Rules {
    return remember(this.#rules, model, () => {
      const byKey = new Map<string, Clean | null>([['_state', null]]);
      for (const field of model.fields.values()) {
        const rule = canReadField(this.#guards(this.#status), field) ? this.#ruleFor(field) : null;
        if (rule !== undefined) byKey.set(field.name, rule);
      }
      return { byKey, isHidden: this.#draftTest(model) };
    });
  }

  /** `fields` can leave `publishedAt` out, and then the entry's id tells, since a draft has a row of its own. */
  #draftTest(model: Model): Rules['isHidden'] {
    if (canReadDrafts(this.#guards, model)) return () => false;
    if (this.#status === 'draft') return ({ publishedAt }) => publishedAt == null;
    return ({ publishedAt, id }, isPublished) =>
      publishedAt === undefined ? typeof id === 'number' && !isPublished(model, id) : publishedAt === null;
  }

  #ruleFor(field: Field): Clean | undefined {
    if (field.kind === 'scalar') return undefined;
    if (field.kind === 'creator') return (user) => (isEntry(user) ? pick(user, CREATOR_KEYS) : user);
    if (field.kind === 'morph') return this.#morphRule(field);
    if (field.kind === 'component' && field.zone)
      return (items, isPublished) => this.#cleanZone(field, items, isPublished);
    const model =
      field.kind === 'component' ? field.components[0]! : field.kind === 'relation' ? field.target : field.parent;
    let rules: Rules | undefined;
    return (value, isPublished) => clean((rules ??= this.#rulesOf(model)), value, isPublished);
  }

  /** An entry that does not name a readable type is left out. */
  #morphRule(field: MorphField): Clean {
    const types = readableTypes(this.#guards(this.#status), field);
    const cleanOne: Clean = (entry, isPublished) => {
      const model = isEntry(entry) && types.get(entry.__type as string);
      return model ? clean(this.#rulesOf(model), entry, isPublished) : null;
    };
    return (value, isPublished) => {
      if (Array.isArray(value)) return value.map((entry) => cleanOne(entry, isPublished)).filter(Boolean);
      return isEntry(value) && Object.keys(value).join() === 'count' ? value : cleanOne(value, isPublished);
    };
  }

  /** An item that does not name its component could be any of them. */
  #cleanZone(field: ComponentField, value: unknown, isPublished: IsPublished): unknown {
    if (Array.isArray(value)) return value.map((item) => this.#cleanZone(field, item, isPublished));
    if (!isEntry(value)) return value;
    const named = field.components.find(({ uid }) => uid === value.__component);
    return (named ? [named] : field.components).reduce(
      (item, model) => cleanEntry(this.#rulesOf(model), item, isPublished),
      value,
    );
  }
}

function clean(rules: Rules, value: unknown, isPublished: IsPublished): unknown {
  if (!isEntry(value)) return value;
  if (!Array.isArray(value)) return rules.isHidden(value, isPublished) ? null : cleanEntry(rules, value, isPublished);
  const shown: unknown[] = [];
  for (const item of value)
    if (!isEntry(item) || !rules.isHidden(item, isPublished)) shown.push(clean(rules, item, isPublished));
  return shown;
}

function cleanEntry({ byKey }: Rules, entry: Entry, isPublished: IsPublished): Entry {
  const copy: Entry = {};
  for (const key of Object.keys(entry)) {
    const rule = byKey.get(key);
    if (rule !== null && key !== '__proto__') copy[key] = rule ? rule(entry[key], isPublished) : entry[key];
  }
  return copy;
}

const sanitizers = new WeakMap<Guard, OutputSanitizer>();

/** This bypasses hooks and middlewares, which could hide a published row or answer for a draft. */
async function publishedAmong({ db, storage }: Content, model: Model, ids: number[]): Promise<number[]> {
  const rows = await db.select<{ id: number }>(
    `select id from ${storage.rowSource(model)} t
     where ${db.dialect.inList('id')} and ${db.dialect.unselective('_draft = false')}`,
    [db.dialect.list(ids.filter(Number.isSafeInteger))],
  );
  return rows.map(({ id }) => id);
}

/** Looks up the entries that lack `publishedAt`, with one statement for each type, and only if there are any. */
export async function sanitizeOutput(
  { content, guards, model }: ApiRequest,
  data: unknown,
  status: Status,
): Promise<unknown> {
  const sanitizer = remember(sanitizers, guards(status), () => new OutputSanitizer(guards, status));
  const unknownIds = new Map<Model, Set<number>>();
  const cleaned = sanitizer.root(model, data, (type, id) => {
    remember(unknownIds, type, () => new Set()).add(id);
    return true;
  });
  for (const [type, ids] of unknownIds) {
    for (const id of await publishedAmong(content, type, [...ids])) ids.delete(id);
    if (ids.size === 0) unknownIds.delete(type);
  }
  return unknownIds.size === 0 ? cleaned : sanitizer.root(model, data, (type, id) => !unknownIds.get(type)?.has(id));
}
