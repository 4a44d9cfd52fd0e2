// A table can hold more than this node's schemas declare: fields that have left them, and fields that a node with newer
// schemas has added. Writes must carry those along, so each model gets them from the stored layouts.
import type { Database } from '../../database/index.ts';
import { emptyModel } from '../schema/build-models.ts';
import { FILE_UID, type Model, type RelationField, type StoredField } from '../schema/model.ts';
import { addBranches } from '../schema/morphs.ts';
import { readLayouts, readLayoutVersion, type FieldLayout, type Layout } from './layout.ts';

type Layouts = ReadonlyMap<string, Layout>;

/** A type or component that is known by its layout alone, and so declares nothing. */
function undeclaredModel(uid: string, layouts: Layouts): Model {
  const { kind = 'collectionType', table = '', draftAndPublish = false, localized = false } = layouts.get(uid) ?? {};
  return { ...emptyModel({ uid, attributes: {} }, kind), table, draftAndPublish, localized };
}

function componentsOf(layout: FieldLayout | undefined, known: readonly Model[], layouts: Layouts): Model[] {
  const uids = layout?.kind === 'items' ? [...layout.components, ...layout.former] : [];
  const others = uids.filter((uid) => !known.some((component) => component.uid === uid));
  const components = [...known, ...others.map((uid) => undeclaredModel(uid, layouts))];
  for (const component of components) component.stored = storedFields(component, layouts);
  return components;
}

function undeclaredField(parent: Model, name: string, layout: FieldLayout, layouts: Layouts): StoredField {
  const common = { name, parent, column: layout.column, shared: layout.shared, system: false, private: true };
  if (layout.kind === 'scalar') {
    const { type, unique } = layout;
    return { ...common, kind: 'scalar', type, attribute: { type, unique } };
  }
  const { many } = layout;
  if (layout.kind === 'morph') {
    const types = [...layouts.keys()].map((uid) => undeclaredModel(uid, layouts));
    return addBranches({ ...common, kind: 'morph', many, attribute: { type: 'relation' }, branches: new Map() }, types);
  }
  if (layout.kind === 'items') {
    const components = componentsOf(layout, [], layouts);
    return { ...common, kind: 'component', many, zone: layout.zone, components, attribute: { type: 'component' } };
  }
  const target = undeclaredModel(layout.target, layouts);
  const field: RelationField = {
    ...common,
    kind: 'relation',
    attribute: { type: 'relation' },
    target,
    many,
    media: target.uid === FILE_UID,
    exclusive: layout.exclusive && !layout.retired,
    owningField: undefined,
  };
  return layout.inverse ? { ...field, owningField: { ...field, parent: target, target: parent } } : field;
}

function storedFields(model: Model, layouts: Layouts): StoredField[] {
  const fields = layouts.get(model.uid)?.fields ?? {};
  const declared = model.declared.map((field) =>
    field.kind === 'component'
      ? { ...field, components: componentsOf(fields[field.name], field.components, layouts) }
      : field,
  );
  // An attribute whose name is only spelled another way keeps its column.
  const columns = new Set(model.kind === 'component' ? [] : declared.map(({ column }) => column));
  const others = Object.entries(fields).filter(([name, { column }]) => !model.fields.has(name) && !columns.has(column));
  return [...declared, ...others.map(([name, layout]) => undeclaredField(model, name, layout, layouts))];
}

export function applyLayouts(model: Model, layouts: Layouts, version: number): void {
  model.stored = storedFields(model, layouts);
  model.layoutVersion = version;
}

/** Brings a model up to date with a schema change that another node has made. */
export async function refreshStoredFields(db: Database, model: Model): Promise<void> {
  const version = await readLayoutVersion(db);
  if (version !== model.layoutVersion) applyLayouts(model, await readLayouts(db), version);
}
