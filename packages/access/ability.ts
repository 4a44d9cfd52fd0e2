import { hash } from 'node:crypto';
import { buildMongoQueryMatcher, createMongoAbility, type RawRuleOf } from '@casl/ability';
import { $and, $or, or } from '@ucast/mongo2js';
import { isRecord, remember, type Logger } from '../utils/index.ts';
import type { Ability, Caller, CallerToken, CallerUser } from './caller.ts';
import type { ConditionProvider, Query } from './conditions.ts';
import { coversPath, type Grant } from './grants.ts';
import { ANY, type Permission } from './permissions.ts';

export type Rule = RawRuleOf<Ability>;

const conditionsMatcher = buildMongoQueryMatcher({ $and, $or }, { or });

export const createAbility = (rules: Rule[]): Ability =>
  createMongoAbility(rules, { conditionsMatcher, fieldMatcher: (fields) => (field) => coversPath(fields, field) });

export const createCaller = (user: CallerUser, token: CallerToken | undefined, rules: Rule[]): Caller => ({
  user,
  token,
  ability: createAbility(rules),
  fingerprint: hash('sha256', JSON.stringify([rules, token?.scopes, token?.isProposer]), 'base64url'),
});

interface Evaluation {
  conditions: ConditionProvider;
  user: CallerUser;
  log: Logger;
}

/** A condition that is unknown, throws or answers nonsense does not hold. */
async function evaluate({ conditions, user, log }: Evaluation, permission: Permission): Promise<boolean | Query> {
  const queries: Query[] = [];
  for (const id of permission.conditions) {
    try {
      const result = await conditions.get(id)?.handler({ ...user, permission: structuredClone(permission) });
      if (result === true) return true;
      if (isRecord(result)) queries.push(result);
    } catch (error) {
      log.error(`The permission condition ${id} failed, so it grants nothing`, error);
    }
  }
  return queries.length > 1 ? { $or: queries } : (queries[0] ?? false);
}

export async function compileRules(grants: readonly Grant[], evaluation: Evaluation): Promise<Rule[]> {
  const evaluated = new Map<Permission, Promise<boolean | Query>>();
  const rules: Rule[] = [];
  for (const { action, subject, fields, locales, conditional } of grants) {
    if (subject === ANY) continue;
    const results: (boolean | Query)[] = locales ? [{ locale: { $in: locales } }] : [];
    for (const permission of conditional)
      results.push(await remember(evaluated, permission, () => evaluate(evaluation, permission)));
    if (results.includes(false)) continue;
    const queries = results.filter(isRecord);
    const conditions = (queries.length > 1 ? { $and: queries } : queries[0]) as Rule['conditions'];
    rules.push({ action, subject, ...(fields && { fields: [...fields] }), ...(conditions && { conditions }) });
  }
  return rules;
}
