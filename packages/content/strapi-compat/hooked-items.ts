import { Ambient, errors } from '../../utils/index.ts';
import { accessOf } from '../guard/access.ts';
import type { FindParams } from '../query/params.ts';
import { parseQuery } from '../query/parse-query.ts';
import { presentWhole } from '../read/present.ts';
import { itemsOf, modelOfItem, type ComponentField, type Model, type StoredRow, type Values } from '../schema/model.ts';
import type { Call } from '../write/call.ts';
import { withAppData } from './hook-data.ts';

/** The row whose lifecycle hooks are running. */
export interface HookedRow {
  call: Call;
  row: StoredRow;
  /** The write will store the components of `row` once the hooks have run. */
  isPending: boolean;
  hasEnded?: boolean;
}

const hookedRow = new Ambient<HookedRow>();

/** Lets hooks query the components of a row. Work that they leave running may not, since the row is soon out of date. */
export const withHookedRow = <Result>(hooked: HookedRow, runHooks: () => Promise<Result>): Promise<Result> =>
  hookedRow.run(hooked, runHooks).finally(() => (hooked.hasEnded = true));

const holds = (model: Model, component: Model): boolean => model === component || fieldsTo(model, component).length > 0;

const fieldsTo = (model: Model, component: Model): ComponentField[] =>
  model.declared.filter(
    (field): field is ComponentField =>
      field.kind === 'component' && field.components.some((inner) => holds(inner, component)),
  );

/** Gives the options that populate a component, wherever it is in a model, with a query. */
function populating(model: Model, component: Model, query: FindParams): FindParams {
  if (model === component) return query;
  const entries = fieldsTo(model, component).map((field) => {
    const holders = field.components.filter((inner) => holds(inner, component));
    const options = holders.map((inner) => [inner.uid, populating(inner, component, query)] as const);
    return [field.name, field.zone ? { on: Object.fromEntries(options) } : options[0]![1]];
  });
  return { populate: Object.fromEntries(entries) };
}

function itemsIn(model: Model, component: Model, { __component, ...values }: Values): Values[] {
  if (model === component) return [values];
  return fieldsTo(model, component).flatMap((field) =>
    itemsOf(values[field.name]).flatMap((item) => itemsIn(modelOfItem(field, item)!, component, item)),
  );
}

/** Gives the data of a write that changes one item and keeps the others. */
function changing(model: Model, component: Model, values: Values, id: unknown, data: Values): Values {
  if (model === component) return values.id === id ? data : {};
  const entries = fieldsTo(model, component).map((field) => {
    const items = itemsOf(values[field.name]).flatMap((item) => {
      const inner = modelOfItem(field, item);
      return inner ? { ...changing(inner, component, item, id, data), id: item.id, __component: inner.uid } : [];
    });
    return [field.name, field.many ? items : items[0]];
  });
  return Object.fromEntries(entries);
}

function currentRow(component: Model): HookedRow {
  const hooked = hookedRow.get();
  if (hooked && !hooked.hasEnded) return hooked;
  throw new errors.ApplicationError(
    `The component ${component.uid} is stored inside its document, so only that document's create and update hooks ` +
      'can query it. Elsewhere, populate or update the document.',
  );
}

/** Finds items of a component in the row whose hooks are running. */
export async function findItems(component: Model, query: FindParams): Promise<Values[]> {
  const { call, row } = currentRow(component);
  const { engine, model } = call;
  const parsed = parseQuery(accessOf(undefined, 'read', model), populating(model, component, query));
  const visibility = model.draftAndPublish && !row._draft ? 'published' : 'draft';
  return itemsIn(model, component, (await presentWhole(engine, { query: parsed, visibility }, [row]))[0]!);
}

/** Changes an item in the row whose hooks are running. `save` stores the change if the write will not. */
export async function changeItem(
  component: Model,
  id: unknown,
  data: Values,
  save: (hooked: HookedRow, data: Values) => Promise<unknown>,
): Promise<void> {
  const hooked = currentRow(component);
  const change = changing(hooked.call.model, component, hooked.row, id, data);
  hooked.row = await withAppData(hooked.call, hooked.row, change);
  if (!hooked.isPending) await save(hooked, change);
}
