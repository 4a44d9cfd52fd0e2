import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Content, Core } from 'mortise-cms/internal';

const FILE = 'types/generated/mortise.d.ts';

/** The options that bear on a type. Text from a schema goes in as JSON, which is also a TypeScript type. */
const OPTIONS = ['type', 'required', 'enum', 'relation', 'target', 'multiple', 'component', 'components', 'repeatable'];

function declare({ uid, draftAndPublish, declared }: Content.Model): string[] {
  const attributes = declared.map(({ name, attribute }) => {
    // A field that its condition hides may be empty although it is required.
    const required = attribute.required && !attribute.conditions?.visible;
    const options = Object.entries({ ...attribute, required }).filter(([key, value]) => value && OPTIONS.includes(key));
    const members = options.map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
    return `    ${JSON.stringify(name)}: { ${members.join('; ')} };`;
  });
  const options = draftAndPublish ? ['  options: { draftAndPublish: true };'] : [];
  return [`${JSON.stringify(uid)}: {`, ...options, '  attributes: {', ...attributes, '  };', '};'];
}

/** Writes the declarations that type the document service, if they have changed, and gives their path. */
export function writeTypes({ content, dirs }: Core.Strapi): string {
  const models = [...content.models.values()].sort((a, b) => (a.uid < b.uid ? -1 : 1));
  const block = (name: string, listed: Content.Model[]): string[] => [
    `  interface ${name} {`,
    ...listed.flatMap(declare).map((line) => `    ${line}`),
    '  }',
  ];
  const text = [
    '// Written by "mortise generate types" and "mortise develop". Change the schemas, not this file.',
    'import "mortise-cms";',
    '',
    'declare module "mortise-cms" {',
    ...block(
      'ContentTypes',
      models.filter(({ kind }) => kind !== 'component'),
    ),
    ...block(
      'Components',
      models.filter(({ kind }) => kind === 'component'),
    ),
    '}\n',
  ].join('\n');
  const file = join(dirs.app.root, FILE);
  mkdirSync(dirname(file), { recursive: true });
  if (!existsSync(file) || readFileSync(file, 'utf8') !== text) writeFileSync(file, text);
  return FILE;
}
