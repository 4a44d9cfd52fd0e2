import { isRecord, merged, suggest } from '../../utils/index.ts';
import { sameValue } from '../compare/difference.ts';
import { maskOf, NO_FIELDS, union, type Mask } from '../guard/mask.ts';
import { isRichText, mayHoldImages } from '../images/rich-text.ts';
import { LIMITS } from '../query/limits.ts';
import {
  itemsOf,
  modelOfItem,
  type ComponentField,
  type Field,
  type Item,
  type Model,
  type MorphField,
  type RelationField,
  type ScalarField,
  type StoredRow,
  type Values,
} from '../schema/model.ts';
import { SCALARS } from '../schema/scalars.ts';
import { referencesIn } from '../storage/links.ts';
import { linkContext, type Call } from './call.ts';
import {
  editLinks,
  inverseReferences,
  linkDifference,
  readRelationInput,
  type LinkContext,
  type RelationInput,
} from './edit-links.ts';
import { itemKey, newItem, valuesOfRemovedFields } from './items.ts';
import { storedPassword } from './passwords.ts';
import { ALL_FIELDS, checkWritable, forbiddenField } from './permissions.ts';
import { Problems, refuse, type Path } from './problems.ts';
import { scalarProblem } from './validate.ts';

export interface Masks {
  readable: Mask;
  writable: Mask;
}

interface EditOptions extends LinkContext {
  /** A key that is no field is refused, not ignored. */
  strict: boolean;
  /** A single component given without its id is merged, not replaced. */
  merge: boolean;
  passwordHashes: Call['passwordHashes'];
}

/** A change to the inverse side of a relation, which becomes a write to each owner. */
export interface InverseEdit {
  field: RelationField;
  added: string[];
  removed: string[];
  input: RelationInput;
}

/** Applies a caller's `data` to a row, giving a new row. Nothing is written. */
class DataEdit {
  readonly inverseEdits = new Map<RelationField, InverseEdit>();
  readonly #options: EditOptions;
  readonly #problems = new Problems();
  readonly #lookups: (() => Promise<void>)[] = [];

  constructor(options: EditOptions) {
    this.#options = options;
  }

  async apply(model: Model, row: StoredRow, data: Values, masks: Masks): Promise<StoredRow> {
    const result = this.#applyTo(model, row, data, masks, []);
    this.#problems.throwIfAny();
    await Promise.all(this.#lookups.splice(0).map((lookup) => lookup()));
    return result;
  }

  #applyTo<Holder extends Values>(model: Model, current: Holder, data: Values, masks: Masks, path: Path): Holder {
    const result: Values = merged(current, {});
    const known = union(masks.readable, masks.writable);
    for (const [name, value] of Object.entries(data)) {
      const field = model.fields.get(name);
      if (value === undefined || field?.system || (!field && name === '__component')) continue;
      const here = [...path, name];
      if (!field || !this.#exists(field, known)) {
        const names = model.declared.filter((other) => this.#exists(other, known)).map((other) => other.name);
        if (this.#options.strict) this.#problems.add(here, `is not a field. ${suggest(name, names)}`);
      } else if (field.kind === 'scalar') this.#setScalar(field, result, value, here);
      else if (field.kind === 'relation' || field.kind === 'morph') this.#setLinks(field, result, value, here);
      else if (field.kind === 'component') {
        const inner = (mask: Mask): Mask => maskOf(mask, field) ?? NO_FIELDS;
        const innerMasks = { readable: inner(masks.readable), writable: inner(masks.writable) };
        this.#setItems(field, result, value, innerMasks, here);
      }
    }
    return result as Holder;
  }

  #exists(field: Field, known: Mask): boolean {
    return maskOf(known, field) !== undefined && !(field.private && this.#options.reader.hidesPrivate);
  }

  /** Inside JSON, a field without a value has no key. */
  #put(holder: Values, { name, parent }: Field, value: unknown): void {
    if (value == null && parent.kind === 'component') delete holder[name];
    else holder[name] = value ?? null;
  }

  #setScalar(field: ScalarField, holder: Values, value: unknown, path: Path): void {
    const stored = value === null ? null : SCALARS[field.type].read(value);
    if (stored === undefined) return this.#problems.add(path, `must be ${SCALARS[field.type].expected}`);
    const previous = holder[field.name];
    if (stored !== null && isRichText(field) && mayHoldImages(previous))
      this.#lookups.push(async () =>
        this.#put(holder, field, await this.#options.engine.images.merge(previous, stored)),
      );
    if (field.type !== 'password' || stored === null) return this.#put(holder, field, stored);
    const problem = scalarProblem(field, stored, true);
    if (problem) return this.#problems.add(path, problem);
    const { passwordHashes } = this.#options;
    this.#lookups.push(async () =>
      this.#put(holder, field, await storedPassword(field, stored as string, passwordHashes)),
    );
  }

  #setLinks(field: RelationField | MorphField, holder: Values, value: unknown, path: Path): void {
    this.#lookups.push(async () => {
      const input = readRelationInput(value, path);
      const stored = referencesIn(holder, field);
      const isInverse = field.kind === 'relation' && field.owningField;
      const current = isInverse ? await inverseReferences(this.#options, field, holder as StoredRow, 'draft') : stored;
      let references = await editLinks(this.#options, field, current, input, path);
      if (isInverse) {
        const [had, has] = [new Set(current), new Set(references)];
        this.inverseEdits.set(field, { field, ...linkDifference(current, references), input });
        // What this side stores is only an order, and only when one was asked for.
        const ordered =
          input.set !== undefined || input.connect.some(({ before, after, start }) => before ?? after ?? start);
        const reordered = references.length > 1 && references.some((one, index) => one !== current[index]);
        if (!ordered || !reordered) references = stored.filter((one) => has.has(one) || !had.has(one));
      }
      this.#put(holder, field, references.length > 0 ? references : null);
    });
  }

  #setItems(field: ComponentField, holder: Values, value: unknown, masks: Masks, path: Path): void {
    const given = itemsOf(value);
    if (value !== null && (Array.isArray(value) !== field.many || !given.every(isRecord)))
      return this.#problems.add(path, field.many ? 'must be a list of objects' : 'must be an object');
    if (given.length > LIMITS.items) return this.#problems.add(path, `may have at most ${LIMITS.items} items`);
    const current = itemsOf(holder[field.name]);
    const unclaimed = new Map(current.map((item) => [itemKey(item.__component, item.id), item]));
    const taken = new Set(current.map(({ id }) => id));
    const items = given.flatMap((data, index): Item[] => {
      const here = field.many ? [...path, index] : path;
      const component = this.#componentFor(field, data, current, here);
      if (!component) return [];
      const id = !field.many && this.#options.merge ? current[0]?.id : data.id;
      const key = itemKey(field.zone && component.uid, id);
      const item =
        unclaimed.get(key) ??
        merged(field.many ? {} : valuesOfRemovedFields(component, current[0]), newItem(component, field.zone, taken));
      unclaimed.delete(key);
      return [this.#applyTo(component, item, data, masks, here)];
    });
    for (const item of unclaimed.values()) {
      // Nobody can see an item whose component has left the zone, so nobody means to remove it.
      if (!modelOfItem(field, item)) items.splice(current.indexOf(item), 0, item);
      else if (masks.readable !== true || masks.writable !== true)
        return this.#problems.add(
          path,
          field.many
            ? 'would lose an item with fields that you have no access to. Send every item with its id'
            : 'has fields that you have no access to, so it cannot be removed. Clear its fields one by one',
        );
    }
    this.#put(holder, field, field.many && items.length > 0 ? items : items[0]);
  }

  #componentFor(field: ComponentField, data: Values, current: readonly Item[], path: Path): Model | undefined {
    const sameId = field.zone && data.__component == null ? current.filter(({ id }) => id === data.id) : [];
    const component = modelOfItem(field, sameId.length === 1 ? sameId[0]! : data);
    if (component) return component;
    const uids = field.components.map(({ uid }) => uid);
    const advice = suggest(typeof data.__component === 'string' ? data.__component : '', uids);
    this.#problems.add([...path, '__component'], `must name a component of this zone. ${advice}`);
    return undefined;
  }
}

