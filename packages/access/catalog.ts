import type { ActionProvider } from './actions.ts';
import type { ConditionProvider } from './conditions.ts';

export interface TypeSchema {
  attributes: Readonly<Record<string, { type: string; component?: string }>>;
  pluginOptions?: { i18n?: { localized?: boolean }; access?: { byNameOnly?: boolean } };
}

/** Schemas are read when needed, since plugins add to them while they register. */
export interface Schemas {
  readonly contentTypes: Readonly<Record<string, TypeSchema>>;
  readonly components: Readonly<Record<string, TypeSchema>>;
}

/** A permission can name these actions, conditions and schemas. */
export interface Catalog {
  readonly actions: ActionProvider;
  readonly conditions: ConditionProvider;
  readonly schemas: Schemas;
}

export const isLocalized = ({ contentTypes }: Schemas, uid: string): boolean =>
  contentTypes[uid]?.pluginOptions?.i18n?.localized === true;

/** The subject `*` leaves out such a type, as it does the site's members. */
export const isGrantedByNameOnly = ({ contentTypes }: Schemas, uid: string): boolean =>
  contentTypes[uid]?.pluginOptions?.access?.byNameOnly === true;

/** Lists every field of a type, with dotted paths into its components. */
export function fieldPaths(schemas: Schemas, uid: string): string[] {
  const pathsOf = (schema: TypeSchema | undefined, inside: readonly string[]): string[] =>
    Object.entries(schema?.attributes ?? {}).flatMap(([name, { component }]) => {
      if (!component || inside.includes(component)) return [name];
      return [name, ...pathsOf(schemas.components[component], [...inside, component]).map((path) => `${name}.${path}`)];
    });
  return pathsOf(schemas.contentTypes[uid], []);
}
