import jsonLogic, { type RulesLogic } from 'json-logic-js';
import { isRecord, remember, suggest } from '../../utils/index.ts';
import { maskOf, type Mask } from '../guard/mask.ts';
import { LIMITS } from '../query/limits.ts';
import {
  itemsOf,
  modelOfItem,
  type ComponentField,
  type ScalarField,
  type StoredField,
  type Values,
} from '../schema/model.ts';
import { NUMBER_TYPES, storageOf } from '../schema/scalars.ts';
import { isUnique } from '../storage/indexes.ts';
import { Problems, type Path } from './problems.ts';

const EMAIL = /^[^\s@]+@[^\s@.]+(\.[^\s@.]+)*$/;
const SLUG = /^[\w.~-]*$/;
const patterns = new Map<string, RegExp>();

export interface Rules {
  /** A draft may be incomplete: required fields may be missing, and text and lists too short. */
  complete: boolean;
  /** Strapi never insists on a required relation or file, so apps that run unchanged must not meet that rule. */
  requireLinks: boolean;
  /** A message must not name a field that the caller cannot see. */
  visible: Mask;
}

const isBlock = (node: unknown): boolean =>
  isRecord(node) &&
  typeof node.type === 'string' &&
  (node.type === 'text' ? typeof node.text === 'string' : Array.isArray(node.children) && node.children.every(isBlock));

function textProblem(field: ScalarField, text: string, complete: boolean): string | undefined {
  const { minLength = 0, regex, required, enum: choices = [] } = field.attribute;
  const maxLength = field.attribute.maxLength ?? Infinity;
  const longest = isUnique(field) ? Math.min(maxLength, LIMITS.uniqueLength) : maxLength;
  if (text.length > longest) return `must be at most ${longest} characters`;
  if (field.type === 'enumeration' && !choices.includes(text))
    return `is not one of its values. ${suggest(text, choices)}`;
  if (complete && text.length < minLength) return `must be at least ${minLength} characters`;
  if (text === '' && !(complete && required)) return undefined;
  if (field.type === 'email' && !EMAIL.test(text)) return 'must be an email address';
  if (regex) return remember(patterns, regex, () => new RegExp(regex)).test(text) ? undefined : `must match /${regex}/`;
  return field.type === 'uid' && !SLUG.test(text) ? 'may hold only the letters a to z, digits and - _ . ~' : undefined;
}

export function scalarProblem(field: ScalarField, value: unknown, complete: boolean): string | undefined {
  const storage = storageOf(field);
  if (storage === 'text') return textProblem(field, value as string, complete);
  if (field.type === 'blocks' && !(value as unknown[]).every(isBlock))
    return 'must be blocks such as { "type": "paragraph", "children": [{ "type": "text", "text": "…" }] }';
  // A custom field that is stored as JSON may give `min` and `max` a meaning of its own.
  if (!NUMBER_TYPES.has(storage)) return undefined;
  const { min, max } = field.attribute;
  const comparable = storage === 'biginteger' ? BigInt : Number;
  if (min != null && comparable(value as string) < comparable(min)) return `must be greater than or equal to ${min}`;
  if (max != null && comparable(value as string) > comparable(max)) return `must be less than or equal to ${max}`;
  return undefined;
}

function listProblem({ attribute }: ComponentField, length: number, complete: boolean): string | undefined {
  const { min = 0, max, required } = attribute;
  if (max != null && length > Number(max)) return `must have at most ${max} items`;
  return complete && (required || length > 0) && length < Number(min) ? `must have at least ${min} items` : undefined;
}

function problemOf(field: StoredField, value: unknown, { complete, requireLinks }: Rules): string | undefined {
  if (field.kind === 'component' && field.many) return listProblem(field, itemsOf(value).length, complete);
  if (value == null) {
    const isEnforced = field.kind === 'relation' ? requireLinks && !field.owningField : field.kind !== 'morph';
    return complete && field.attribute.required && isEnforced ? 'must be defined' : undefined;
  }
  // A password is checked before it is hashed.
  return field.kind === 'scalar' && field.type !== 'password' ? scalarProblem(field, value, complete) : undefined;
}

/** As in Strapi, a rule sees the values beside its field, which in a component are those of the same item. */
function isHiddenByCondition({ attribute }: StoredField, values: Values): boolean {
  const rule = attribute.conditions?.visible;
  try {
    return Boolean(rule) && !jsonLogic.apply(rule as RulesLogic, values);
  } catch {
    // A rule that cannot be evaluated lifts no requirement.
    return false;
  }
}

/** Checks these fields of a row, and everything inside them, against the schema's rules. */
export function validate(fields: readonly StoredField[], row: Values, rules: Rules): void {
  const problems = new Problems();
  const check = (field: StoredField, values: Values, outer: Mask | undefined, path: Path, outerRules: Rules): void => {
    const mask = outer && maskOf(outer, field);
    const isExempt = outerRules.complete && isHiddenByCondition(field, values);
    const fieldRules = isExempt ? { ...outerRules, complete: false } : outerRules;
    const problem = problemOf(field, values[field.name], fieldRules);
    if (problem && mask) problems.add([...path, field.name], problem);
    else if (problem)
      problems.add([], 'A field that you have no access to is missing or invalid. Ask an editor who has.');
    if (field.kind !== 'component') return;
    itemsOf(values[field.name]).forEach((item, index) => {
      const here = field.many ? [...path, field.name, index] : [...path, field.name];
      for (const inner of modelOfItem(field, item)?.declared ?? []) check(inner, item, mask, here, fieldRules);
    });
  };
  for (const field of fields) check(field, row, rules.visible, [], rules);
  problems.throwIfAny();
}
