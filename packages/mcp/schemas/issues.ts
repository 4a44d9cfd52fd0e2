import type { z } from 'zod';
import { suggest } from '../../utils/index.ts';
import type { McpJsonSchema } from '../types/index.ts';
import { alternatives, propertiesOf } from './portable.ts';

type Issue = z.core.$ZodIssue;
type Path = readonly PropertyKey[];

export const MAX_SHOWN = 10;
const MAX_NAME = 100;

/** Quotes a name from a caller, cut to a length that is safe to repeat. */
export const quoted = (name: string): string =>
  JSON.stringify(name.length > MAX_NAME ? `${name.slice(0, MAX_NAME)}…` : name);

export const formatPath = (path: Path): string =>
  path.map((step, index) => (typeof step === 'number' ? `[${step}]` : `${index ? '.' : ''}${String(step)}`)).join('');

export const unknownName = (path: Path, name: string, valid: readonly string[]): string =>
  `${quoted(formatPath([...path, name]))} is unknown. ${suggest(name, valid)}`;

function namesAt(root: McpJsonSchema, path: Path): string[] {
  let schemas = alternatives(root);
  for (const step of path)
    schemas = schemas.flatMap((schema) =>
      alternatives(
        typeof step === 'number' ? schema.items : (propertiesOf(schema)[String(step)] ?? schema.additionalProperties),
      ),
    );
  return [...new Set(schemas.flatMap((schema) => Object.keys(propertiesOf(schema))))];
}

const valueAt = (root: unknown, path: Path): unknown =>
  path.reduce((node, step) => (node as Record<PropertyKey, unknown> | undefined)?.[step], root);

/** For a union, zod says only "Invalid input". The branch that the value's type fits has the useful complaint. */
function unfold(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union' || issue.errors.length === 0) return [issue];
  const misfit = (branch: Issue[]): boolean =>
    branch.some(({ code, path }) => path.length === 0 && (code === 'invalid_type' || code === 'invalid_value'));
  const [nearest] = issue.errors.filter((branch) => !misfit(branch)).sort((a, b) => a.length - b.length);
  if (nearest) return nearest.flatMap((inner) => unfold({ ...inner, path: [...issue.path, ...inner.path] }));
  return [{ ...issue, message: [...new Set(issue.errors.map(([first]) => first?.message))].join(', or ') }];
}

/** Returns sentences that name each invalid field. */
export function describeIssues(issues: readonly Issue[], value: unknown, jsonSchema: McpJsonSchema): string {
  const sentences = issues
    .slice(0, MAX_SHOWN)
    .flatMap(unfold)
    .flatMap((issue) => {
      const { path } = issue;
      if (issue.code === 'unrecognized_keys') {
        const [names, given] = [namesAt(jsonSchema, path), Object(valueAt(value, path))];
        // A name that the caller has also given is not the one that they meant.
        const unused = names.filter((name) => !Object.hasOwn(given, name));
        return issue.keys.slice(0, MAX_SHOWN).map((key) => unknownName(path, key, unused.length > 0 ? unused : names));
      }
      const message = issue.message.replaceAll('Invalid input: ', '').replace(/[^.?!]$/, '$&.');
      if (path.length === 0) return [message];
      const missing = issue.code !== 'custom' && valueAt(value, path) === undefined;
      // A schema that coerces reads a missing number as NaN.
      const complaint = missing
        ? ` is required: ${message.replace('received NaN', 'received undefined')}`
        : `: ${message}`;
      return [quoted(formatPath(path)) + complaint];
    });
  const more = issues.length > MAX_SHOWN || sentences.length > MAX_SHOWN ? ' There are more problems.' : '';
  return sentences.slice(0, MAX_SHOWN).join(' ') + more;
}
