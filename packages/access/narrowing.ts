import picomatch from 'picomatch';
import { z } from 'zod';
import { remember } from '../utils/index.ts';
import { createAbility, createCaller, type Rule } from './ability.ts';
import { MCP_USE, type Caller, type Limits, type ResourcePolicy } from './caller.ts';
import { fieldPaths, type Catalog } from './catalog.ts';
import { ALL } from './grants.ts';
import { label, parse, unknownName } from './input.ts';

/** CASL uses this name for every action. */
const EVERY_ACTION = 'manage';
const READ_ACTION = /[.:]read$/;

const globs = z.array(label);
const limitsSchema = z.object({
  delegatedPermissions: z
    .array(z.union([label, z.strictObject({ action: label, subject: label.optional() })]))
    .optional(),
  resourcePolicy: z
    .strictObject({ read: globs.optional(), write: globs.optional(), deniedFields: z.record(label, globs).optional() })
    .optional(),
});

/** A glob that matches nothing is refused, since a misspelt denial would leave the type open. */
function typesMatching(types: readonly string[], glob: string): string[] {
  const isMatch = picomatch(glob);
  const found = types.filter((uid) => isMatch(uid));
  if (found.length === 0) throw unknownName('content type in resourcePolicy', glob, types);
  return found;
}

function typesLeftOut(types: readonly string[], list: readonly string[] = ['*']): string[] {
  const included = list.filter((glob) => !glob.startsWith('!')).flatMap((glob) => typesMatching(types, glob));
  const excluded = list.filter((glob) => glob.startsWith('!')).flatMap((glob) => typesMatching(types, glob.slice(1)));
  const onlyExcludes = included.length === 0 && excluded.length > 0;
  return types.filter((uid) => excluded.includes(uid) || !(onlyExcludes || included.includes(uid)));
}

function denials({ actions, schemas }: Catalog, { read, write, deniedFields = {} }: ResourcePolicy): Rule[] {
  const subjects = actions.values().flatMap((action) => action.subjects ?? []);
  const types = [...new Set([...Object.keys(schemas.contentTypes), ...subjects])];
  const writes = actions.keys().filter((action) => !READ_ACTION.test(action));
  const ofFields = Object.entries(deniedFields).flatMap(([glob, fields]) => {
    const matching = typesMatching(types, glob);
    const known = new Set(matching.flatMap((uid) => fieldPaths(schemas, uid)));
    for (const field of fields) if (!known.has(field)) throw unknownName(`denied field of ${glob}`, field, known);
    return fields.length > 0 ? matching.map((subject) => ({ action: EVERY_ACTION, subject, fields: [...fields] })) : [];
  });
  return [
    ...ofFields,
    ...typesLeftOut(types, write).map((subject) => ({ action: writes, subject })),
    ...typesLeftOut(types, read).map((subject) => ({ action: EVERY_ACTION, subject })),
  ].map((rule) => ({ ...rule, inverted: true }));
}

function delegationFilter(delegated: NonNullable<Limits['delegatedPermissions']>): (rule: Rule) => Rule[] {
  const allowed = [MCP_USE, ...delegated]
    .map((entry) => (typeof entry === 'string' ? { action: entry } : entry))
    .map(({ action, subject }) => ({ isMatch: picomatch(action), subject }));
  return (rule) => {
    if (rule.inverted) return [rule];
    const subjects = allowed.filter(({ isMatch }) => isMatch(rule.action as string)).map(({ subject }) => subject);
    if (subjects.some((subject) => subject === undefined || subject === '*' || subject === rule.subject)) return [rule];
    return rule.subject === ALL ? subjects.map((subject) => ({ ...rule, subject: subject! })) : [];
  };
}

export function createNarrowing(catalog: Catalog, limits: Limits): (caller: Caller) => Caller {
  const { delegatedPermissions, resourcePolicy } = parse('endpoint', limitsSchema, limits);
  if (!delegatedPermissions && !resourcePolicy) return (caller) => caller;
  // This call makes a misspelt name fail at startup, not at the first request.
  if (resourcePolicy) denials(catalog, resourcePolicy);
  const keepDelegated = delegationFilter(delegatedPermissions ?? ['*']);
  const narrowed = new WeakMap<Caller, Caller>();
  return (caller) =>
    remember(narrowed, caller, () => {
      const denied = resourcePolicy ? denials(catalog, resourcePolicy) : [];
      const rules = [...caller.ability.rules.flatMap(keepDelegated), ...denied];
      const policy = createAbility([{ action: EVERY_ACTION, subject: ALL }, ...rules.filter((rule) => rule.inverted)]);
      return { ...createCaller(caller.user, caller.token, rules), policy };
    });
}
