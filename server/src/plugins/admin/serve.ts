import { errors, newCallId, runAs, type Caller, type Core } from 'mortise-cms/internal';
import type { OpenRequest, PanelRoute } from './route.ts';
import { signedIn } from './session/cookie.ts';
import { assertSameOrigin } from './session/origin.ts';

const REFUSALS: Record<number, 'forbidden' | 'not_found'> = {
  401: 'forbidden',
  403: 'forbidden',
  404: 'not_found',
  429: 'forbidden',
};

const sentWith = (ctx: Core.Context): unknown =>
  ['POST', 'PUT'].includes(ctx.method) ? (ctx.request.body ?? {}) : ctx.query;

function inputOf({ input }: PanelRoute, ctx: Core.Context): unknown {
  const parsed = input?.safeParse(sentWith(ctx));
  if (!parsed?.error) return parsed?.data;
  const issues = parsed.error.issues.map(({ path, message }) => ({ path: path.map(String), message }));
  const text = issues.map(({ path, message }) => `${path.join('.') || 'request'}: ${message}`).join('; ');
  throw new errors.ValidationError(text, { errors: issues });
}

function handle(route: PanelRoute, request: Omit<OpenRequest, 'input'>, caller: Caller | undefined): unknown {
  const { strapi, ctx } = request;
  if (route.isOpen) return route.handle({ ...request, input: inputOf(route, ctx) });
  const { ability, user } = caller!;
  if (route.permission !== null && ability.cannot(route.permission, 'all'))
    throw new errors.ForbiddenError(`This needs the permission ${route.permission}, which your roles do not hold.`);
  Object.assign(ctx.state, { user, userAbility: ability });
  const guard = strapi.content.guardFor(ability, user.id);
  const documents = strapi.documents.as(guard);
  return route.handle({ ...request, input: inputOf(route, ctx), caller: caller!, guard, documents });
}

const failureOf = (error: unknown): { outcome: 'error' | 'invalid' | 'forbidden' | 'not_found'; message?: string } =>
  error instanceof errors.ApplicationError
    ? { outcome: REFUSALS[error.status] ?? 'invalid', message: error.message }
    : { outcome: 'error' };

/** Answers one request to the panel's API: checks its origin, session, permission and input, and records it. */
export async function serve(strapi: Core.Strapi, route: PanelRoute, ctx: Core.Context): Promise<void> {
  ctx.set('Cache-Control', 'no-store');
  assertSameOrigin(strapi, ctx);
  const caller = route.isOpen ? undefined : await signedIn(strapi, ctx);
  if (!route.isOpen && !caller) throw new errors.UnauthorizedError('Sign in to go on.');

  const name = route.audit ?? `${route.method} ${route.path}`;
  const actor = { via: 'admin', userId: caller?.user.id, name, callId: newCallId() } as const;
  const startedAt = Date.now();
  let detail: object | undefined;
  const note = (more: object): void => void (detail = { ...detail, ...more });
  const record = (ending: Partial<ReturnType<typeof failureOf>> & { error?: unknown }): void => {
    if (!route.audit) return;
    const sent = Object.entries({ ...ctx.params, ...(sentWith(ctx) as object) });
    const args = Object.fromEntries(sent.filter(([key]) => !route.unrecorded?.includes(key)));
    // A request that signs someone in names its user only once it has run.
    const userId = actor.userId ?? (ctx.state.user as Caller['user'] | undefined)?.id;
    const durationMs = Date.now() - startedAt;
    strapi.audit.record({
      ...actor,
      userId,
      kind: 'panel',
      outcome: 'ok',
      startedAt,
      durationMs,
      args,
      detail,
      ...ending,
    });
  };
  try {
    const result = await runAs(actor, () => handle(route, { strapi, ctx, params: ctx.params, note }, caller));
    ctx.body ??= result ?? {};
    record({});
  } catch (error) {
    const failure = failureOf(error);
    // Of what anyone may send, only a wrong password is kept. Those are throttled, so they cannot fill the trail.
    if (caller || error instanceof errors.UnauthorizedError) record(failure.message ? failure : { ...failure, error });
    throw error;
  }
}
