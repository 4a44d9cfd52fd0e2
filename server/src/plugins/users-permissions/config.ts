import { randomBytes } from 'node:crypto';
import type { SignOptions } from 'jsonwebtoken';
import { isPlaceholderSecret, z, type Core } from 'mortise-cms/internal';
import { PLUGIN, storeOf } from './names.ts';
import { validateCallback } from './providers/callback-url.ts';
import type { Grant } from './providers/types.ts';

const HOUR = 3600;
const DAY = 24 * HOUR;

const seconds = z.coerce.number().positive();
const interval = z.partialRecord(z.enum(['ms', 'sec', 'min', 'hour', 'day', 'week', 'month', 'year']), z.number());

const schema = z.looseObject({
  jwtSecret: z.string().nullish(),
  jwtManagement: z.enum(['legacy-support', 'refresh']),
  sessions: z.looseObject({
    accessTokenLifespan: seconds,
    maxRefreshTokenLifespan: seconds,
    idleRefreshTokenLifespan: seconds,
    maxSessionLifespan: seconds,
    idleSessionLifespan: seconds,
  }),
  resetCodeLifespan: seconds,
  confirmationLifespan: seconds,
  ratelimit: z
    .looseObject({ interval: z.union([interval, z.coerce.number()]).optional(), max: z.coerce.number().optional() })
    .nullish(),
});

type Checked = z.output<typeof schema>;

export interface RateLimit {
  enabled?: boolean;
  interval?: number | z.output<typeof interval>;
  max?: number;
  /** Requests from these addresses are not counted. */
  whitelist?: string[];
}

export interface Config extends Pick<Checked, 'jwtManagement' | 'resetCodeLifespan' | 'confirmationLifespan'> {
  jwtSecret: string;
  jwt?: SignOptions & { privateKey?: string; publicKey?: string };
  sessions: Checked['sessions'] & {
    httpOnly?: boolean;
    cookie?: { name?: string; secure?: boolean; sameSite?: 'lax'; path?: string; domain?: string; maxAge?: number };
  };
  ratelimit?: RateLimit;
  callback: { validate(callback: string, grant: Grant): unknown };
  register?: { allowedFields?: string[] };
  validationRules?: { validatePassword?(password: string): unknown };
}

export const configOf = (strapi: Core.Strapi): Config => strapi.config.get(`plugin::${PLUGIN}`);

export const config: Core.PluginDefinition['config'] = {
  default: ({ env }) => ({
    jwtSecret: env('JWT_SECRET'),
    jwt: { expiresIn: '30d' },
    jwtManagement: 'legacy-support',
    sessions: {
      accessTokenLifespan: 600,
      maxRefreshTokenLifespan: 30 * DAY,
      idleRefreshTokenLifespan: 14 * DAY,
      maxSessionLifespan: DAY,
      idleSessionLifespan: 2 * HOUR,
      httpOnly: false,
    },
    callback: { validate: validateCallback },
    resetCodeLifespan: HOUR,
    confirmationLifespan: 7 * DAY,
    ratelimit: { interval: 60_000, max: 10 },
  }),
  validator(given) {
    const { error } = schema.safeParse(given);
    if (error) throw new Error(z.prettifyError(error));
  },
};

/** Outside production, a missing secret is made once and kept in the database. */
export async function ensureJwtSecret(strapi: Core.Strapi): Promise<void> {
  const settings = configOf(strapi);
  if (strapi.config.get('environment') === 'production') {
    if (settings.jwtSecret && !isPlaceholderSecret(settings.jwtSecret)) return;
    throw new Error(
      'Members need a real secret to sign in. Set JWT_SECRET, which "openssl rand -base64 32" can make, ' +
        `or turn them off in config/plugins with '${PLUGIN}': false.`,
    );
  }
  settings.jwtSecret ||= await strapi.db.transaction(async () => {
    strapi.db.lock(PLUGIN);
    const [store, key] = [storeOf(strapi), 'development_jwt_secret'];
    const value = (await store.get<string>({ key })) ?? randomBytes(32).toString('base64');
    await store.set({ key, value });
    return value;
  });
}
