// Works out once, for all requests with the same document, which fields each object gets and how they are completed.
import {
  getDirectiveValues,
  GraphQLIncludeDirective,
  GraphQLSkipDirective,
  isAbstractType,
  isLeafType,
  isListType,
  isNonNullType,
  Kind,
  SchemaMetaFieldDef,
  TypeMetaFieldDef,
  TypeNameMetaFieldDef,
  type FieldNode,
  type GraphQLAbstractType,
  type GraphQLField,
  type GraphQLLeafType,
  type GraphQLObjectType,
  type GraphQLOutputType,
  type GraphQLSchema,
  type SelectionNode,
  type SelectionSetNode,
  type ValueNode,
} from 'graphql';
import { remember } from 'mortise-cms/internal';
import type { KnownSelection } from '../content/reads.ts';
import { ruleOf, type Rule } from '../schema/rules.ts';
import type { Fragments } from './limits.ts';

/** This is a type, taken apart so that no `instanceof` is needed for each value. The first of the last four that is set applies. */
export interface Shape {
  isRequired: boolean;
  item: Shape | undefined;
  leaf: GraphQLLeafType | undefined;
  abstract: GraphQLAbstractType | undefined;
  object: GraphQLObjectType | undefined;
}

function shapeOf(given: GraphQLOutputType): Shape {
  const type = isNonNullType(given) ? given.ofType : given;
  return {
    isRequired: type !== given,
    item: isListType(type) ? shapeOf(type.ofType) : undefined,
    leaf: isLeafType(type) ? type : undefined,
    abstract: isAbstractType(type) ? type : undefined,
    object: type as GraphQLObjectType,
  };
}

export interface PlanInput {
  schema: GraphQLSchema;
  fragments: Fragments;
  /** The variables that `@skip` and `@include` use. */
  directiveValues: Record<string, unknown>;
}

const META_FIELDS = [SchemaMetaFieldDef, TypeMetaFieldDef, TypeNameMetaFieldDef];

const usesVariable = (value: ValueNode): boolean =>
  value.kind === Kind.VARIABLE ||
  (value.kind === Kind.LIST && value.values.some(usesVariable)) ||
  (value.kind === Kind.OBJECT && value.fields.some((field) => usesVariable(field.value)));

let stepCount = 0;

/** One key of one object in the response. */
export class Step {
  readonly key: string;
  readonly nodes: FieldNode[];
  readonly parentType: GraphQLObjectType;
  readonly field: GraphQLField<unknown, unknown>;
  readonly rule: Rule;
  readonly shape: Shape;
  readonly hasVariables: boolean;
  /** The engine puts what it reads for this step under this key, which no other step and no attribute has. */
  readonly alias: string = `#${++stepCount}`;
  /** The executor keeps the arguments and the selections here, unless they have variables. */
  args: Record<string, unknown> | undefined;
  selections: KnownSelection[] = [];
  readonly #input: PlanInput;
  readonly #below = new Map<GraphQLObjectType, Step[]>();

  constructor(input: PlanInput, parentType: GraphQLObjectType, key: string, nodes: FieldNode[]) {
    const { name, arguments: args = [] } = nodes[0]!;
    this.#input = input;
    this.key = key;
    this.nodes = nodes;
    this.parentType = parentType;
    this.field = META_FIELDS.find((meta) => meta.name === name.value) ?? parentType.getFields()[name.value]!;
    this.rule = ruleOf(this.field);
    this.shape = shapeOf(this.field.type);
    this.hasVariables = args.some(({ value }) => usesVariable(value));
  }

  below(type: GraphQLObjectType): Step[] {
    return this.#below.get(type) ?? this.#planBelow(type);
  }

  #planBelow(type: GraphQLObjectType): Step[] {
    const sets = this.nodes.flatMap((node) => node.selectionSet ?? []);
    return remember(this.#below, type, () => stepsOf(this.#input, type, sets));
  }
}

const isIncluded = (node: SelectionNode, directiveValues: PlanInput['directiveValues']): boolean =>
  getDirectiveValues(GraphQLSkipDirective, node, directiveValues)?.if !== true &&
  getDirectiveValues(GraphQLIncludeDirective, node, directiveValues)?.if !== false;

/** This is CollectFields of the GraphQL specification. */
export function stepsOf(input: PlanInput, type: GraphQLObjectType, sets: SelectionSetNode[]): Step[] {
  const { schema, fragments, directiveValues } = input;
  const byKey = new Map<string, FieldNode[]>();
  const spread = new Set<string>();
  function collect({ selections }: SelectionSetNode): void {
    for (const node of selections) {
      if (!isIncluded(node, directiveValues)) continue;
      if (node.kind === Kind.FIELD) {
        remember(byKey, (node.alias ?? node.name).value, () => []).push(node);
        continue;
      }
      if (node.kind === Kind.FRAGMENT_SPREAD) {
        if (spread.has(node.name.value)) continue;
        spread.add(node.name.value);
      }
      const { typeCondition, selectionSet } = node.kind === Kind.INLINE_FRAGMENT ? node : fragments[node.name.value]!;
      const wanted = typeCondition ? schema.getType(typeCondition.name.value) : type;
      if (wanted === type || (isAbstractType(wanted) && schema.isSubType(wanted, type))) collect(selectionSet);
    }
  }
  sets.forEach(collect);
  return [...byKey].map(([key, nodes]) => new Step(input, type, key, nodes));
}
