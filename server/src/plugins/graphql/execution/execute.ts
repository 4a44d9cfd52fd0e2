// Runs a plan. It does what `execute` of the graphql package does, without working out the same fields for every row.
import {
  defaultFieldResolver,
  defaultTypeResolver,
  getArgumentValues,
  GraphQLError,
  isObjectType,
  locatedError,
  responsePathAsArray,
  type GraphQLAbstractType,
  type GraphQLResolveInfo,
  type GraphQLSchema,
  type OperationDefinitionNode,
  type ResponsePath,
} from 'graphql';
import { errors, remember, type Content } from 'mortise-cms/internal';
import { IS_WRITE_COUNTED } from '../../../shared/anonymous-writes.ts';
import { LIMITS } from '../config.ts';
import type { App, Context } from '../content/caller.ts';
import { LinkLoader } from '../content/links.ts';
import { versionsOf, type Versions } from '../content/selection.ts';
import type { Rule } from '../schema/rules.ts';
import type { Loose } from '../services/extension.ts';
import type { Document } from './document.ts';
import type { Shape, Step } from './plan.ts';

export interface Info extends GraphQLResolveInfo {
  execution: Execution;
  step: Step;
}

/** What the operations of one HTTP request have used. */
export interface Spent {
  cost: number;
  size: number;
}

export interface Request {
  app: App;
  schema: GraphQLSchema;
  document: Document;
  operation: OperationDefinitionNode;
  variables: Record<string, unknown>;
  context: Context;
  spent: Spent;
}

type Path = ResponsePath | undefined;

/** A required value is missing and its error has been recorded, so the nearest optional value above becomes null. */
const FAILED = Symbol('failed');
/** One read of a list, a relation or a count costs as much as this many values. */
const READ_COST = 500;
const ROOTS_AT_ONCE = 8;

const pathTo = (prev: Path, key: string | number, step: Step): ResponsePath => ({
  prev,
  key,
  typename: typeof key === 'string' ? step.parentType.name : undefined,
});

const orNull = (value: unknown, { isRequired }: Shape): unknown => (value === FAILED && !isRequired ? null : value);

/** An alias may be "__proto__". */
function put(object: Content.Values, key: string, value: unknown): void {
  if (key === '__proto__') Object.defineProperty(object, key, { value, enumerable: true, configurable: true });
  else object[key] = value;
}

export class Execution {
  readonly schema: GraphQLSchema;
  readonly errors: GraphQLError[] = [];
  /** The errors of fields whose arguments were refused before their document was read. */
  readonly refusedSteps = new Map<Step, unknown>();
  readonly #request: Request;
  readonly #denied = new Set<Rule>();
  readonly #args = new Map<Step, Record<string, unknown>>();
  readonly #versions = new Map<string | number, Versions>();
  #links: LinkLoader | undefined;
  #forbidden: Error | undefined;

  constructor(request: Request) {
    this.#request = request;
    this.schema = request.schema;
  }

