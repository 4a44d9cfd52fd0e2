import { toArray } from '../../utils/index.ts';
import { StartError } from '../start-error.ts';
import type { ComponentSchema, ContentTypeSchema } from '../schemas.ts';
import type { Kernel } from '../types.ts';

export interface CustomField {
  name: string;
  plugin?: string;
  /** The attribute type that it is stored as. */
  type: string;
  inputSize?: unknown;
}

export class CustomFields {
  readonly #types = new Map<string, string>();

  register(fields: CustomField | CustomField[]): void {
    for (const { name, plugin, type } of toArray(fields)) {
      if (!name || !type) throw new Error('A custom field needs a "name" and a "type".');
      this.#types.set(plugin ? `plugin::${plugin}.${name}` : `global::${name}`, type);
    }
  }

  /** Gives each `customField` attribute the type that it is stored as. */
  resolve(schemas: readonly (ContentTypeSchema | ComponentSchema)[], strapi: Pick<Kernel, 'attempt'>): void {
    for (const { attributes, file } of schemas)
      for (const [name, attribute] of Object.entries(attributes)) {
        if (attribute.type !== 'customField') continue;
        const type = this.#types.get(attribute.customField);
        attribute.type = type ?? 'json';
        if (!type)
          strapi.attempt(() => {
            throw new StartError(
              `${file}: "${name}" uses the custom field "${attribute.customField}", which nothing has registered. ` +
                'Enable its plugin, or call strapi.customFields.register() during register.',
            );
          });
      }
  }
}
