import type { Call } from '../dispatch/tool-call.ts';
import { CallError } from '../failures.ts';
import { isMerge } from '../registry/capability.ts';

/** Names the tool for an action on a content type, if that tool needs more approval than this call. */
function stricterTool(call: Call, uid: string, wanted: 'update' | 'publish'): string | undefined {
  const { callerCtx, operation, changeSetUse } = call;
  // The approval of a merge covers every document that the set changes.
  if (changeSetUse === 'write' || (operation && isMerge(operation))) return undefined;
  const { approvalLevels, tools } = callerCtx.endpoint.catalog;
  const given = operation && approvalLevels.get(operation);
  if (given === 'admin') return undefined;
  for (const [{ name, action, domain }, needed] of approvalLevels) {
    if (needed === given || action !== wanted || domain !== operation?.domain) continue;
    if (tools.get(name)?.info.meta.contentType === uid) return name;
  }
  return undefined;
}

/**
 * An edit of a relation can change the document that holds the link. That is an update like any other, so it must not
 * pass with less approval than the tool which updates that document asks for.
 */
export function checkLinkedChange(call: Call, uid: string): void {
  const name = stricterTool(call, uid, 'update');
  if (!name) return;
  throw new CallError(
    `Nothing was changed: this would also change a link that another document holds, and updating a ${uid} needs ` +
      `approval. Change the link in that document first, with ${name}.`,
    'forbidden',
    'approval',
  );
}

/** Says why this call may not make a link live in a document of another tool's type, if it may not. */
export function linkApprovalReason(call: Call, uid: string): string | undefined {
  const name = stricterTool(call, uid, 'publish');
  return name && `Publishing it needs approval. Use ${name}, which publishes the rest of its draft too.`;
}
