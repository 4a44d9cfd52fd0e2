import { errors, suggest, type Content } from 'mortise-cms/internal';
import pluralize from 'pluralize';
import type { Definition } from './definition.ts';

export type SchemaFile = Omit<Content.Schema, 'uid'>;

const given = <Values extends object>(values: Values): Partial<Values> =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as Partial<Values>;

/** Keeps the other plugins' options. */
const localizing = (options: object | undefined, localized: boolean | undefined): object =>
  localized === undefined ? {} : { pluginOptions: { ...options, i18n: { localized } } };

export function newSchema({ name, pluralName }: Definition): SchemaFile {
  const guessed = pluralize(name);
  const plural = pluralName ?? (guessed === name ? `${name}-items` : guessed);
  return {
    kind: 'collectionType',
    collectionName: plural.replaceAll('-', '_'),
    info: {
      singularName: name,
      pluralName: plural,
      displayName: name.replace(/^./, (first) => first.toUpperCase()).replaceAll('-', ' '),
    },
    options: { draftAndPublish: true },
    attributes: {},
  };
}

function changeAttributes(current: SchemaFile['attributes'], definition: Definition): SchemaFile['attributes'] {
  const attributes = new Map(Object.entries(current));
  const take = (name: string): Content.Attribute => {
    const found = attributes.get(name);
    if (!found)
      throw new errors.ValidationError(`There is no attribute "${name}". ${suggest(name, [...attributes.keys()])}`);
    attributes.delete(name);
    return found;
  };
  for (const name of definition.remove) take(name);
  for (const { name, localized, ...options } of definition.attributes) {
    const before = attributes.get(name) ?? (options.renamedFrom ? take(options.renamedFrom) : undefined);
    const after = { ...before, ...given(options), ...localizing(before?.pluginOptions, localized) };
    attributes.set(name, after as Content.Attribute);
  }
  return Object.fromEntries(attributes);
}

/** Whatever the definition does not mention is kept. */
export function applyDefinition<Schema extends SchemaFile>(schema: Schema, definition: Definition): Schema {
  const { kind, pluralName, displayName, description, draftAndPublish, localized } = definition;
  return {
    ...schema,
    ...given({ kind }),
    info: { ...schema.info, ...given({ pluralName, displayName, description }) },
    options: { ...schema.options, ...given({ draftAndPublish }) },
    ...localizing(schema.pluginOptions, localized),
    attributes: changeAttributes(schema.attributes, definition),
  };
}
