import type { UsesQuestion } from '#api';
import { useAdmin } from '../api/admin.ts';
import { currentChangeSet } from '../api/change-set.ts';
import { api } from '../api/client.ts';
import { useAction } from '../api/queries.ts';
import { forgetUnsaved, sweepUnsaved } from '../api/unsaved.ts';
import { confirmed, type RowAction } from './list.tsx';

const WHAT_GOES = {
  document: 'The document goes in every locale, with its draft, its published version and its whole history.',
  file: 'The file goes in every size and replaced version, with its history. Rich text that names it stays as written.',
  member: 'The account goes with its sessions and its whole history. Documents that the member wrote stay.',
};

/** The trash knows a file only by its id. */
type Target = { uid: string; documentId: string } | { trashId: number };

interface Erasable {
  kind: keyof typeof WHAT_GOES;
  name: string;
  target: Target;
  usesOf?: UsesQuestion;
}

async function eraseEverywhere(target: Target): Promise<void> {
  if ('trashId' in target) {
    await api.post('/media/trash/:id/erase', { id: target.trashId });
    return sweepUnsaved();
  }
  await api.post('/erase', target);
  forgetUnsaved(({ documentId }) => documentId === target.documentId);
}

/** Gives a function that makes the "Erase for good" action, or false for an admin who may not erase, and inside a change set. */
export function useErase(onSuccess?: () => unknown): (erasable: Erasable) => RowAction | false {
  const mayErase = useAdmin().can('admin::content.erase') && !currentChangeSet();
  const erase = useAction(eraseEverywhere, { done: 'Erased for good', onSuccess });
  return ({ kind, name, target, usesOf }) =>
    mayErase &&
    confirmed({
      title: `Erase ${name} for good?`,
      message: (
        <>
          {WHAT_GOES[kind]} Its values also leave search, the audit trail, held calls and unsent webhooks. Earlier
          backups keep them. <b>This cannot be undone.</b>
        </>
      ),
      verb: 'Erase for good',
      usesOf,
      onConfirm: () => erase.mutate(target),
    });
}
