import { errors, isRecord, suggest } from '../../utils/index.ts';
import { ANONYMOUS, checkAccess } from '../gate/permissions.ts';
import { runAppHook } from '../host.ts';
import type { McpActionContext, McpRevalidation } from '../types/index.ts';
import { RequestContext, type CallerContext } from './caller-context.ts';

async function announce(
  { endpoint: { host, config } }: CallerContext,
  touched: McpRevalidation,
  isInScript: boolean,
): Promise<void> {
  host.db.afterCommit(() => runAppHook(host.log, 'onRevalidate', () => config.onRevalidate?.(touched)));
  const emit = (): Promise<void> => host.emit('cache.revalidate', touched);
  // A listener cannot take back what it has heard, and a script may yet be rolled back.
  if (isInScript) host.db.afterCommit(emit);
  else await emit();
}

export async function runAction(
  callerCtx: CallerContext,
  name: string,
  given: unknown,
  isInScript: boolean,
): Promise<unknown> {
  const { caller, endpoint } = callerCtx;
  const action = endpoint.catalog.actions.get(name);
  if (!action) throw new Error(`"${name}" is not an action. ${suggest(name, [...endpoint.catalog.actions.keys()])}`);
  if (caller === ANONYMOUS || checkAccess(caller, action.access))
    throw new errors.ForbiddenError(`This token may not run the action "${name}". An admin can grant it.`);
  const input = action.input ? await action.input.parse(isRecord(given) ? given : {}) : given;

  const tags = new Set<string>();
  const paths = new Set<string>();
  const revalidate: McpActionContext['revalidate'] = (touched) => {
    for (const tag of touched.tags ?? []) tags.add(tag);
    for (const path of touched.paths ?? []) paths.add(path);
  };
  try {
    return await action.handler(input, Object.assign(new RequestContext(callerCtx), { revalidate }));
  } finally {
    // An action that fails halfway may have changed what it had reported by then.
    if (tags.size + paths.size > 0)
      await announce(callerCtx, { action: name, tags: [...tags], paths: [...paths] }, isInScript);
  }
}
