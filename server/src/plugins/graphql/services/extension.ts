import type { GraphQLResolveInfo } from 'graphql';
import { remember } from 'mortise-cms/internal';
import type { NexusPlugin } from 'nexus/dist/plugin.js';

// oxlint-disable-next-line typescript/no-explicit-any -- the shape depends on the app's schema
export type Loose = any;
export type Resolver = (parent: Loose, args: Loose, context: Loose, info: GraphQLResolveInfo) => unknown;

export interface ResolverConfig {
  auth?: boolean | { scope?: string | string[] };
  policies?: Loose[];
  middlewares?: Loose[];
}

export interface Extension {
  types?: unknown[];
  typeDefs?: string;
  plugins?: NexusPlugin[];
  resolvers?: Record<string, Loose>;
  resolversConfig?: Record<string, ResolverConfig>;
}

class FieldSwitches {
  #isOn = true;
  readonly #off = new Set<'input' | 'output' | 'filters'>();

  isEnabled = (): boolean => this.#isOn;
  hasInputEnabled = (): boolean => !this.#off.has('input');
  hasOutputEnabled = (): boolean => !this.#off.has('output');
  hasFiltersEnabled = (): boolean => !this.#off.has('filters');
  /** Strapi spells it this way. */
  hasFiltersEnabeld = this.hasFiltersEnabled;
  disableInput = (): this => (this.#off.add('input'), this);
  disableOutput = (): this => (this.#off.add('output'), this);
  disableFilters = (): this => (this.#off.add('filters'), this);

  disable(): this {
    this.#isOn = false;
    return this.disableInput().disableOutput().disableFilters();
  }
}

/** Says which parts of the schema are generated for one content type or component. */
class TypeSwitches {
  readonly #off = new Set<'type' | 'queries' | 'mutations'>();
  readonly #actionsOff = new Set<string>();
  readonly #fields = new Map<string, FieldSwitches>();

  isEnabled = (): boolean => !this.#off.has('type');
  isDisabled = (): boolean => !this.isEnabled();
  areQueriesEnabled = (): boolean => !this.#off.has('queries');
  areQueriesDisabled = (): boolean => !this.areQueriesEnabled();
  areMutationsEnabled = (): boolean => !this.#off.has('mutations');
  areMutationsDisabled = (): boolean => !this.areMutationsEnabled();
  isActionEnabled = (action: string): boolean => !this.#actionsOff.has(action) && !this.#actionsOff.has('*');
  isActionDisabled = (action: string): boolean => !this.isActionEnabled(action);
  disable = (): this => (this.#off.add('type'), this);
  disableQueries = (): this => (this.#off.add('queries'), this);
  disableMutations = (): this => (this.#off.add('mutations'), this);
  disableAction = (action: string): this => (this.#actionsOff.add(action), this);
  field = (name: string): FieldSwitches => remember(this.#fields, name, () => new FieldSwitches());

  disableActions(actions: readonly string[] = []): this {
    for (const action of actions) this.disableAction(action);
    return this;
  }
}

/** The `extension` service collects what apps and plugins add to the schema, until the schema is built. */
export class Extensions {
  readonly added: (Extension | ((context: object) => Extension))[] = [];
  readonly #switches = new Map<string, TypeSwitches>();

  shadowCRUD = (uid: string): TypeSwitches => remember(this.#switches, uid, () => new TypeSwitches());
  use = (extension: Extensions['added'][number]): this => (this.added.push(extension), this);
}
