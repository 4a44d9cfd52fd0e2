import { dirname, join, parse, relative, sep } from 'node:path';
import { SUPER_ADMIN_ONLY } from '../../../access/index.ts';
import type { Core } from '../../../host/index.ts';
import { findCode } from '../../../kernel/index.ts';
import { suggest } from '../../../utils/index.ts';
import { addRegistration, type Registration } from './edit-source.ts';
import { Changes, importExtension, locateSource, parseName, shown, type SourceLocation } from './project.ts';
import { capabilityTest, SOURCES, viewSource, type Kind } from './templates.ts';

export interface CapabilityOptions {
  plugin?: string;
  permission?: string;
  view?: boolean;
}

function permissionOf({ access }: Core.Strapi, { plugin, permission }: CapabilityOptions, changes: Changes): string {
  const wanted = permission ?? (plugin ? `plugin::${plugin}.read` : 'app:read');
  const action = access.actions.get(wanted);
  if (action?.subjects) throw new Error(`"${wanted}" is granted for each content type. Name another, and edit it in.`);
  if (action) return wanted;
  if (permission) throw new Error(`Nothing registers "${wanted}". ${suggest(wanted, access.actions.keys())}`);
  changes.note(
    `Nothing registers "${wanted}", so it is for super admins only. Register a permission, and name it there.`,
  );
  return SUPER_ADMIN_ONLY;
}

function register(
  { root, entry }: SourceLocation,
  file: string,
  { name, call }: Omit<Registration, 'from'>,
  changes: Changes,
): void {
  const target = findCode(join(root, 'mcp', 'index')) ?? findCode(join(root, 'register')) ?? entry;
  const path = relative(target ? dirname(target) : root, file).replaceAll(sep, '/');
  const from = `./${path}`.replace(/\.ts$/, importExtension());
  if (!target)
    return changes.add(join(root, 'index.ts'), addRegistration('export default {};\n', { name, from, call }, false)!);
  if (
    !changes.edit(target, (source) => addRegistration(source, { name, from, call }, parse(target).name === 'register'))
  )
    changes.note(
      `One step is left. In ${shown(target)}, import ${name} from '${from}', and add to register:\n\n  ${call}`,
    );
}

export function generateCapability(strapi: Core.Strapi, kind: Kind, given: string, options: CapabilityOptions): void {
  const name = parseName(given);
  const rival = kind === 'tool' && strapi.ai.mcp.tools().find((tool) => tool.name === name.snake);
  if (rival) throw new Error(`"${rival.owner}" has a tool called ${name.snake} already. Choose another name.`);
  const changes = new Changes();
  const place = locateSource(strapi, options.plugin);
  const capability = {
    name,
    owner: options.plugin ?? 'app',
    permission: permissionOf(strapi, options, changes),
    hasView: options.view,
  };
  const file = join(place.root, 'mcp', `${kind}s`, `${name.kebab}.ts`);
  const noun = parseName(kind).title;
  const exported = name.camel + noun;
  changes.add(file, SOURCES[kind](capability));
  if (options.view) changes.add(file.replace(/\.ts$/, '.html'), viewSource(capability));
  changes.add(`tests/${name.kebab}-${kind}.test.ts`, capabilityTest(kind, capability));
  register(place, file, { name: exported, call: `strapi.ai.mcp.register${noun}(${exported});` }, changes);
  changes.write();
}
