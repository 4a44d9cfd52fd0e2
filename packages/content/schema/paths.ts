import { itemsOf, modelOfItem, type Model, type StoredField, type Values } from './model.ts';

/** A field of a type, after the component fields that lead to it. */
export type FieldPath = readonly StoredField[];

/** The paths to the fields that pass a test, in the type itself and in its components at any depth. */
export function pathsTo(
  model: Model,
  test: (field: StoredField) => boolean,
  among: 'declared' | 'stored' = 'declared',
): FieldPath[] {
  return model[among].flatMap((field): FieldPath[] => {
    if (field.kind !== 'component') return test(field) ? [[field]] : [];
    return field.components.flatMap((component) => pathsTo(component, test, among).map((inner) => [field, ...inner]));
  });
}

export const pathName = (path: FieldPath): string => path.map(({ name }) => name).join('.');

/** The row itself, or those of its components, that have the path's last field. */
export function holdersAt(row: Values, [field, ...rest]: FieldPath): Values[] {
  if (field?.kind !== 'component') return [row];
  return itemsOf(row[field.name]).flatMap((item) =>
    modelOfItem(field, item) === rest[0]!.parent ? holdersAt(item, rest) : [],
  );
}
