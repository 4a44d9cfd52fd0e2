import {
  getOperationAST,
  GraphQLError,
  isAbstractType,
  isObjectType,
  Kind,
  NoSchemaIntrospectionCustomRule,
  parse,
  specifiedRules,
  TypeInfo,
  validate,
  visit,
  visitWithTypeInfo,
  type DocumentNode,
  type GraphQLSchema,
  type OperationDefinitionNode,
} from 'graphql';
import { LIMITS, type Settings } from '../config.ts';
import { ruleOf, type Rule } from '../schema/rules.ts';
import { RequestError } from './errors.ts';
import { checkLimits, type Fragments } from './limits.ts';
import { stepsOf, type Step } from './plan.ts';

const PLANS_KEPT = 8;
/** A field of a plan takes as much memory as this many characters of a parsed query. */
const FIELD_WEIGHT = 5;

function parsed(text: string): DocumentNode {
  try {
    return parse(text, { maxTokens: LIMITS.tokens });
  } catch (error) {
    // The parser recurses, so it fails with a RangeError for thousands of open brackets.
    throw new RequestError(
      'GRAPHQL_PARSE_FAILED',
      error instanceof GraphQLError ? [error] : 'The query is nested too deeply.',
    );
  }
}

/** A query text that has been parsed, measured and validated. It is kept for later requests. */
export class Document {
  readonly fragments: Fragments = Object.create(null);
  /** The rules of the fields that need a grant. */
  readonly guardedRules = new Set<Rule>();
  /** This is the memory that it may come to take, counted in characters of a query. */
  readonly weight: number;
  readonly #schema: GraphQLSchema;
  readonly #node: DocumentNode;
  readonly #directiveVariables = new Set<string>();
  readonly #plans = new Map<string, Step[]>();

  constructor(schema: GraphQLSchema, { depthLimit, apolloServer }: Settings, text: string) {
    this.#schema = schema;
    this.#node = parsed(text);
    for (const node of this.#node.definitions)
      if (node.kind === Kind.FRAGMENT_DEFINITION) this.fragments[node.name.value] = node;
    const fields = checkLimits(this.#node, this.fragments, depthLimit);
    const rules = [...specifiedRules, ...apolloServer.validationRules];
    const problems = validate(
      schema,
      this.#node,
      apolloServer.introspection ? rules : [...rules, NoSchemaIntrospectionCustomRule],
    );
    if (problems.length > 0) throw new RequestError('GRAPHQL_VALIDATION_FAILED', problems);
    this.#findDirectiveVariablesAndRules();
    this.weight = text.length + FIELD_WEIGHT * fields * Math.min(2 ** this.#directiveVariables.size, PLANS_KEPT);
  }

  #findDirectiveVariablesAndRules(): void {
    const types = new TypeInfo(this.#schema);
    const visitor = visitWithTypeInfo(types, {
      Variable: ({ name }) => {
        if (['skip', 'include'].includes(types.getDirective()?.name ?? '')) this.#directiveVariables.add(name.value);
      },
      Field: ({ name }) => {
        const parent = types.getParentType();
        for (const type of isAbstractType(parent) ? this.#schema.getPossibleTypes(parent) : [parent]) {
          const field = isObjectType(type) && type.getFields()[name.value];
          if (field && ruleOf(field).auth) this.guardedRules.add(ruleOf(field));
        }
      },
    });
    visit(this.#node, visitor);
  }

  operation(name: string | undefined): OperationDefinitionNode {
    const operation = getOperationAST(this.#node, name);
    if (operation) return operation;
    throw new RequestError(
      'OPERATION_RESOLUTION_FAILURE',
      name
        ? `Unknown operation named "${name}".`
        : 'Must provide operation name if query contains multiple operations.',
    );
  }

  plan(operation: OperationDefinitionNode, variables: Record<string, unknown>): Step[] {
    const directiveValues: Record<string, unknown> = {};
    let key = operation.name?.value ?? '';
    for (const name of this.#directiveVariables) key += ` ${JSON.stringify((directiveValues[name] = variables[name]))}`;
    let steps = this.#plans.get(key);
    if (steps) return steps;
    const root = operation.operation !== 'subscription' && this.#schema.getRootType(operation.operation);
    if (!root) throw new RequestError('GRAPHQL_VALIDATION_FAILED', `This API has no ${operation.operation}s.`);
    try {
      steps = stepsOf({ schema: this.#schema, fragments: this.fragments, directiveValues }, root, [
        operation.selectionSet,
      ]);
    } catch (error) {
      // A variable with a default may be null, which a directive refuses.
      throw error instanceof GraphQLError ? new RequestError('BAD_USER_INPUT', [error]) : error;
    }
    if (this.#plans.size >= PLANS_KEPT) this.#plans.clear();
    this.#plans.set(key, steps);
    return steps;
  }
}