  get links(): LinkLoader {
    return (this.#links ??= new LinkLoader(this.#request.app, this.#request.context));
  }

  get hasDenials(): boolean {
    return this.#denied.size > 0;
  }

  isDenied({ rule }: Step): boolean {
    return rule.auth !== undefined && this.#denied.has(rule);
  }

  versionsAt(path: ResponsePath): Versions {
    return path.prev ? this.versionsAt(path.prev) : this.#versions.get(path.key)!;
  }

  /** The result is shared, so the app's own code gets a copy. */
  argumentsOf(step: Step): Record<string, unknown> {
    return step.hasVariables
      ? remember(this.#args, step, () => this.#readArguments(step))
      : (step.args ??= this.#readArguments(step));
  }

  #readArguments({ field, nodes }: Step): Record<string, unknown> {
    return getArgumentValues(field, nodes[0]!, this.#request.variables);
  }

  chargeReads(count: number): void {
    this.#request.spent.cost += count * READ_COST;
    if (this.#isOverLimit()) throw this.#limitError();
  }

  #isOverLimit(): boolean {
    const { spent, app } = this.#request;
    return spent.cost > app.settings.costLimit || spent.size > LIMITS.responseSize;
  }

  #limitError(): GraphQLError {
    const { spent, app } = this.#request;
    const problem =
      spent.size > LIMITS.responseSize
        ? `The response is too large: the limit is ${LIMITS.responseSize / 1024 ** 2} MB.`
        : `The request costs too much: the limit is ${app.settings.costLimit}. A value costs 1, and a read ${READ_COST}.`;
    const advice =
      this.#request.operation.operation === 'mutation' ? 'The mutations that had begun were made. Ask' : 'Ask';
    return new GraphQLError(`${problem} ${advice} for smaller pages or fewer fields.`, {
      extensions: { code: 'BAD_USER_INPUT' },
    });
  }

  async run(steps: Step[]): Promise<Content.Values | null> {
    const { app, document, operation, context } = this.#request;
    for (const rule of document.guardedRules)
      await app.strapi.auth.verify(context.state.auth, rule.auth).catch(() => this.#denied.add(rule));
    const atOnce = operation.operation === 'mutation' ? 1 : ROOTS_AT_ONCE;
    let data: Content.Values | null = Object.create(null);
    for (let start = 0; data && start < steps.length; start += atOnce) {
      const part = await this.#object(steps.slice(start, start + atOnce), undefined, undefined);
      data = part === FAILED ? null : Object.assign(data, part);
    }
    if (!this.#isOverLimit()) return data;
    this.errors.splice(0, Infinity, this.#limitError());
    return null;
  }

  #fail(error: unknown, step: Step, shape: Shape, prev: Path, key: string | number): unknown {
    if (this.errors.length < LIMITS.errors)
      this.errors.push(locatedError(error, step.nodes, responsePathAsArray(pathTo(prev, key, step))));
    return orNull(FAILED, shape);
  }

  #object(steps: Step[], parent: Loose, path: Path): unknown {
    const { spent } = this.#request;
    spent.cost += steps.length;
    const object: Content.Values = {};
    let pending: Promise<unknown>[] | undefined;
    let hasFailed = false;
    for (const step of steps) {
      if (this.#isOverLimit()) return FAILED;
      const { key } = step;
      spent.size += key.length;
      const value = this.#field(step, parent, path);
      put(object, key, value);
      if (value === FAILED) hasFailed = true;
      else if (value instanceof Promise) (pending ??= []).push(value.then((done) => (put(object, key, done), done)));
    }
    if (pending) return Promise.all(pending).then((values) => (hasFailed || values.includes(FAILED) ? FAILED : object));
    return hasFailed ? FAILED : object;
  }

  #field(step: Step, parent: Loose, prev: Path): unknown {
    const { field, shape, key, rule } = step;
    let value: unknown;
    try {
      if (this.isDenied(step)) throw (this.#forbidden ??= new errors.ForbiddenError());
      if (!prev) this.#beginRoot(step);
      if (!field.resolve) value = parent?.[field.name];
      if (field.resolve || typeof value === 'function') {
        const args = rule.runsAppCode ? copyOfArguments(this.argumentsOf(step)) : this.argumentsOf(step);
        value = (field.resolve ?? defaultFieldResolver)(
          parent,
          args,
          this.#request.context,
          this.#infoOf(step, pathTo(prev, key, step)),
        );
      }
    } catch (error) {
      return this.#fail(error, step, shape, prev, key);
    }
    return this.#complete(step, shape, value, prev, key);
  }

  #beginRoot(step: Step): void {
    const { context, operation } = this.#request;
    this.#versions.set(step.key, versionsOf(this.argumentsOf(step)));
    // Each mutation counts as a write of its own. What a query writes, such as a count of views, is free as in a GET.
    Reflect.set(context.state, IS_WRITE_COUNTED, operation.operation === 'query');
  }

  #infoOf(step: Step, path: ResponsePath): Info {
    const { schema, document, operation, variables } = this.#request;
    return {
      fieldName: step.field.name,
      fieldNodes: step.nodes,
      returnType: step.field.type,
      parentType: step.parentType,
      path,
      schema,
      fragments: document.fragments,
      rootValue: undefined,
      operation,
      variableValues: variables,
      execution: this,
      step,
    };
  }

  /** It never throws or rejects. An error is recorded, and gives null or `FAILED`. */
  #complete(step: Step, shape: Shape, value: Loose, prev: Path, key: string | number): unknown {
    try {
      if (value == null) {
        if (!shape.isRequired) return null;
        throw new GraphQLError(`Cannot return null for non-nullable field ${step.parentType.name}.${step.field.name}.`);
      }
      if (typeof value === 'object') {
        if (value instanceof Error) throw value;
        if (typeof value.then === 'function')
          return Promise.resolve(value).then(
            (done) => this.#complete(step, shape, done, prev, key),
            (error: unknown) => this.#fail(error, step, shape, prev, key),
          );
      }
      if (shape.leaf) {
        const shown = shape.leaf.serialize(value);
        if (shown == null) return this.#complete(step, shape, null, prev, key);
        const text = typeof shown === 'object' ? JSON.stringify(shown) : shown;
        this.#request.spent.size += typeof text === 'string' ? text.length : 8;
        return shown;
      }
      const path = pathTo(prev, key, step);
      const result = shape.item
        ? this.#list(step, shape.item, value, path)
        : shape.abstract
          ? this.#ofAbstractType(step, shape.abstract, value, path)
          : this.#object(step.below(shape.object!), value, path);
      if (!(result instanceof Promise)) return orNull(result, shape);
      return result.then(
        (done) => orNull(done, shape),
        (error: unknown) => this.#fail(error, step, shape, prev, key),
      );
    } catch (error) {
      return this.#fail(error, step, shape, prev, key);
    }
  }

  #list(step: Step, item: Shape, values: Loose, path: ResponsePath): unknown {
    if (typeof values !== 'object' || !(Symbol.iterator in values))
      throw new GraphQLError(`Expected a list for the field ${step.parentType.name}.${step.field.name}.`);
    const list: unknown[] = [];
    let isPending = false;
    for (const value of values) {
      const done = this.#complete(step, item, value, path, list.length);
      isPending ||= done instanceof Promise;
      list.push(done);
    }
    this.#request.spent.cost += list.length;
    if (isPending) return Promise.all(list).then((all) => (all.includes(FAILED) ? FAILED : all));
    return list.includes(FAILED) ? FAILED : list;
  }

  #ofAbstractType(step: Step, abstract: GraphQLAbstractType, value: unknown, path: ResponsePath): unknown {
    const complete = (name: unknown): unknown => {
      const type = this.schema.getType(String(name));
      if (isObjectType(type) && this.schema.isSubType(abstract, type))
        return this.#object(step.below(type), value, path);
      throw new GraphQLError(
        `A value of ${step.parentType.name}.${step.field.name} is of no type in ${abstract.name}.`,
      );
    };
    const resolveType = abstract.resolveType ?? defaultTypeResolver;
    const name = resolveType(value, this.#request.context, this.#infoOf(step, path), abstract);
    return name instanceof Promise ? name.then(complete) : complete(name);
  }
}

/** The values of the app's own scalars may be of any class, and are not copied. */
function copyOfArguments(value: Loose): Loose {
  if (Array.isArray(value)) return value.map(copyOfArguments);
  const isPlain = typeof value === 'object' && value && [null, Object.prototype].includes(Object.getPrototypeOf(value));
  return isPlain
    ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, copyOfArguments(inner)]))
    : value;
}
