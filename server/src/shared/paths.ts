import { errors, isRecord, suggest } from 'mortise-cms/internal';

export type Path = readonly string[];
type Holder = Record<string, unknown>;

export const showPath = (path: Path): string => path.join('.').slice(0, 300);

/** Takes a JSON Pointer, or dots and brackets as error messages spell a path. */
export function parsePath(text: string): string[] {
  if (!text.startsWith('/')) return text.replace(/\[(\d+)\]/g, '.$1').split('.');
  return text
    .slice(1)
    .split('/')
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

export const toPointer = (path: Path): string =>
  path.map((step) => `/${step.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

export function refuseAt(path: Path, problem: string): never {
  throw new errors.ValidationError(`${showPath(path)} ${problem}`);
}

/** Only a value's own members count, so that no path reaches a prototype. */
const has = (holder: unknown, step: string): holder is Holder =>
  Array.isArray(holder)
    ? /^(0|[1-9]\d*)$/.test(step) && Number(step) < holder.length
    : isRecord(holder) && Object.hasOwn(holder, step);

function whatIsThere(holder: unknown, step: string): string {
  if (Array.isArray(holder)) return `The list has ${holder.length} items, counted from 0.`;
  return isRecord(holder) ? suggest(step, Object.keys(holder)) : 'What should hold it is empty, or has no members.';
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce((holder, step, index) => {
    if (has(holder, step)) return holder[step];
    return refuseAt(path.slice(0, index + 1), `does not exist. ${whatIsThere(holder, step)}`);
  }, root);
}

/** Says whether the path leads to null or "", or into something that is null. */
export function isEmptyAt(root: unknown, path: Path): boolean {
  const follow = (holder: unknown, step: string): unknown =>
    holder === null ? null : has(holder, step) ? holder[step] : undefined;
  const value = path.reduce(follow, root);
  return value === null || value === '';
}

export const holderOf = (root: unknown, path: Path): Holder => valueAt(root, path.slice(0, -1)) as Holder;
