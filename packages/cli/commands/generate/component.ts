import { join } from 'node:path';
import pluralize from 'pluralize';
import { planContentTypes, type Core } from '../../../host/index.ts';
import { componentUid, parseAttributes, uidOfType } from './attributes.ts';
import { Changes, parseName, shown } from './project.ts';

export async function generateComponent(strapi: Core.Strapi, given: string, specifications: string[]): Promise<void> {
  const names = componentUid(given).split('.').map(parseName);
  const [category, name] = names;
  if (!category || !name || names.length > 2) throw new Error(`"${given}" is not a usable name. Write shared.seo.`);
  const uid = `${category.kebab}.${name.kebab}`;
  if (strapi.components[uid]) throw new Error(`${uid} exists already. Change it in its schema.`);

  const attributes = parseAttributes(specifications, (target) => uidOfType(strapi, target));
  const localized = attributes.find((attribute) => attribute.localized);
  if (localized)
    throw new Error(`"${localized.name}" cannot be localized in a component. Localize the field that holds it.`);
  const reserved = attributes.find(({ name }) => name === 'id' || name === '__component');
  if (reserved) throw new Error(`Every component has "${reserved.name}" already. Choose another name.`);
  const zone = attributes.find(({ type }) => type === 'dynamiczone');
  if (zone) throw new Error(`"${zone.name}" is a dynamic zone, which only a content type can have.`);
  const schema = {
    collectionName: `components_${category.snake}_${pluralize(name.snake)}`,
    info: { displayName: name.title },
    attributes: Object.fromEntries(attributes.map(({ name, ...attribute }) => [name, attribute])),
  };
  const file = join(strapi.dirs.app.components, category.kebab, `${name.kebab}.json`);

  // The schemas are checked with the component among them, so that the next start cannot refuse it.
  Object.assign(strapi.components, { [uid]: { ...schema, uid, modelType: 'component', file: shown(file) } });
  await planContentTypes(strapi, []);
  const changes = new Changes();
  changes.add(file, `${JSON.stringify(schema, null, 2)}\n`);
  changes.write();
}
