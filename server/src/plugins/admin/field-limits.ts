import type { Caller, Content, Core } from 'mortise-cms/internal';
import { displayName } from '../../shared/content-types.ts';

/** Lists a type's fields, with dotted paths into its components. */
export const fieldPaths = (model: Content.Model): string[] =>
  model.declared.flatMap((field) => {
    const inner = field.kind === 'component' && !field.zone ? fieldPaths(field.components[0]!) : [];
    return [field.name, ...inner.map((path) => `${field.name}.${path}`)];
  });

const wordsOf = (text: string): Set<string> => new Set(text.match(/\w+/g));
const may = ({ ability }: Caller, verb: string, uid: string, path?: string): boolean =>
  ability.can(`plugin::content-manager.explorer.${verb}`, uid, path);

interface FailedCall {
  name: string;
  args: Record<string, unknown>;
  error: string;
}

/**
 * A caller is never told that a field outside its limits exists. This finds such a field among those that both the
 * arguments and the error name, and says so to an admin who may read it.
 */
export function explainFieldLimit(
  { content }: Core.Strapi,
  admin: Caller,
  acting: Caller,
  { name, args, error }: FailedCall,
): string | undefined {
  // A tool for one type has the type in its name, and the others have it among their arguments.
  const called = [name, ...Object.values(args).filter((value) => typeof value === 'string')].map(
    (text) => `_${text.replaceAll(/\W+/g, '_')}`,
  );
  const verb = ['create', 'update'].find((each) => called.some((text) => `${text}_`.startsWith(`_${each}_`))) ?? 'read';
  const [asked, blamed] = [
    wordsOf(JSON.stringify(args)),
    wordsOf(error.replaceAll(/(Did you mean|Use one of)\b.*/g, '')),
  ];
  for (const model of content.contentTypes()) {
    const { uid } = model;
    const suffix = `_${uid.split('.').at(-1)!.replaceAll('-', '_')}`;
    if (!called.some((text) => text.endsWith(suffix)) || !may(acting, verb, uid)) continue;
    const paths = fieldPaths(model);
    const allowed = paths.filter((path) => may(acting, verb, uid, path));
    const refused = paths.filter(
      (path) =>
        path.split('.').every((part) => asked.has(part)) &&
        blamed.has(path.split('.').at(-1)!) &&
        may(admin, 'read', uid, path) &&
        !allowed.some((inner) => `${inner}.`.startsWith(`${path}.`)),
    );
    if (refused.length > 0)
      return `The caller's permission to ${verb} ${displayName(model)} has a field limit, which leaves out ${refused.join(', ')}.`;
  }
  return undefined;
}
