// Builds the `params.data` of create and update hooks as Strapi does, and reads back what the hooks changed in it.
import { isDeepStrictEqual } from 'node:util';
import { changedFields } from '../compare/difference.ts';
import type { CreateParams, OperationCall } from '../operations/params.ts';
import {
  isPassword,
  itemsOf,
  modelOfItem,
  type ComponentField,
  type Model,
  type MorphField,
  type StoredRow,
  type Values,
} from '../schema/model.ts';
import { splitReference } from '../schema/morphs.ts';
import { SCALARS } from '../schema/scalars.ts';
import { referencesIn, targetOf } from '../storage/links.ts';
import { applyData, type Masks } from '../write/apply-data.ts';
import { valuesOf, type Call } from '../write/call.ts';
import { ALL_FIELDS } from '../write/permissions.ts';
import { refuse } from '../write/problems.ts';
import { editedLinks, publishedLinks } from './hook-links.ts';

const CREATORS = ['createdBy', 'updatedBy'] as const;
const STAMPS = [...CREATORS, 'createdAt', 'updatedAt'];

const pick = (values: Values, names: readonly string[]): Values =>
  Object.fromEntries(names.filter((name) => values[name] !== undefined).map((name) => [name, values[name]]));

const namesOf = (model: Model, ...kinds: string[]): string[] =>
  model.declared.filter(({ kind }) => kinds.includes(kind)).map(({ name }) => name);

const plainScalars = (model: Model, values: Values): Values =>
  pick(
    values,
    model.declared.filter((field) => field.kind === 'scalar' && !isPassword(field)).map(({ name }) => name),
  );

/** Names the keys that hooks added, changed or removed. */
const alteredKeys = (shown: Values, hooked: Values): string[] =>
  Object.keys({ ...shown, ...hooked }).filter((name) => !isDeepStrictEqual(shown[name], hooked[name]));

/** Gives the row with data from the app's own code applied. */
export async function withAppData(call: Call, row: StoredRow, data: Values, merge = false): Promise<StoredRow> {
  return (await applyData({ ...call, guard: undefined }, row, { callerData: data, data, merge }, ALL_FIELDS)).row;
}

/** Strapi gives only each item's id and place. The fields come too, since a hook can change them here. */
function shownItems(field: ComponentField, row: StoredRow, given?: unknown): unknown {
  const stored = itemsOf(row[field.name]).filter((item) => modelOfItem(field, item));
  const items = stored.map((item, index) => {
    const component = modelOfItem(field, item)!;
    return {
      ...(itemsOf(given)[index] ?? plainScalars(component, item)),
      id: item.id,
      ...(field.zone && { __component: component.uid }),
      __pivot: { field: field.name, ...(!field.zone && { component_type: component.uid }) },
    };
  });
  return field.many ? items : (items[0] ?? null);
}

/** Gives the row with the relations and components of a write applied, which checks them and gives new items their ids. */
export async function previewOf(
  call: OperationCall,
  row: StoredRow,
  { data = {}, merge = false }: CreateParams,
  masks: Masks,
): Promise<StoredRow> {
  const names = namesOf(call.model, 'relation', 'morph', 'component');
  const callerData = pick(call.original ? (call.original.data ?? {}) : data, names);
  return (await applyData(call, row, { callerData, data: pick(data, names), merge }, masks)).row;
}

export async function editData(call: Call, preview: StoredRow, given: Values): Promise<Values> {
  const { id, documentId, locale, publishedAt } = preview;
  const userId = call.guard?.userId;
  const data: Values = {
    ...(id === 0 && { ...plainScalars(call.model, preview), createdAt: new Date(preview.createdAt) }),
    updatedAt: id === 0 ? new Date(preview.updatedAt) : new Date(),
    ...given,
    ...(userId !== undefined && { updatedBy: userId, ...(id === 0 && { createdBy: userId }) }),
    documentId,
    publishedAt: publishedAt && new Date(publishedAt),
    ...(locale && { locale }),
  };
  // The hooks of `strapi.db.query` get its data as it was written.
  for (const field of call.isRowWrite ? [] : call.model.declared) {
    const value = given[field.name];
    if (value == null) continue;
    // Strapi leaves a polymorphic relation to one document as it was written.
    if (field.kind === 'relation' || (field.kind === 'morph' && field.many))
      data[field.name] = await editedLinks(call, field, preview, value);
    else if (field.kind === 'component') data[field.name] = shownItems(field, preview, value);
  }
  return data;
}

