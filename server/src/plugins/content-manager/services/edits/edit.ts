import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { toArray, type Content } from 'mortise-cms/internal';
import { holdsBlocks, MarkdownConverter } from '../../../../shared/markdown/index.ts';
import { parsePath, refuseAt, type Path } from '../../../../shared/paths.ts';
import type { GuardedType } from '../guarded-type.ts';
import { readVersion } from '../reads.ts';
import { InPlaceEdit, type PatchOperation, type Replacement } from './in-place.ts';
import { InputNormalizer, needsCurrent } from './normalize.ts';

type Values = Content.Values;

/** Each operation may go through a long value, so other callers get a turn after this many. */
const OPERATIONS_BEFORE_YIELD = 10;

export interface EditArgs {
  data?: Values;
  clear?: string | string[];
  patch?: PatchOperation[];
  replaceText?: Replacement[];
}

export interface Changes {
  data: Values;
  /** The caller sent values at these paths, and `data` leaves them out. */
  skipped: Path[];
  /** This says what in the caller's Markdown was stored as plain text. */
  warning?: string;
}

const pick = (values: Values, wanted: (name: string) => boolean): Values =>
  Object.fromEntries(Object.entries(values).filter(([name]) => wanted(name)));

/** An edit turns a call's `data`, `clear`, `patch` and `replaceText`, in that order, into the engine's `data`. */
export class Edit {
  /** `changes` needs the current values of these fields. */
  readonly reads: string[];
  readonly #type: GuardedType;
  readonly #args: EditArgs;
  readonly #cleared: Path[];
  readonly #inPlaceFields: Set<string>;
  #prepared: { current: Values | undefined; changes: Changes } | undefined;

  constructor(type: GuardedType, args: EditArgs) {
    const { data = {}, clear = [], patch = [], replaceText = [] } = args;
    const view = type.view();
    this.#type = type;
    this.#args = args;
    this.#cleared = toArray(clear).map(parsePath);
    const written = [...patch.filter(({ op }) => op !== 'test'), ...replaceText].map(({ path }) => parsePath(path));
    for (const path of [...this.#cleared, ...written])
      if (type.model.fields.get(path[0]!)?.system) refuseAt(path, 'is maintained by the server and cannot be changed.');
    const consulted = patch.flatMap(({ path, from }) => (from ? [path, from] : [path])).map(parsePath);
    const inner = [...this.#cleared.filter((path) => path.length > 1), ...written, ...consulted];
    this.#inPlaceFields = new Set(inner.map(([name]) => view.field(name!, 'a path').name));
    const merged = Object.keys(data).filter((name) => needsCurrent(view.find(name), data[name]));
    this.reads = [...new Set([...this.#inPlaceFields, ...merged])];
  }

  get isInPlace(): boolean {
    return this.#inPlaceFields.size > 0;
  }

  /** A locale that does not exist yet starts with what all locales share. */
  async readCurrent(documentId: string, locale: string | undefined): Promise<Values | undefined> {
    const type = this.#type;
    const own = await readVersion(type, documentId, { locale, fields: this.reads });
    if (own) return own.data;
    if (this.isInPlace) throw type.notFound({ documentId, locale });
    const sibling = locale && (await readVersion(type, documentId, { locale: '*', fields: this.reads }));
    return sibling ? pick(sibling.data, (name) => type.model.fields.get(name)?.shared === true) : undefined;
  }

  /**
   * Works out changes that may take long before the write begins, so that other writers do not wait for it. `changes`
   * uses the result if the document is still the same.
   */
  async prepare(documentId: string | undefined, locale: string | undefined): Promise<void> {
    const { patch = [], replaceText = [] } = this.#args;
    const isLong = patch.length + replaceText.length > OPERATIONS_BEFORE_YIELD;
    if (!isLong && !this.reads.some((name) => holdsBlocks(this.#type.model.fields.get(name)!))) return;
    if (documentId === undefined && this.isInPlace) return;
    const current = documentId === undefined ? undefined : await this.readCurrent(documentId, locale);
    this.#prepared = { current, changes: await this.changes(current) };
  }

  /** `current` must have been read while the document was locked. */
  async changes(current?: Values): Promise<Changes> {
    // The result is used once, since a middleware may change the data of a write that is then tried again.
    const prepared = this.#prepared;
    this.#prepared = undefined;
    if (prepared && isDeepStrictEqual(prepared.current, current)) return setImmediate(prepared.changes);

    const converter = new MarkdownConverter();
    const type = this.#type;
    const { model } = type;
    const { data: given = {} } = this.#args;
    const masks = (['read', 'create', 'update'] as const).map((action) => type.access(action).mask);
    // A read marks the fields that it holds only in part. Writing those back would erase the rest.
    const partial = Array.isArray(given._partial)
      ? Object.keys(given).filter((name) => toArray(given._partial).includes(name))
      : [];
    const isData = (name: string): boolean =>
      name !== '_partial' && !partial.includes(name) && (name !== 'status' || model.fields.has(name));
    const merging = new InputNormalizer(this.isInPlace ? 'merged' : 'changes');
    let data = merging.values(model, pick(given, isData), current, masks, []);
    await merging.readMarkdown(converter);
    const skipped = [...partial.map((name) => [name]), ...merging.skipped];

    const isEditedInPlace = (name: string): boolean => this.#inPlaceFields.has(name);
    const erased = this.#cleared.filter(([name]) => !isEditedInPlace(name!)).map(([name]) => [name, null]);
    if (erased.length > 0) data = { ...data, ...Object.fromEntries(erased) };
    if (!this.isInPlace) return { data, skipped, warning: converter.warning };

    const before = pick(current ?? {}, isEditedInPlace);
    const start = { ...before, ...pick(data, (name) => isEditedInPlace(name) && !model.fields.get(name)?.system) };
    const replacing = new InputNormalizer('whole');
    const edited = replacing.values(model, await this.#editInPlace(start, converter), before, masks, []);
    await replacing.readMarkdown(converter);
    return {
      data: { ...pick(data, (name) => !isEditedInPlace(name)), ...edited },
      skipped: [...skipped, ...replacing.skipped],
      warning: converter.warning,
    };
  }

  async #editInPlace(start: Values, converter: MarkdownConverter): Promise<Values> {
    const { patch = [], replaceText = [] } = this.#args;
    const edit = new InPlaceEdit(start, converter);
    for (const path of this.#cleared) if (this.#inPlaceFields.has(path[0]!)) edit.clear(path);
    for (const [index, operation] of [...patch, ...replaceText].entries()) {
      if (index > 0 && index % OPERATIONS_BEFORE_YIELD === 0) await setImmediate();
      if ('op' in operation) edit.patch(operation);
      else await edit.replaceText(operation);
    }
    await edit.finish();
    return edit.document;
  }
}
