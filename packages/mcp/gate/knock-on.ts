import type { Call } from '../dispatch/call.ts';
import { Refusal } from '../failures.ts';

/**
 * An edit of a relation can change the document that holds the link. That is an update like any other, so it must not
 * pass with less approval than the tool which updates that document asks for.
 */
export function checkKnockOn({ visit, operation }: Call, uid: string): void {
  const { approvalLevels, tools } = visit.endpoint.catalog;
  const given = operation && approvalLevels.get(operation);
  if (given === 'admin') return;
  for (const [{ name, action, domain }, needed] of approvalLevels) {
    if (needed === given || action !== 'update' || domain !== operation?.domain) continue;
    if (tools.get(name)?.info.meta.contentType !== uid) continue;
    throw new Refusal(
      `Nothing was changed: this would also change a link that another document holds, and updating a ${uid} needs ` +
        `approval. Change the link in that document first, with ${name}.`,
      'forbidden',
      'approval',
    );
  }
}
