import { DAY_MS, errors, HOUR_MS, MINUTE_MS, networkOf, SECOND_MS, type Core } from 'mortise-cms/internal';
import { countAttempt, recordAttempt, uncountAttempt, type Limit } from '../../shared/throttle.ts';
import { configOf, type RateLimit } from './config.ts';
import { PLUGIN } from './names.ts';

const UNITS = {
  ms: 1,
  sec: SECOND_MS,
  min: MINUTE_MS,
  hour: HOUR_MS,
  day: DAY_MS,
  week: 7 * DAY_MS,
  month: 30 * DAY_MS,
  year: 365 * DAY_MS,
};
/** These routes take no address, so one in the body must not give a caller a new count. */
const WITHOUT_EMAIL = /^\/(auth\/(local|reset-password|change-password)$|connect\/)/;
const PER_ACCOUNT = 25;
/** One network may use the allowance of this many email addresses, which bounds the hashing and mail that it causes. */
const ADDRESSES = 10;

const toMs = (interval: NonNullable<RateLimit['interval']>): number =>
  typeof interval === 'object'
    ? Object.entries(interval).reduce((sum, [unit, count]) => sum + count * UNITS[unit as keyof typeof UNITS], 0)
    : Number(interval);

/** Counts requests by route, network and email address. A route's own `config` overrides the plugin's `ratelimit`. */
export const rateLimit: Core.MiddlewareFactory =
  (ofRoute: RateLimit, { strapi }) =>
  async (ctx, next) => {
    const { enabled, interval = MINUTE_MS, max = 10, whitelist } = { ...configOf(strapi).ratelimit, ...ofRoute };
    if (enabled === false || Number(max) === 0 || whitelist?.includes(ctx.ip)) return next();
    const path: string = ctx.state.route?.path ?? ctx.path.toLowerCase();
    const email: unknown = WITHOUT_EMAIL.test(path) ? undefined : ctx.request.body?.email;
    const [of, windowMs] = [[PLUGIN, path, networkOf(ctx.ip)], toMs(interval)];
    const address = typeof email === 'string' ? email.toLowerCase() : null;
    const { attempts, expiresAt } = await recordAttempt(strapi.db, { of: [...of, address], limit: max, windowMs });
    if (address !== null && attempts <= max) await countAttempt(strapi.db, { of, limit: max * ADDRESSES, windowMs });
    ctx.set({
      'X-RateLimit-Limit': String(max),
      'X-RateLimit-Remaining': String(Math.max(0, max - attempts)),
      'X-RateLimit-Reset': String(Math.ceil(expiresAt / SECOND_MS)),
    });
    if (attempts <= max) return next();
    ctx.set('Retry-After', String(Math.ceil((expiresAt - Date.now()) / SECOND_MS)));
    throw new errors.RateLimitError('Too many requests, please try again later.');
  };

/** Gives the limit on wrong passwords or on mail for one account, from all addresses together. */
export function accountLimits(strapi: Core.Strapi, kind: 'password' | 'mail', account: string): Limit[] {
  const { enabled, max = 0 } = configOf(strapi).ratelimit ?? {};
  return enabled === false ? [] : [{ of: [PLUGIN, kind, account.toLowerCase()], limit: Math.max(PER_ACCOUNT, max) }];
}

/**
 * Runs `work`, unless a request on any node is running it for the same key. A transaction would do that too, but would
 * keep other writes waiting while a password is hashed.
 */
export async function exclusively<Result>(
  { db }: Core.Strapi,
  key: string,
  refusal: Error,
  work: () => Promise<Result>,
): Promise<Result> {
  const limit = { of: [PLUGIN, 'running', key], limit: 1, windowMs: MINUTE_MS };
  const { attempts } = await recordAttempt(db, limit);
  try {
    if (attempts > 1) throw refusal;
    return await work();
  } finally {
    await uncountAttempt(db, limit);
  }
}
