import type { Command } from 'commander';
import type { Ability, Permission } from '../../../access/index.ts';
import type { Core } from '../../../host/index.ts';
import { collect } from '../../options.ts';

export interface PermissionOptions {
  type?: string[];
  fields?: string[];
  locales?: string[];
  condition?: string[];
}

export const addPermissionOptions = (command: Command): Command =>
  command
    .option('--type <types>', 'only these content types, such as article,tag (default: all, now and later)', collect)
    .option('--fields <fields>', 'only these fields, such as title,seo.metaTitle', collect)
    .option('--locales <codes>', 'only these locales, such as en,fr', collect)
    .option('--condition <names>', 'only documents that meet one of these, such as is-creator', collect);

/** The access package is loaded only when a command runs, which keeps `--help` quick. */
export const loadAccessPackage = (): Promise<typeof import('../../../access/index.ts')> =>
  import('../../../access/index.ts');

export async function chosenPermissions(
  strapi: Core.Strapi,
  options: PermissionOptions & { preset?: string; action?: string[] },
  owner?: Ability,
): Promise<Permission[]> {
  const { choosePermissions, completeName } = await loadAccessPackage();
  const known: { code: string }[] = options.locales ? await strapi.plugin('i18n').service('locales').find() : [];
  const codes = known.map(({ code }) => code);
  const locales = options.locales?.map((code) => completeName('locale', code, codes));
  const { preset, action: actions, type: types, fields, condition: conditions } = options;
  return choosePermissions(strapi.access, { preset, actions, types, fields, locales, conditions }, owner);
}

export function permissionRow({ action, subject, properties, conditions }: Permission): Record<string, string> {
  const limits = Object.entries({ ...properties, conditions: conditions.length > 0 ? conditions : undefined });
  return {
    action: action === '*' ? 'every action' : action,
    on: subject === '*' ? 'every type' : (subject ?? ''),
    limits: limits.flatMap(([name, list]) => (list ? `${name}: ${list.join(', ')}` : [])).join('; '),
  };
}

/** Completes `article.find` to `api::article.article.find`. */
export async function completeScopes(given: readonly string[], known: readonly string[]): Promise<string[]> {
  const { completeName } = await loadAccessPackage();
  return given.map((scope) => completeName('Content API action', scope, known));
}
