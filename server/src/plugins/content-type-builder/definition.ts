import { SCALARS, z } from 'mortise-cms/internal';

// A type's name becomes a folder's name, so it can hold no dot or slash.
const typeName = z
  .string()
  .max(40)
  .regex(/^[a-z][a-z0-9]*(-[a-z0-9]+)*$/, 'Use kebab-case, such as "blog-post"');

const flag = (meaning: string): z.ZodOptional<z.ZodBoolean> => z.boolean().optional().describe(meaning);
const text = (meaning: string): z.ZodOptional<z.ZodString> => z.string().max(1000).optional().describe(meaning);
const bound = (meaning: string): z.ZodOptional<z.ZodNumber> => z.number().optional().describe(meaning);
const list = (meaning: string): z.ZodOptional<z.ZodArray<z.ZodString>> =>
  z.array(z.string().min(1)).max(1000).optional().describe(meaning);

const attribute = z.strictObject({
  name: z.string().describe('In camelCase'),
  type: z
    .enum([...Object.keys(SCALARS), 'relation', 'media', 'component', 'dynamiczone'])
    .optional()
    .describe('Needed for a new attribute'),
  description: text('What it holds, for whoever fills it in'),
  required: flag('Needed to publish'),
  unique: flag('No two published documents share a value'),
  private: flag('Left out of the public Content API'),
  localized: flag('Has a value for each locale, in a localized type'),
  default: z.union([z.string(), z.number(), z.boolean()]).optional().describe('For new documents'),
  min: bound('The least number, or the fewest items'),
  max: bound('The greatest number, or the most items'),
  minLength: bound('Of text'),
  maxLength: bound('Of text'),
  regex: text('That text must match'),
  enum: list("An enumeration's values"),
  targetField: text('The attribute that a uid is made from'),
  relation: z.enum(['oneToOne', 'oneToMany', 'manyToOne', 'manyToMany']).optional().describe('From this side'),
  target: text('The uid that a relation links to, such as "api::author.author"'),
  inversedBy: text('The attribute of the target that shows the other side. Add that one next, with mappedBy'),
  mappedBy: text('The attribute of the target that holds the links'),
  multiple: flag('Media: takes several files'),
  component: text('The uid of an existing component'),
  repeatable: flag('A list of that component'),
  components: list('The components of a dynamic zone'),
  renamedFrom: text('The attribute that this one replaces, keeping its data and options'),
});

export const definitionSchema = z.strictObject({
  name: typeName.describe('The singular name. A type of the app with this name is changed; otherwise one is made'),
  pluralName: typeName.optional().describe('Default: the English plural'),
  displayName: text('As people read it'),
  description: text('What one document is'),
  kind: z.enum(['collectionType', 'singleType']).optional().describe('Default: collectionType'),
  draftAndPublish: flag('Default for a new type: true'),
  localized: flag('Has a version for each locale'),
  attributes: z
    .array(attribute)
    .max(500)
    .default([])
    .describe('To add or change. Attributes and options that you leave out stay as they are'),
  remove: z.array(z.string()).max(500).default([]).describe('Attributes to remove. Their data is hidden, and kept'),
  dryRun: flag('Checks and reports, and writes nothing'),
});

export type Definition = z.output<typeof definitionSchema>;
