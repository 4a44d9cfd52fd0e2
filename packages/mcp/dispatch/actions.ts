import { errors, isRecord, suggest } from '../../utils/index.ts';
import { ANONYMOUS, checkAccess } from '../gate/permissions.ts';
import { RequestContext, type CallerContext } from './caller-context.ts';
import { Revalidation } from './revalidation.ts';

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

  const revalidation = new Revalidation(endpoint, name);
  const context = Object.assign(new RequestContext(callerCtx), { revalidate: revalidation.report });
  try {
    return await revalidation.run(() => action.handler(input, context));
  } finally {
    // An action that fails halfway may have changed what it had reported by then.
    await revalidation.finish(isInScript);
  }
}
