import type { Content } from 'mortise-cms/internal';
import type { App } from '../content/caller.ts';
import type { Extensions, Loose, Resolver } from '../services/extension.ts';

/** What a generated field shows: a field of the document, the document once more, or something that is not read with it. */
export type Source = Content.Field | 'wrapper' | 'other';

export interface GeneratedField {
  type: Loose;
  args?: Record<string, Loose>;
  description?: string;
  deprecation?: string;
  resolve?: Resolver;
  source?: Source;
  /** The grant that the field needs, unless the app's `resolversConfig` says otherwise. With false, it needs none. */
  scope?: string | false;
  /** The field takes a locale if this type is localized. */
  model?: Content.Model;
}

export type Fields = Record<string, GeneratedField>;

/** Collects the generated types for nexus, and remembers their fields by "Type.field". */
export class SchemaBuilder {
  readonly app: App;
  readonly shadowCRUD: Extensions['shadowCRUD'];
  readonly types: Loose[] = [];
  readonly fields = new Map<string, GeneratedField>();
  readonly #nexus: Loose;

  constructor(app: App, { shadowCRUD }: Extensions, nexus: object) {
    this.app = app;
    this.shadowCRUD = shadowCRUD;
    this.#nexus = nexus;
  }

  #definition(name: string, fields: Fields): (t: Loose) => void {
    for (const [fieldName, field] of Object.entries(fields)) this.fields.set(`${name}.${fieldName}`, field);
    return (t) => {
      for (const [fieldName, { source: _source, scope: _scope, model, ...field }] of Object.entries(fields))
        t.field(fieldName, model ? { ...field, extensions: { strapi: { contentType: model.schema } } } : field);
    };
  }

  object(name: string, fields: Fields): void {
    this.types.push(this.#nexus.objectType({ name, definition: this.#definition(name, fields) }));
  }

  root(type: 'Query' | 'Mutation', fields: Fields): void {
    if (Object.keys(fields).length > 0)
      this.types.push(this.#nexus.extendType({ type, definition: this.#definition(type, fields) }));
  }

  /** Each value is a type, or the whole definition of a field. */
  input(name: string, fields: Record<string, Loose>): void {
    const definition = (t: Loose): void => {
      for (const [fieldName, type] of Object.entries(fields)) t.field(fieldName, type.type ? type : { type });
    };
    this.types.push(this.#nexus.inputObjectType({ name, definition }));
  }

  union(name: string, members: string[], resolveType: (value: Loose) => string | undefined): void {
    this.types.push(this.#nexus.unionType({ name, resolveType, definition: (t: Loose) => t.members(...members) }));
  }
}
