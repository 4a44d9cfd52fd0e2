import type { Caller } from '../../access/index.ts';
import { errors } from '../../utils/index.ts';
import { CallerContext } from '../dispatch/caller-context.ts';
import type { Endpoint } from '../dispatch/endpoint.ts';
import { Call } from '../dispatch/tool-call.ts';
import { CallError } from '../failures.ts';
import { runGate } from './gate.ts';
import { REDACTED, type RepeatableCall } from './held-calls.ts';
import { ANONYMOUS } from './permissions.ts';

const OUTDATED = 'What it would change has changed since it was asked. The agent must ask again.';

async function callerOf({ host }: Endpoint, { tokenId, userId }: RepeatableCall): Promise<Caller | undefined> {
  if (tokenId === undefined) return userId === ANONYMOUS.user.id ? ANONYMOUS : host.access.callerForUser(userId);
  return host.access.callerForToken(tokenId).catch((error: unknown) => {
    if (error instanceof errors.ApplicationError) return undefined;
    throw error;
  });
}

/**
 * Says why a held call would not run even if it were approved. The reasons quote no error, since that could hold content
 * which the admin may not read.
 */
export async function findObstacle(endpoint: Endpoint | undefined, held: RepeatableCall): Promise<string | undefined> {
  if (!endpoint) return 'Its endpoint no longer exists.';
  const caller = await callerOf(endpoint, held);
  if (!caller) return 'Its token is revoked or has expired, or its user can no longer sign in.';
  // These calls cannot be repeated without their request. They are still checked when the agent repeats them.
  const { authenticate, extra = {} } = endpoint.settings;
  if (authenticate || typeof extra === 'function' || JSON.stringify(held.sent).includes(REDACTED)) return undefined;

  await endpoint.refresh();
  const callerCtx = new CallerContext(endpoint, caller, { via: 'mcp', extra });
  const call = new Call(callerCtx, 'tool', held.tool, held.sent, {});
  try {
    const { operation, args } = await runGate(callerCtx, held.tool, held.sent);
    call.operation = operation;
    const preview = await call.run(async () => operation.preview?.(args, call.context));
    if (preview && 'changesNothing' in preview && preview.changesNothing) return OUTDATED;
    return String((preview as { version?: string } | undefined)?.version ?? '') === held.version ? undefined : OUTDATED;
  } catch (error) {
    if (error instanceof CallError && error.step === 'available') return undefined;
    if (error instanceof CallError && error.outcome === 'forbidden') return 'Its caller may no longer make it.';
    if (error instanceof CallError || error instanceof errors.ApplicationError)
      return 'It would fail now. Its document may have been changed or deleted, or be open in the editor.';
    // A preview that cannot run outside its request says nothing of the call.
    endpoint.host.log.warn(`The preview of "${held.tool}" threw`, error);
    return undefined;
  }
}
