import { quoteName, type Database } from '../../database/index.ts';
import { sameValue } from '../compare/difference.ts';
import { itemsOf, type Item, type StoredRow, type Values } from '../schema/model.ts';
import { splitReference, typedReference } from '../schema/morphs.ts';
import { NUMBER_TYPES, SCALARS } from '../schema/scalars.ts';
import type { Column } from '../storage/columns.ts';
import { referenceTo } from '../storage/links.ts';
import { scanTable } from '../storage/rows.ts';
import {
  describeField,
  storageOfLayout,
  type FieldLayout,
  type ItemsLayout,
  type Layout,
  type LinksLayout,
  type ScalarLayout,
} from './layout.ts';
import type { Plan, Step } from './plan.ts';

const IDENTITY: Column[] = [
  { name: 'id', sql: 'id', storage: 'integer' },
  { name: 'documentId', sql: 'document_id', storage: 'text' },
  { name: 'locale', sql: 'locale', storage: 'text' },
  { name: '_draft', sql: '_draft', storage: 'boolean' },
];

export const fieldColumns = (layout: Layout): Column[] =>
  Object.entries(layout.fields).map(([name, field]) => ({
    name,
    sql: quoteName(field.column),
    storage: storageOfLayout(field),
  }));

/** A table's rows as a layout describes them, which need not be as any schema does. */
export const scanLayout = (db: Database, table: string, columns: readonly Column[]): AsyncGenerator<StoredRow[]> =>
  scanTable(db, table, [...IDENTITY, ...columns]);

/** A value that has no exact equal under the new schema. The message completes "documents where …". */
class Lossy extends Error {}

interface Locales {
  from: string;
  to: string;
}

/** Returns undefined unless converting back gives the same value. */
function convertScalar(value: unknown, from: ScalarLayout, to: ScalarLayout): unknown {
  if (from.type === to.type) return value;
  // A hash must never become readable, and text is not a hash.
  if (from.type === 'password' || to.type === 'password') return undefined;
  const read = (given: unknown, { type }: ScalarLayout): unknown =>
    SCALARS[type].read(typeof given === 'boolean' && NUMBER_TYPES.has(type) ? Number(given) : given);
  const converted = read(value, to);
  return converted !== undefined && sameValue(read(converted, from), value) ? converted : undefined;
}

/** Converts stored values from the old layouts to the new. It reads nothing and writes nothing. */
export class Converter {
  readonly #plan: Plan;
  readonly #defaultLocale: string;

  constructor(plan: Plan, defaultLocale: string) {
    this.#plan = plan;
    this.#defaultLocale = defaultLocale;
  }

  localeOf({ to }: Step, locale: string): string {
    return to!.localized ? locale || this.#defaultLocale : '';
  }

  /** A type that stops being localized has room for the default locale alone. */
  keepsLocale({ from, to }: Step, locale: string): boolean {
    return !from!.localized || to!.localized || locale === this.#defaultLocale;
  }

  /** `onLossy` gets each field that cannot be converted, which is then left out. */
  row<Row extends Values & { locale: string }>(
    step: Step,
    row: Row,
    onLossy: (name: string, value: unknown, reason: string) => void,
  ): Row {
    const locales = { from: row.locale, to: this.localeOf(step, row.locale) };
    return { ...this.#values(step, row, locales, onLossy), locale: locales.to } as Row;
  }

  #values(
    step: Step,
    values: Values,
    locales: Locales,
    onLossy?: (name: string, value: unknown, reason: string) => void,
  ): Values {
    const [from, to] = [step.from!, step.to!];
    const result = Object.fromEntries(Object.entries(values).filter(([name]) => !Object.hasOwn(from.fields, name)));
    const moved = new Set(step.sources.values());
    for (const [name, source] of step.sources) {
      const displaced = !moved.has(name) && values[name] != null;
      if (values[source] == null && !displaced) continue;
      try {
        if (displaced && values[source] != null && !sameValue(values[name], values[source]))
          throw new Lossy(`both "${source}" and "${name}" have a value`);
        const holder = values[source] == null ? name : source;
        const converted = this.#field(name, values[holder], from.fields[holder]!, to.fields[name]!, locales);
        if (converted != null) result[name] = converted;
      } catch (error) {
        if (!onLossy || !(error instanceof Lossy)) throw error;
        onLossy(name, values[source], error.message);
      }
    }
    return result;
  }

  #field(name: string, value: unknown, from: FieldLayout, to: FieldLayout, locales: Locales): unknown {
    let converted: unknown;
    if (from.kind === 'scalar' && to.kind === 'scalar') converted = convertScalar(value, from, to);
    else if (from.kind === 'items' && to.kind === 'items') converted = this.#items(itemsOf(value), from, to, locales);
    else if (from.kind === 'links' && to.kind === 'links')
      converted = this.#links(name, value as string[], from, to, locales);
    else if (from.kind === 'links' && from.inverse) converted = null;
    else if (from.kind === 'morph' && to.kind === 'morph' && (to.many || itemsOf(value).length < 2))
      converted = (value as string[]).map((link) => this.#typedLink(name, link, locales));
    if (converted === undefined) throw new Lossy(`"${name}" cannot become ${describeField(to)} without loss`);
    return converted;
  }

  #items(items: Item[], from: ItemsLayout, to: ItemsLayout, locales: Locales): unknown {
    const converted: Values[] = [];
    for (const { __component: tag, ...item } of items) {
      const step = this.#plan.stepOf((from.zone ? tag : from.components[0]) ?? '');
      if (!step?.to || ![...to.components, ...to.former].includes(step.to.uid)) {
        // Only pruning takes a component out of a zone's list of former ones.
        if (to.zone || !step?.to) continue;
        return undefined;
      }
      converted.push({ ...this.#values(step, item, locales), ...(to.zone && { __component: step.to.uid }) });
    }
    if (!to.many && converted.length > 1) return undefined;
    return converted.length === 0 ? null : to.many ? converted : converted[0];
  }

  #typedLink(name: string, link: string, locales: Locales): string {
    const [uid, reference] = splitReference(link);
    const from: LinksLayout = { kind: 'links', target: uid, many: true, inverse: false, exclusive: false };
    const to = { ...from, target: this.#plan.stepOf(uid)?.to?.uid ?? uid };
    return typedReference(to.target, (this.#links(name, [reference], from, to, locales) as string[])[0]!);
  }

  #links(name: string, references: string[], from: LinksLayout, to: LinksLayout, locales: Locales): unknown {
    const target = this.#plan.stepOf(from.target);
    const sameTarget = (target?.to?.uid ?? from.target) === to.target;
    // The inverse side holds only an order, which means nothing once the links are other ones.
    if (from.inverse && !(to.inverse && to.many && sameTarget)) return null;
    if (!sameTarget || from.inverse !== to.inverse || (!to.many && references.length > 1)) return undefined;
    if (!target?.to) return references;
    return references.map((reference) => {
      const [documentId = '', pinned = locales.from] = reference.split(':');
      const locale = this.localeOf(target, target.from!.localized ? pinned : '');
      if (locale && locales.to && locale !== locales.to && !to.inverse)
        throw new Lossy(`"${name}" would link from "${locales.to}" to another locale`);
      return referenceTo({ documentId, locale }, locales.to);
    });
  }
}
