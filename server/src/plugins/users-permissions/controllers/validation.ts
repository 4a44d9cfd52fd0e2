// Checks request bodies. Front ends match Strapi's messages for these routes, so they are kept word for word.
import { errors, isRecord, type Core } from 'mortise-cms/internal';
import { configOf } from '../config.ts';

type Body = Record<string, unknown>;
/** A rule gives the problem with a text, if it has one. */
type Rule = (value: string, body: Body) => string | undefined | Promise<string | undefined>;

/** bcrypt ignores whatever follows this many bytes. */
const LONGEST_PASSWORD = 72;

export const bodyOf = (ctx: Core.Context): Body => (isRecord(ctx.request.body) ? ctx.request.body : {});

export const anyText: Rule = () => undefined;

export const emailAddress: Rule = (value) =>
  value.length <= 254 && /^[^\s@]+@[^\s@]+\.[^\s@]+$/.test(value) ? undefined : 'email must be a valid email';

export const sameAsPassword: Rule = (value, { password }) =>
  value === password ? undefined : 'Passwords do not match';

export const newPassword =
  (strapi: Core.Strapi): Rule =>
  async (value) => {
    if (Buffer.byteLength(value) > LONGEST_PASSWORD) return `Password must be less than ${LONGEST_PASSWORD + 1} bytes`;
    const rules = configOf(strapi).validationRules;
    try {
      return !rules?.validatePassword || (await rules.validatePassword(value))
        ? undefined
        : 'Password validation failed.';
    } catch (error) {
      return (error as Error).message || 'An error occurred.';
    }
  };

function problemOf(body: Body, name: string, rule: Rule): ReturnType<Rule> {
  const value = body[name];
  if (value == null || value === '') return `${name} is a required field`;
  return typeof value === 'string' ? rule(value, body) : `${name} must be a \`string\` type`;
}

/** Requires a text for each rule. With `noOthers`, it refuses any other key too. */
export async function validate<Name extends string>(
  body: Body,
  rules: Record<Name, Rule>,
  { noOthers = false } = {},
): Promise<Record<Name, string>> {
  const problems: { path: string[]; message: string; name: string }[] = [];
  const add = (path: string[], message: string | undefined): unknown =>
    message && problems.push({ path, message, name: 'ValidationError' });
  for (const [name, rule] of Object.entries<Rule>(rules)) add([name], await problemOf(body, name, rule));
  const others = noOthers ? Object.keys(body).filter((key) => !Object.hasOwn(rules, key)) : [];
  if (others.length > 0) add([], `this field has unspecified keys: ${others.join(', ').slice(0, 500)}`);
  if (problems.length === 0) return body as Record<Name, string>;
  const message = problems.length === 1 ? problems[0]!.message : `${problems.length} errors occurred`;
  throw new errors.ValidationError(message, { errors: problems });
}
