import type { ContentType, OpenDocument } from '#api';
import { notifications } from '@mantine/notifications';
import { useState, type RefObject } from 'react';
import { useNavigate } from 'react-router';
import { api, ApiError } from '../../../api/client.ts';
import { useAction } from '../../../api/queries.ts';
import { changesOf } from '../draft/changes.ts';
import { versionOf, type Draft } from '../draft/use-draft.ts';
import { ALL_TYPES, DOCUMENT, documentParams, screenOf } from '../naming.tsx';

const DONE = {
  save: 'Saved',
  publish: 'Published',
  unpublish: 'Unpublished',
  discard: 'Draft discarded',
  delete: 'Deleted',
};
const DELETED =
  'This document has been deleted. Your edits are still here: restore it from its history in another tab, then save again.';

export type Write = keyof typeof DONE;

export interface Writes {
  save: () => void;
  run: (write: Write) => void;
  running: Write | undefined;
  error: Error | null;
  /** After a conflict, this is the document as someone else saved it. */
  newer: OpenDocument | undefined;
  forgetNewer: () => void;
}

const hasStatus = (error: unknown, status: number): boolean => error instanceof ApiError && error.status === status;

function warnOfLinks({ unpublishedLinks }: OpenDocument): void {
  if (!unpublishedLinks) return;
  const title = 'Some links stay unpublished';
  notifications.show({ color: 'yellow', title, message: unpublishedLinks.join(' '), autoClose: false });
}

export function useWrites(type: ContentType, draft: Draft, form: RefObject<HTMLFormElement | null>): Writes {
  const navigate = useNavigate();
  const [newer, setNewer] = useState<OpenDocument>();
  const { source, base, values, isDirty } = draft;
  const { documentId, locale, saved, fields } = source;
  const address = { ...documentParams(type.uid, documentId), locale };
  const leave = (to: string): void => void navigate(to, { replace: true, state: { isSaved: true } });

  async function send(write: Write): Promise<void> {
    if (write === 'save' || (write === 'publish' && (isDirty || !saved))) {
      const data = changesOf(fields, base, values);
      const written = await api.put(DOCUMENT, {
        ...address,
        expectedVersion: saved?.version ?? null,
        data,
        publish: write === 'publish',
      });
      warnOfLinks(written);
      draft.rebase(written, values);
      if (!documentId && !type.isSingle) leave(screenOf(type.uid, written.documentId!, locale));
      return;
    }
    const written = await api.post(`${DOCUMENT}/${write}`, { ...address, expectedVersion: saved!.version });
    if (write === 'delete' || !written) return leave(type.isSingle ? ALL_TYPES.to : screenOf(type.uid, '', locale));
    warnOfLinks(written);
    if (write === 'discard') draft.reset(written);
    else draft.rebase(written);
  }

  /** A conflict may also be about something else, such as a unique value. */
  async function explain(error: unknown): Promise<void> {
    if (!hasStatus(error, 409) && !hasStatus(error, 404)) throw error;
    const now = await api.get(DOCUMENT, address).catch((failure: unknown) => {
      if (!hasStatus(failure, 404)) throw error;
    });
    if (saved && !now?.saved) throw new Error(DELETED);
    if (!now || versionOf(now) === versionOf(source)) throw error;
    setNewer(now);
  }

  const action = useAction(
    (write: Write) => send(write).then(() => void notifications.show({ message: DONE[write] }), explain),
    { showsError: true },
  );
  function run(write: Write): void {
    // A half-typed date reads as an empty one, and would erase the stored date.
    if (action.isPending || (['save', 'publish'].includes(write) && !form.current!.reportValidity())) return;
    action.mutate(write);
  }
  return {
    run,
    save: () => (isDirty || !saved ? run('save') : undefined),
    running: action.isPending ? action.variables : undefined,
    error: action.error,
    newer,
    forgetNewer: () => setNewer(undefined),
  };
}
