import { errors, newCallId, outcomeOf, runAs, type Caller, type Core } from 'mortise-cms/internal';
import { inRequestedSet } from './change-set.ts';
import type { PanelRequest, PanelRoute, PublicRequest } from './route.ts';
import { sessionCaller } from './session/cookie.ts';
import { assertSameOrigin } from './session/origin.ts';

const rawInput = (ctx: Core.Context): unknown =>
  ['POST', 'PUT'].includes(ctx.method) ? (ctx.request.body ?? {}) : ctx.query;

function inputOf({ input }: PanelRoute, ctx: Core.Context): unknown {
  const parsed = input?.safeParse(rawInput(ctx));
  if (!parsed?.error) return parsed?.data;
  const issues = parsed.error.issues.map(({ path, message }) => ({ path: path.map(String), message }));
  const text = issues.map(({ path, message }) => `${path.join('.') || 'request'}: ${message}`).join('; ');
  throw new errors.ValidationError(text, { errors: issues });
}

function handle(route: PanelRoute, request: Omit<PublicRequest, 'input'>, caller: Caller | undefined): unknown {
  const { strapi, ctx } = request;
  if (!caller) return route.handle({ ...request, input: inputOf(route, ctx) });
  const { ability, user } = caller;
  if (route.permission && ability.cannot(route.permission, 'all'))
    throw new errors.ForbiddenError(`This needs the permission ${route.permission}, which your roles do not hold.`);
  Object.assign(ctx.state, { user, userAbility: ability });
  const guard = strapi.content.guardFor(ability, user.id);
  const documents = strapi.documents.as(guard);
  const signedIn: PanelRequest = { ...request, input: inputOf(route, ctx), caller, guard, documents };
  return inRequestedSet(route, signedIn);
}

const failureOf = (error: unknown): { outcome: 'error' | 'invalid' | 'forbidden' | 'not_found'; message?: string } =>
  error instanceof errors.ApplicationError
    ? { outcome: outcomeOf(error) ?? 'invalid', message: error.message }
    : { outcome: 'error' };

/** Answers one request to the panel's API: checks its origin, session, permission and input, and records it. */
export async function serve(strapi: Core.Strapi, route: PanelRoute, ctx: Core.Context): Promise<void> {
  ctx.set('Cache-Control', 'no-store');
  assertSameOrigin(strapi, ctx);
  const caller = route.isPublic ? undefined : await sessionCaller(strapi, ctx);
  if (!route.isPublic && !caller) throw new errors.UnauthorizedError('Sign in to go on.');

  const name = route.audit ?? `${route.method} ${route.path}`;
  const actor = { via: 'admin', userId: caller?.user.id, name, callId: newCallId() } as const;
  const startedAt = Date.now();
  let detail: object | undefined;
  const addAuditDetail = (more: object): void => void (detail = { ...detail, ...more });
  let notApplied: 'unchanged' | undefined;
  const auditAsUnchanged = (): void => void (notApplied = 'unchanged');
  const record = (result: Partial<ReturnType<typeof failureOf>> & { error?: unknown }): void => {
    if (!route.audit) return;
    const sent = Object.entries({ ...ctx.params, ...(rawInput(ctx) as object) });
    const args = Object.fromEntries(sent.filter(([key]) => !route.unrecorded?.includes(key)));
    // A request that signs someone in names its user only once it has run.
    const userId = actor.userId ?? (ctx.state.user as Caller['user'] | undefined)?.id;
    const durationMs = Date.now() - startedAt;
    strapi.audit.record({
      ...actor,
      userId,
      kind: 'panel',
      outcome: 'ok',
      notApplied,
      startedAt,
      durationMs,
      args,
      detail,
      ...result,
    });
  };
  try {
    const reply = await runAs(actor, () =>
      handle(route, { strapi, ctx, params: ctx.params, addAuditDetail, auditAsUnchanged }, caller),
    );
    ctx.body ??= reply ?? {};
    record({});
  } catch (error) {
    const failure = failureOf(error);
    // Without a session, only a wrong password is recorded. Sign-ins are throttled, so they cannot fill the trail.
    if (caller || error instanceof errors.UnauthorizedError) record(failure.message ? failure : { ...failure, error });
    throw error;
  }
}