/** The app's own code may say who wrote a row and when. */
function applySystemFields(row: StoredRow, data: Values): void {
  for (const name of ['createdAt', 'updatedAt'] as const)
    if (data[name] != null && (row.id === 0 || name === 'createdAt'))
      row[name] = SCALARS.datetime.read(data[name]) ?? refuse([name], `must be ${SCALARS.datetime.expected}`);
  for (const name of ['createdBy', 'updatedBy'] as const) {
    const user = isRecord(data[name]) ? data[name].id : data[name];
    if (user === null) row[name] = null;
    else if (user !== undefined)
      row[name] = SCALARS.integer.read(user) ?? refuse([name], 'must be the id of an admin user');
  }
}

interface Input {
  callerData: Values;
  /** This is `callerData` after the app's middlewares and hooks, which may have changed it. */
  data: Values;
  merge: boolean;
}

interface Applied {
  row: StoredRow;
  /** This row has only the caller's data applied. */
  byCaller: StoredRow;
  inverseEdits: InverseEdit[];
}

/** Gives the row with the data applied. The guard limits the caller's data, but not what the app changed in it. */
export async function applyData(
  call: Call,
  row: StoredRow,
  { callerData, data, merge }: Input,
  masks: Masks,
): Promise<Applied> {
  const { model, guard, passwordHashes } = call;
  const byApp = new DataEdit({
    strict: false,
    merge,
    passwordHashes,
    ...linkContext({ ...call, guard: undefined }, row.locale),
  });
  if (!guard) {
    const edited = await byApp.apply(model, row, data, ALL_FIELDS);
    applySystemFields(edited, data);
    return { row: edited, byCaller: edited, inverseEdits: [...byApp.inverseEdits.values()] };
  }
  const guarded = new DataEdit({ strict: true, merge, passwordHashes, ...linkContext(call, row.locale) });
  const byCaller = await guarded.apply(model, row, callerData, masks);
  checkWritable(model, row, byCaller, masks.writable);
  for (const { field, added, removed } of guarded.inverseEdits.values())
    if (added.length + removed.length > 0 && !maskOf(masks.writable, field)) throw forbiddenField([field.name]);
  // Adding or removing a null is a change too, since null clears a field.
  const isAltered = ({ name }: Field): boolean =>
    !sameValue(data[name], callerData[name]) || name in data !== name in callerData;
  const altered = data === callerData ? [] : model.declared.filter(isAltered);
  const pick = (from: Values): Values => Object.fromEntries(altered.map(({ name }) => [name, from[name]]));
  const edited = await byApp.apply(model, { ...byCaller, ...pick(row) }, pick(data), ALL_FIELDS);
  const inverseEdits = [
    ...[...guarded.inverseEdits.values()].filter(({ field }) => !altered.includes(field)),
    ...byApp.inverseEdits.values(),
  ];
  return { row: edited, byCaller, inverseEdits };
}
