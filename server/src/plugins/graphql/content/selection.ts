// Turns the fields that a query selects into the `fields` and `populate` of one read.
import { getNamedType, isObjectType, type GraphQLObjectType } from 'graphql';
import { Aliases, canReadDrafts, frozenCopyOf, type Content, type Guards } from 'mortise-cms/internal';
import { isList } from '../../../shared/content-types.ts';
import type { Execution } from '../execution/execute.ts';
import type { Step } from '../execution/plan.ts';
import { getObjectName } from '../services/naming.ts';
import { targetOf, toParams } from './arguments.ts';
import { checkQuery, checkSortFields, type App } from './caller.ts';

type Options = Record<string, unknown>;
/** Refuses the options of a component by checking them at their place in the document that holds it. */
type ItemCheck = (populate: Options) => void;

/** Relations lead to the versions that the field at the top of the operation asked for. */
export interface Versions {
  status: Content.Status;
  publicationFilter: string | undefined;
}

export function versionsOf({ status, publicationFilter, hasPublishedVersion }: Options): Versions {
  const implied = hasPublishedVersion ? 'has-published-version-document' : 'never-published-document';
  return {
    // The app's own queries may take the status as text.
    status: typeof status === 'string' && status.toLowerCase() === 'draft' ? 'draft' : 'published',
    publicationFilter: (publicationFilter as string | undefined) ?? (hasPublishedVersion == null ? undefined : implied),
  };
}

export const keyOf = ({ status, publicationFilter }: Versions): string => `${status} ${publicationFilter}`;

/** Takes the options of each field by their alias. */
export const populateOf = (byName: Record<string, Record<string, object>>, { publicationFilter }: Versions): Options =>
  Object.fromEntries(Object.entries(byName).map(([name, byKey]) => [name, new Aliases(byKey, publicationFilter)]));

export interface Selection {
  fields?: readonly string[];
  populate?: Options;
}

/** Gives the fields of a document, from inside any `nodes`, `data` and `attributes` around them. */
const withoutWrappers = (steps: readonly Step[]): Step[] =>
  steps.flatMap((step) => {
    if (step.rule.source !== 'wrapper') return step;
    const inner = withoutWrappers(step.below(getNamedType(step.field.type) as GraphQLObjectType));
    return step.rule.runsAppCode ? [step, ...inner] : inner;
  });

export class Selector {
  /** The relations that the read populates. */
  links: number = 0;
  /** Whether the result holds for every request of the same caller. */
  isReusable: boolean = true;
  readonly #app: App;
  readonly #execution: Execution;
  readonly #guards: Guards;
  readonly #versions: Versions;

  constructor(app: App, execution: Execution, guards: Guards, versions: Versions) {
    this.#app = app;
    this.#execution = execution;
    this.#guards = guards;
    this.#versions = versions;
  }

  /** Selects what is below a step, from one of the types that it can give. */
  below(step: Step, model: Content.Model, check?: ItemCheck): Selection {
    // The app's code may keep a result for other requests, so what lies below it is read afterwards.
    if (step.rule.runsAppCode && model.kind !== 'component') return {};
    const named = getNamedType(step.field.type);
    const type = isObjectType(named) ? named : this.#execution.schema.getType(getObjectName(model.schema));
    const fields = new Set(['id']);
    const byName: Record<string, Record<string, object>> = {};
    let needsAll = false;
    for (const inner of isObjectType(type) ? withoutWrappers(step.below(type)) : []) {
      const { source, runsAppCode } = inner.rule;
      needsAll ||= runsAppCode;
      if (typeof source !== 'object' || this.#execution.isDenied(inner)) continue;
      if (source.kind === 'scalar') fields.add(source.name);
      else if (!runsAppCode || model.kind === 'component') {
        const options = this.#tryOptions(inner, source, check ?? this.#checkIn(model));
        if (options) (byName[source.name] ??= {})[inner.alias] = frozenCopyOf(options);
      }
    }
    const populate = populateOf(byName, this.#versions);
    return needsAll ? { populate } : { fields: [...fields], populate };
  }

  /** A field whose arguments are refused is left out. Its resolver then fails, so that the error has the field's path. */
  #tryOptions(step: Step, field: Content.Field, check: ItemCheck): Options | undefined {
    if (step.hasVariables) this.isReusable = false;
    try {
      return this.optionsOf(step, field, this.#execution.argumentsOf(step), check);
    } catch (error) {
      this.isReusable = false;
      this.#execution.refusedSteps.set(step, error);
      return undefined;
    }
  }

  #checkIn(model: Content.Model): ItemCheck {
    return (populate) =>
      this.#app.strapi.content.check(model.uid, { populate }, this.#guards(this.#versions.status, model));
  }

  /** Gives the `populate` options of a relation, a file, a component or a zone. */
  optionsOf(step: Step, field: Content.Field, args: object, check: ItemCheck = this.#checkIn(field.parent)): Options {
    const { strapi, settings } = this.#app;
    const target = targetOf(field);
    const { filters, sort, start, limit } = target ? toParams(target, args, settings) : ({} as Options);
    if (field.kind === 'component') {
      const checkItems = (model: Content.Model, options: Options): void =>
        check({ [field.name]: field.zone ? { on: { [model.uid]: options } } : options });
      const select = (model: Content.Model): Selection =>
        this.below(step, model, (populate) => checkItems(model, { populate }));
      const components = field.components.filter((model) => this.#isInSchema(model));
      if (!target) return { on: Object.fromEntries(components.map((model) => [model.uid, select(model)])) };
      if (sort) checkSortFields(strapi, target, sort);
      if (filters ?? sort) checkItems(target, { filters, sort });
      return { filters, sort, ...select(target) };
    }
    this.links++;
    if (field.kind === 'morph') return { on: this.#branchesOf(step, field) };
    checkQuery(strapi, this.#guards, target!, { filters, sort, ...this.#versions });

    return { filters, sort, ...(isList(field) && { start, limit }), ...this.below(step, target!) };
  }

  /** As in REST, a polymorphic relation leaves out the types that the caller may not find. */
  #branchesOf(step: Step, { branches }: Content.MorphField): Options {
    const guard = this.#guards('published');
    const isShown = (target: Content.Model): boolean =>
      this.#isInSchema(target) &&
      guard.grants('read', target).length > 0 &&
      (this.#versions.status === 'published' || canReadDrafts(this.#guards, target));
    const direct = [...branches.values()].filter(({ owningPath = [] }) => owningPath.length <= 1);
    const targets = new Set(direct.map(({ target }) => target).filter(isShown));
    // A file's `related` cannot tell a type's fields apart, and must not show what holds the file in a private one.
    for (const { target, owningPath } of direct) if (owningPath?.[0]?.private) targets.delete(target);
    return Object.fromEntries([...targets].map((target) => [target.uid, this.below(step, target)]));
  }

  #isInSchema({ schema }: Content.Model): boolean {
    return this.#execution.schema.getType(getObjectName(schema)) !== undefined;
  }
}
