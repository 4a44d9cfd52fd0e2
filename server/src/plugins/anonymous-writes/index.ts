// Limits how often one network may change content without signing in. It listens to the writes themselves, so it covers
// core routes, the app's own controllers, uploads and GraphQL alike.
import { errors, MINUTE_MS, networkOf, readSettings, SECOND_MS, z, type Core } from 'mortise-cms/internal';
import { IS_WRITE_COUNTED } from '../../shared/anonymous-writes.ts';
import { recordAttempt } from '../../shared/throttle.ts';

const settingsSchema = z.union([
  z.literal(false),
  z.strictObject({
    max: z.coerce.number().int().positive().default(20),
    interval: z.coerce.number().int().positive().default(MINUTE_MS),
  }),
]);

/** A route without authentication may check a signature of its own, so there only the core actions count. */
function isAnonymousWrite({ method, state }: Core.Context): boolean {
  const { auth, route } = state;
  if (method === 'GET' || method === 'HEAD' || route?.info.type !== 'content-api') return false;
  if (!auth) return typeof route.handler === 'string' && /\.(create|update|delete)$/.test(route.handler);
  return !auth.credentials && ['anonymous', 'users-permissions'].includes(auth.strategy.name);
}

export const anonymousWrites: Core.PluginDefinition = {
  register({ strapi }) {
    const given = z.object({ anonymousWrites: settingsSchema.prefault({}) });
    const settings = readSettings(strapi, 'api.rest', given, 'rest in config/api').anonymousWrites;
    if (!settings) return;

    async function count(ctx: Core.Context, { max, interval }: Exclude<typeof settings, false>): Promise<void> {
      const limit = { of: ['anonymous writes', networkOf(ctx.ip)], limit: max, windowMs: interval };
      const { attempts, expiresAt } = await recordAttempt(strapi.db, limit);
      if (attempts <= max) return void Reflect.set(ctx.state, IS_WRITE_COUNTED, true);
      const seconds = Math.max(1, Math.ceil((expiresAt - Date.now()) / SECOND_MS));
      ctx.set('Retry-After', String(seconds));
      throw new errors.RateLimitError(
        `Too many changes without signing in. Sign in, or try again in ${seconds} seconds.`,
      );
    }

    strapi.content.onChange(({ model }) => {
      const ctx = strapi.requestContext.get();
      // Registering and resetting a password have limits of their own.
      if (!ctx?.state || Reflect.get(ctx.state, IS_WRITE_COUNTED) || model.uid.startsWith('plugin::users-permissions.'))
        return undefined;
      return isAnonymousWrite(ctx) ? count(ctx, settings) : undefined;
    });
  },
};
