// Applies an extension's `typeDefs` and `resolvers` to a schema.
import {
  extendSchema,
  GraphQLSchema,
  isAbstractType,
  isEnumType,
  isInterfaceType,
  isObjectType,
  isScalarType,
  isTypeDefinitionNode,
  isTypeExtensionNode,
  Kind,
  parse,
  type DefinitionNode,
  type GraphQLNamedType,
} from 'graphql';
import type { Loose } from '../services/extension.ts';

/** As in Strapi, `type X` and `extend type X` both add to a type that exists, and both make one that does not. */
export function withTypeDefs(schema: GraphQLSchema, typeDefs: string[]): GraphQLSchema {
  if (typeDefs.length === 0) return schema;
  const known = new Set(Object.keys(schema.getTypeMap()));
  const definitions = typeDefs
    .flatMap((text) => parse(text).definitions)
    .map((node) => {
      if (!isTypeDefinitionNode(node) && !isTypeExtensionNode(node)) return node;
      const kind = node.kind.replace(/Definition|Extension/, known.has(node.name.value) ? 'Extension' : 'Definition');
      known.add(node.name.value);
      return { ...node, kind } as DefinitionNode;
    });
  const extended = extendSchema(schema, { kind: Kind.DOCUMENT, definitions }, { assumeValidSDL: true });
  // A field that is declared again keeps its resolver.
  for (const type of Object.values(extended.getTypeMap())) {
    const before = schema.getType(type.name);
    if (!isObjectType(type) || !isObjectType(before)) continue;
    for (const field of Object.values(type.getFields())) {
      const old = before.getFields()[field.name];
      field.resolve ??= old?.resolve;
      field.args = [
        ...(old?.args ?? [])
          .filter(({ name }) => !field.args.some((one) => one.name === name))
          .map((one) => ({ ...one, type: sameIn(extended, one.type) })),
        ...field.args,
      ];
    }
  }
  return new GraphQLSchema({
    ...extended.toConfig(),
    mutation: extended.getType('Mutation') as Loose,
    assumeValid: false,
  });
}

const sameIn = (schema: GraphQLSchema, type: Loose): Loose =>
  type.ofType ? new type.constructor(sameIn(schema, type.ofType)) : schema.getType(type.name);

function applyTo(type: GraphQLNamedType, given: Loose): void {
  if (isScalarType(type)) {
    for (const key of ['serialize', 'parseValue', 'parseLiteral'] as const) if (given[key]) type[key] = given[key];
    return;
  }
  for (const [name, value] of Object.entries<Loose>(given)) {
    if (name === '__resolveType' && isAbstractType(type)) type.resolveType = value;
    else if (name === '__isTypeOf' && isObjectType(type)) type.isTypeOf = value;
    else if (isEnumType(type) && type.getValue(name)) type.getValue(name)!.value = value;
    else if (!(isObjectType(type) || isInterfaceType(type)) || !type.getFields()[name])
      throw new Error(`"resolvers" has ${type.name}.${name}, which is not in the schema.`);
    else Object.assign(type.getFields()[name]!, typeof value === 'function' ? { resolve: value } : value);
  }
}

export function addResolvers(schema: GraphQLSchema, resolvers: Record<string, Loose> = {}): void {
  for (const [name, given] of Object.entries(resolvers)) {
    const type = schema.getType(name);
    if (!type) throw new Error(`"resolvers" has the type ${name}, which is not in the schema.`);
    applyTo(type, given);
  }
}
