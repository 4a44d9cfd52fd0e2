import type { Core } from '../../../host/index.ts';
import { findCode } from '../../../kernel/index.ts';
import { addProperty } from './edit-source.ts';
import { asKey, Changes, importExtension, parseName, shown, spellings, type Name } from './project.ts';
import { capabilityTest, SOURCES, type Capability } from './templates.ts';

function sourcesOf({ kebab, title }: Name, tool: Capability): Record<string, string> {
  const extension = importExtension();
  const handler = `({ name }, { strapi }) => ({
    greeting: strapi.plugin('${kebab}').service<Greeter>('greeter').greet(name),
  })`;
  return {
    'index.ts': `import type { Core } from 'mortise-cms';
import { bootstrap } from './bootstrap${extension}';
import { register } from './register${extension}';
import { greeter } from './services/greeter${extension}';

export default { register, bootstrap, services: { greeter } } satisfies Core.PluginDefinition;
`,
    'register.ts': `import type { Core } from 'mortise-cms';
import { registerAllMcpTools } from './mcp/index${extension}';

export function register({ strapi }: { strapi: Core.Strapi }): void {
  registerAllMcpTools(strapi);
}
`,
    'bootstrap.ts': `import type { Core } from 'mortise-cms';

export async function bootstrap({ strapi }: { strapi: Core.Strapi }): Promise<void> {
  // This makes "${tool.permission}" something that a role or a token can be granted.
  await strapi.access.actions.registerMany([
    { section: 'plugins', pluginName: '${kebab}', uid: 'read', displayName: '${title}: read' },
  ]);
}
`,
    'services/greeter.ts': `export interface Greeter {
  greet(name: string): string;
}

export const greeter = (): Greeter => ({ greet: (name) => \`Hello, \${name}!\` });
`,
    'mcp/index.ts': `import type { Core } from 'mortise-cms';
import { ${tool.name.camel}Tool } from './tools/${tool.name.kebab}${extension}';

export function registerAllMcpTools(strapi: Core.Strapi): void {
  strapi.ai.mcp.registerTool(${tool.name.camel}Tool);
}
`,
    [`mcp/tools/${tool.name.kebab}.ts`]: SOURCES.tool(tool, handler).replace(
      '\n',
      `\nimport type { Greeter } from '../../services/greeter${extension}';\n`,
    ),
  };
}

function enable(name: string, dir: string, changes: Changes): void {
  const entry = `${asKey(name)}: { enabled: true, resolve: './${dir}' }`;
  const file = findCode('config/plugins') ?? findCode('config/plugins.json');
  if (!file) return changes.add('config/plugins.ts', addProperty('export default {};\n', entry)!);
  if (!changes.edit(file, (source) => addProperty(source, entry)))
    changes.note(`One step is left. Add this to ${shown(file)}:\n\n  ${entry}`);
}

export function generatePlugin(strapi: Core.Strapi, given: string): void {
  const name = parseName(given);
  const { kebab } = name;
  if (kebab === 'app' || Object.hasOwn(strapi.plugins, kebab) || strapi.config.has(['plugins', kebab]))
    throw new Error(`The name "${kebab}" is taken. Choose another for the plugin.`);
  const dir = `src/plugins/${kebab}`;
  const tool = { name: spellings(`${kebab}-hello`), owner: kebab, permission: `plugin::${kebab}.read` };
  const manifest = {
    name: kebab,
    version: '0.0.0',
    strapi: { kind: 'plugin', name: kebab },
    exports: { './strapi-server': './server/src/index.ts' },
  };
  const changes = new Changes();
  changes.add(`${dir}/package.json`, `${JSON.stringify(manifest, null, 2)}\n`);
  for (const [file, text] of Object.entries(sourcesOf(name, tool))) changes.add(`${dir}/server/src/${file}`, text);
  changes.add(`tests/${tool.name.kebab}-tool.test.ts`, capabilityTest('tool', tool));
  enable(kebab, dir, changes);
  changes.write();
}