interface Edit {
  row: StoredRow;
  /** Hooks may have changed its components through `strapi.db.query`. */
  preview: StoredRow;
  params: CreateParams;
}

export interface HookedEdit {
  /** What the hooks left alone is as the caller wrote it, so that the caller's permissions still decide on it. */
  data: Values;
  /** These stored values replace those that `data` gives, so that components keep the ids that the hooks saw. */
  values: Values;
}

export async function hookedEdit(call: Call, edit: Edit, shown: Values, hooked: Values): Promise<HookedEdit> {
  const { data: given = {}, merge } = edit.params;
  const altered = alteredKeys(shown, hooked);
  const components = call.isRowWrite ? [] : call.model.declared.filter(({ kind }) => kind === 'component');
  const direct = altered.filter((name) => STAMPS.includes(name) || components.some((field) => field.name === name));
  const data = { ...given };
  for (const name of altered.filter((key) => !direct.includes(key)))
    if (hooked[name] === undefined) delete data[name];
    else data[name] = hooked[name];

  const dropped = components.filter(({ name }) => altered.includes(name) && hooked[name] === undefined);
  const row = await withAppData(call, { ...edit.preview, ...valuesOf(dropped, edit.row) }, pick(hooked, direct), merge);
  const written = [
    ...changedFields(components, edit.row, row),
    ...components.filter(({ name }) => direct.includes(name)),
  ];
  // An update's own `updatedAt` stands, since it says that the draft has changed.
  const stamps = direct.filter((name) => STAMPS.includes(name) && hooked[name] !== undefined);
  return {
    data,
    values: {
      ...valuesOf(written, row),
      ...pick(
        row,
        stamps.filter((name) => row.id === 0 || name !== 'updatedAt'),
      ),
    },
  };
}

function shownTypedLinks(call: Call, field: MorphField, row: StoredRow): unknown {
  const links = referencesIn(row, field)
    .map(splitReference)
    .flatMap(([__type, reference]) => {
      const branch = field.branches.get(__type);
      return branch ? { __type, ...targetOf(reference, branch, row.locale) } : [];
    });
  return field.many ? editedLinks(call, field, row, links) : (links[0] ?? null);
}

export async function publishData(call: Call, live: StoredRow): Promise<Values> {
  const data: Values = {
    ...pick(live, ['documentId', 'createdAt', 'updatedAt']),
    publishedAt: new Date(live.publishedAt!),
    ...(live.locale && { locale: live.locale }),
  };
  for (const name of CREATORS) data[name] = live[name] === null ? null : { id: live[name] };
  for (const field of call.model.declared)
    if (field.kind === 'relation') data[field.name] = await publishedLinks(call, field, live);
    else if (field.kind === 'morph') data[field.name] = await shownTypedLinks(call, field, live);
    else data[field.name] = field.kind === 'component' ? shownItems(field, live) : (live[field.name] ?? null);
  return data;
}

/** Gives the row that goes live. Links on an inverse side belong to their owners, so a change to those is not applied. */
export function hookedPublish(call: Call, live: StoredRow, shown: Values, hooked: Values): Promise<StoredRow> {
  const row = { ...live };
  const data: Values = {};
  for (const name of alteredKeys(shown, hooked)) {
    const [field, value] = [call.model.fields.get(name), hooked[name]];
    if (!field || value === undefined || (field.kind === 'relation' && field.owningField)) continue;
    if (field.kind !== 'scalar') data[name] = value;
    else if (!field.system) {
      const { read, expected } = SCALARS[field.type];
      row[name] = value === null ? null : (read(value) ?? refuse([name], `must be ${expected}`));
    }
  }
  return withAppData(call, row, data);
}
