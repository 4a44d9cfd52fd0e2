import { join } from 'node:path';
import { defineContent, SCALARS, type Core } from '../../../host/index.ts';
import { findCode } from '../../../kernel/index.ts';
import { parseAttributes, uidOfType, type Attribute } from './attributes.ts';
import { addImported } from './edit-source.ts';
import {
  asKey,
  Changes,
  importExtension,
  locateSource,
  parseName,
  shown,
  type Name,
  type SourceLocation,
} from './project.ts';
import { testFile } from './templates.ts';

export interface ContentTypeOptions {
  plugin?: string;
  plural?: string;
  single: boolean;
  drafts: boolean;
  localized: boolean;
}

interface Definition {
  name: string;
  pluralName: string | undefined;
  kind: 'singleType' | 'collectionType';
  draftAndPublish: boolean;
  localized: boolean | undefined;
  attributes: Attribute[];
}

const BUILDER = 'plugin::content-type-builder.builder';

/** The generated test uses these sample values. Any other type takes text. */
const SAMPLES = new Map<string, string>([
  ...['integer', 'biginteger', 'decimal', 'float', 'timestamp'].map((type) => [type, '1767225600'] as const),
  ...['date', 'time', 'datetime'].map((type) => [type, 'new Date()'] as const),
  ['boolean', 'true'],
  ['email', "'ada@example.com'"],
  ['blocks', "[{ type: 'paragraph', children: [{ type: 'text', text: 'Sample' }] }]"],
]);

/** Gives each attribute's sample as a member of an object. Links are left out, and so are components that may be. */
const samplesOf = (strapi: Core.Strapi, attributes: readonly Attribute[]): string[] =>
  attributes
    .filter(({ type, required }) => type in SCALARS || (required && type !== 'relation' && type !== 'media'))
    .map((attribute) => `${asKey(attribute.name)}: ${sampleOf(strapi, attribute)}`);

function sampleOf(strapi: Core.Strapi, { type, enum: values, component, components, repeatable }: Attribute): string {
  if (type in SCALARS) return values ? JSON.stringify(values[0]) : (SAMPLES.get(type) ?? "'sample'");
  const [uid] = (components ?? [component]) as [string];
  const attributes = Object.entries(strapi.components[uid]!.attributes).map(([name, rest]) => ({ ...rest, name }));
  const members = [...(components ? [`__component: '${uid}'`] : []), ...samplesOf(strapi, attributes as Attribute[])];
  const item = `{ ${members.join(', ')} }`;
  return components || repeatable ? `[${item}]` : item;
}

/** `slug` is the type's name in its tools. */
function testOf(strapi: Core.Strapi, uid: string, slug: string, { name, kind, attributes }: Definition): string {
  const data = samplesOf(strapi, attributes).map((member) => `\n      ${member},`);
  return testFile(`test('a reader gets a stored ${name}', async () => {
  const { documentId } = await app.documents('${uid}').create({
    data: {${data.join('')}
    },
  });
  const reader = await app.connect({
    permissions: [{ action: 'plugin::content-manager.explorer.read', subject: '${uid}' }],
  });
  const { data } = await reader.call('get_${slug}'${kind === 'singleType' ? '' : ', { documentId }'});
  assert.equal(data.documentId, documentId);
});
`);
}

async function addToApp(strapi: Core.Strapi, definition: Definition, changes: Changes): Promise<void> {
  const builder = strapi.service(BUILDER);
  const { uid, isNew } = await builder.define({ ...definition, dryRun: true });
  if (!isNew) throw new Error(`${uid} exists already. Change it in its schema.json.`);
  changes.add(`tests/${definition.name}.test.ts`, testOf(strapi, uid, definition.name, definition));
  for (const file of (await builder.define(definition)).files) console.log(`added   ${file}`);
}

/** Lists a schema in the plugin's `content-types/index`, which is made and wired in if it is the first. */
function listSchema({ root, entry }: SourceLocation, { kebab, camel }: Name, changes: Changes): void {
  const property = `${asKey(kebab)}: { schema: ${camel}Schema }`;
  const list = (source: string): string | undefined =>
    addImported(source, `${camel}Schema`, `./${kebab}/schema.json`, property);
  const index = findCode(join(root, 'content-types', 'index'));
  if (index && changes.edit(index, list)) return;
  const isTyped = entry!.endsWith('ts');
  const from = `./content-types/index${isTyped ? importExtension() : '.cjs'}`;
  if (!index && changes.edit(entry!, (source) => addImported(source, 'contentTypes', from, 'contentTypes'))) {
    const [file, empty] = isTyped ? ['index.ts', 'export default {};\n'] : ['index.cjs', 'module.exports = {};\n'];
    return changes.add(join(root, 'content-types', file), list(empty)!);
  }
  changes.note(
    `One step is left. In ${shown(index ?? entry!)}, import the schema and add to contentTypes:\n\n  ${property}`,
  );
}

async function addToPlugin(
  strapi: Core.Strapi,
  plugin: string,
  definition: Definition,
  changes: Changes,
): Promise<void> {
  const place = locateSource(strapi, plugin);
  const { name } = definition;
  const uid = `plugin::${plugin}.${name}`;
  if (strapi.contentType(uid)) throw new Error(`${uid} exists already. Change it in its schema.`);
  const { slug, schema } = await strapi.service(BUILDER).draft(plugin, definition);
  changes.add(join(place.root, 'content-types', name, 'schema.json'), `${JSON.stringify(schema, null, 2)}\n`);
  changes.add(`tests/${plugin}-${name}.test.ts`, testOf(strapi, uid, slug, definition));
  listSchema(place, parseName(name), changes);
}

export async function generateContentType(
  strapi: Core.Strapi,
  given: string,
  specifications: readonly string[],
  { plugin, plural, single, drafts, localized }: ContentTypeOptions,
): Promise<void> {
  const name = parseName(given).kebab;
  // A plugin's own types come before the app's.
  const uidOf = (target: string): string => {
    const own = `plugin::${plugin}.${target}`;
    return plugin && (target === name || strapi.contentType(own)) ? own : uidOfType(strapi, target);
  };
  const parsed = parseAttributes(specifications, uidOf);
  const hasMarked = parsed.some((attribute) => attribute.localized);
  const attributes = localized && !hasMarked ? parsed.map((attribute) => ({ ...attribute, localized })) : parsed;
  const definition: Definition = {
    name,
    pluralName: plural,
    kind: single ? 'singleType' : 'collectionType',
    draftAndPublish: drafts,
    localized: localized || hasMarked || undefined,
    attributes,
  };
  const changes = new Changes();
  await (plugin === undefined
    ? addToApp(strapi, definition, changes)
    : addToPlugin(strapi, plugin, definition, changes));
  changes.write();
}

export function generateTypes(strapi: Core.Strapi): void {
  defineContent(strapi);
  console.log(`${strapi.service(BUILDER).writeTypes()} is up to date.`);
}
