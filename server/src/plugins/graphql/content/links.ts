// Resolves relations, files, components and zones. Most were read with their document, and the rest are read in batches.
import { setImmediate } from 'node:timers/promises';
import { errors, FILE_UID, guardsOf, remember, type Content, type Core } from 'mortise-cms/internal';
import { isList } from '../../../shared/content-types.ts';
import type { Info } from '../execution/execute.ts';
import type { Loose, Resolver } from '../services/extension.ts';
import { targetOf, toWindow } from './arguments.ts';
import { demandDrafts, rowGuardOf, type App, type Context } from './caller.ts';
import { keyOf, populateOf, Selector, type Versions } from './selection.ts';

/** The documents for which one field is wanted with the same arguments. */
interface Wanted {
  field: Content.Field;
  args: object;
  info: Info;
  versions: Versions;
  ids: Set<number>;
  result?: Promise<Map<number, Content.Document>>;
}

/** Collects the fields that the app's own resolvers and mutations leave unread, and reads them a level at a time. */
export class LinkLoader {
  readonly #app: App;
  readonly #context: Context;
  #waiting = new Map<string, Wanted>();
  #started: Promise<void> | undefined;

  constructor(app: App, context: Context) {
    this.#app = app;
    this.#context = context;
  }

  async load(field: Content.Field, id: number, args: object, info: Info): Promise<unknown> {
    const versions = info.execution.versionsAt(info.path);
    const key = `${info.step.alias} ${keyOf(versions)} ${JSON.stringify(args)}`;
    const wanted = remember(this.#waiting, key, (): Wanted => ({ field, args, info, versions, ids: new Set() }));
    wanted.ids.add(id);
    await (this.#started ??= this.#start());
    return (await wanted.result!).get(id)?.[info.step.alias];
  }

  /** Fields of the same documents are read together, and so share the limit on the size of a result. */
  async #start(): Promise<void> {
    await setImmediate();
    const level = [...this.#waiting.values()];
    [this.#waiting, this.#started] = [new Map(), undefined];
    const guards = await guardsOf(this.#app.strapi, this.#context.state.auth);
    const groups = new Map<string, [Wanted, object][]>();
    for (const wanted of level) {
      const { field, args, info, versions, ids } = wanted;
      try {
        const selector = new Selector(this.#app, info.execution, guards, versions);
        const options = selector.optionsOf(info.step, field, args);
        info.execution.chargeReads(1 + selector.links);
        // App code may keep a result, so its field is read alone.
        const apart = info.step.rule.runsAppCode ? groups.size : '';
        remember(groups, `${field.parent.uid} ${keyOf(versions)} ${apart} ${[...ids].join()}`, () => []).push([
          wanted,
          options,
        ]);
      } catch (error) {
        wanted.result = Promise.reject(error);
      }
    }
    for (const group of groups.values()) {
      const result = this.#read(group);
      for (const [wanted] of group) wanted.result = result;
    }
  }

  async #read(group: [Wanted, object][]): Promise<Map<number, Content.Document>> {
    const byName: Record<string, Record<string, object>> = {};
    for (const [{ field, info }, options] of group) (byName[field.name] ??= {})[info.step.alias] = options;
    const { field, ids, versions } = group[0]![0];
    const populate = populateOf(byName, versions);
    const [params, guard] = [{ fields: ['id'], populate, status: versions.status }, rowGuardOf(this.#context.state)];
    const documents = await this.#app.strapi.content.populateRows(field.parent.uid, [...ids], params, guard);
    return new Map(documents.map((document) => [document.id, document]));
  }
}

/** The engine signs what is populated under a field's own name, and these files are under an alias. */
async function signed(strapi: Core.Strapi, field: Content.Field, value: Loose): Promise<unknown> {
  if (Array.isArray(value)) return Promise.all(value.map((one) => signed(strapi, field, one)));
  const isFile = value && (targetOf(field)?.uid ?? value.__type) === FILE_UID;
  return isFile ? strapi.content.images.signUrls!(value) : value;
}

export function linkResolver(app: App, field: Content.Field, asConnection: boolean = false): Resolver {
  const target = targetOf(field);
  const isMany = isList(field);
  const mayBeFile = field.kind === 'morph' || target?.uid === FILE_UID;

  function shape(found: Loose, args: Loose): unknown {
    if (!isMany) return found ?? null;
    let list = found ?? [];
    if (field.kind === 'component' && target) {
      const { start, limit } = toWindow(args.pagination, app.settings);
      list = list.slice(start, limit === -1 ? undefined : start + limit);
    }
    return asConnection ? { nodes: list, info: { args, resourceUID: target!.uid } } : list;
  }

  const finish = (found: unknown, args: object): unknown =>
    mayBeFile && app.strapi.content.images.signUrls
      ? signed(app.strapi, field, found).then((files) => shape(files, args))
      : shape(found, args);

  /** A component is stored in its document, so one that the app made, or any other object without a row, is taken as it is. */
  async function fromApp(parent: Loose, args: object, context: Context, info: Info): Promise<unknown> {
    if (field.parent.kind !== 'component' && parent.id != null)
      return finish(await info.execution.links.load(field, Number(parent.id), args, info), args);
    if (target && info.execution.versionsAt(info.path).status === 'draft')
      demandDrafts(await guardsOf(app.strapi, context.state.auth), target);
    return shape(parent[field.name], args);
  }

  return (parent, args, context, given) => {
    const info = given as Info;
    if (!info?.step)
      throw new Error(`A middleware of "${field.name}" must pass parent, args, context and info to next.`);
    const { step, execution } = info;
    const found: unknown = parent[step.alias];
    if (found === undefined) {
      if (field.parent.kind === 'component' && execution.refusedSteps.has(step)) throw execution.refusedSteps.get(step);
      return fromApp(parent, args, context, info);
    }
    if (step.rule.runsAppCode && JSON.stringify(args) !== JSON.stringify(execution.argumentsOf(step)))
      throw new errors.NotImplementedError(
        `A middleware cannot change the arguments of "${field.name}" in a component.`,
      );
    return finish(found, args);
  };
}
