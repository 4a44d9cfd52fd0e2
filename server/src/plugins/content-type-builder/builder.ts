import { existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, extname, join, parse } from 'node:path';
import { errors, FILE_UID, planContentTypes, z, type Content, type Core } from 'mortise-cms/internal';
import { slugOf } from '../../shared/content-types.ts';
import { applyDefinition, newSchema, type SchemaFile } from './apply-definition.ts';
import { definitionSchema, type Definition } from './definition.ts';

export interface Defined {
  uid: string;
  isNew: boolean;
  /** These happen to the database at the next start. */
  changes: string[];
  files: string[];
}

type AppSchema = Content.Schema & { file: string };

const FACTORIES = { controllers: 'createCoreController', routes: 'createCoreRouter', services: 'createCoreService' };

function parseDefinition(input: unknown): Definition {
  const { data, error } = definitionSchema.safeParse(input);
  if (error) throw new errors.ValidationError(z.prettifyError(error));
  return data;
}

/** Writes the schema files of the app's own types. */
export class Builder {
  readonly #strapi: Core.Strapi;
  /** These schemas are written, but not loaded until the next start. */
  readonly #pending = new Map<string, AppSchema>();
  #last: Promise<unknown> = Promise.resolve();

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
  }

  /** Adds or changes a type of the app, unless the next start would refuse it. Each call sees those before it. */
  async define(input: z.input<typeof definitionSchema>): Promise<Defined> {
    const definition = parseDefinition(input);
    const defined = this.#last.then(() => this.#define(definition));
    this.#last = defined.catch(() => {});
    return defined;
  }

  /** Gives the checked schema of a plugin's new type. Nothing is written, since a plugin's code says where its types are. */
  async draft(plugin: string, input: z.input<typeof definitionSchema>): Promise<{ slug: string; schema: SchemaFile }> {
    const definition = parseDefinition(input);
    const made = applyDefinition(newSchema(definition), definition);
    const schema = { ...made, collectionName: `${plugin.replaceAll('-', '_')}_${made.collectionName}` };
    const uid = `plugin::${plugin}.${definition.name}`;
    const placed = { ...schema, uid, file: uid };
    this.#checkNames(placed, definition, Object.values(this.#strapi.plugin(plugin).contentTypes));
    await this.#plan(placed);
    return { slug: slugOf(uid), schema };
  }

  async #define(definition: Definition): Promise<Defined> {
    const { name } = definition;
    const loaded = Object.values(this.#strapi.contentTypes).filter(({ apiName }) => apiName);
    const types = [...this.#pending.values(), ...loaded.filter(({ uid }) => !this.#pending.has(uid))];
    const current = types.find(({ info }) => info?.singularName === name);
    const file = current?.file ?? `src/api/${name}/content-types/${name}/schema.json`;
    if (extname(file) !== '.json') throw new errors.ValidationError(`${file} is code. Change it in an editor.`);

    // The loaded schema has what plugins added during register, which is checked but must not reach the file.
    const source = current ? ((await this.#strapi.importFile(this.#path(file))) as SchemaFile) : newSchema(definition);
    const text = `${JSON.stringify(applyDefinition(source, definition), null, 2)}\n`;
    const schema = applyDefinition(current ?? { ...source, uid: `api::${name}.${name}`, file }, definition);
    this.#checkNames(schema, definition, types);
    const changes = await this.#plan(schema);

    const files = { [file]: text, ...(!current && this.#coreFiles(name, schema.uid)) };
    if (!definition.dryRun) {
      for (const [path, content] of Object.entries(files)) this.#write(path, content);
      this.#pending.set(schema.uid, schema);
    }
    return { uid: schema.uid, isNew: !current, changes, files: Object.keys(files) };
  }

  #checkNames({ uid, info }: AppSchema, { attributes }: Definition, types: readonly AppSchema[]): void {
    const names = [info?.singularName, info?.pluralName];
    if (names[0] === names[1]) throw new errors.ValidationError('pluralName must differ from name.');
    const other = types.find(
      (type) => type.uid !== uid && [type.info?.singularName, type.info?.pluralName].some((own) => names.includes(own)),
    );
    if (other) throw new errors.ValidationError(`${other.uid} already has one of the names ${names.join(' and ')}.`);
    // Every type has the same system fields.
    const { fields } = this.#strapi.content.model(FILE_UID);
    const reserved = attributes.find(({ name }) => fields.get(name)?.system);
    if (reserved) throw new errors.ValidationError(`Every type has "${reserved.name}" already. Choose another name.`);
  }

  async #plan(schema: AppSchema): Promise<string[]> {
    const changed = new Map(this.#pending).set(schema.uid, schema);
    const { changes, obstacles } = await planContentTypes(this.#strapi, [...changed.values()]);
    if (obstacles.length > 0)
      throw new errors.ValidationError(`That would lose data, so nothing was written. ${obstacles.join('. ')}.`);
    return changes.filter((change) => change.startsWith(`${schema.uid} `));
  }

  /** The new routes are closed until a token or a grant opens them. A file that the API already has is left alone. */
  #coreFiles(name: string, uid: string): Record<string, string> {
    const files: Record<string, string> = {};
    for (const [folder, factory] of Object.entries(FACTORIES)) {
      const dir = `src/api/${name}/${folder}`;
      const present = existsSync(this.#path(dir)) ? readdirSync(this.#path(dir)) : [];
      if (!present.some((file) => parse(file).name === name))
        files[`${dir}/${name}.ts`] =
          `import { factories } from 'mortise-cms';\n\nexport default factories.${factory}('${uid}');\n`;
    }
    return files;
  }

  #path(file: string): string {
    return join(this.#strapi.dirs.app.root, file);
  }

  #write(file: string, text: string): void {
    const path = this.#path(file);
    const hidden = join(dirname(path), `.${basename(path)}`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(hidden, text);
    renameSync(hidden, path);
  }
}
