import type { ContentType, OpenDocument } from '#api';
import { randomId } from '@mantine/hooks';
import { notifications } from '@mantine/notifications';
import { useState, type RefObject } from 'react';
import { useNavigate } from 'react-router';
import { currentChangeSet } from '../../../api/change-set.ts';
import { api, ApiError } from '../../../api/client.ts';
import { useAction } from '../../../api/queries.ts';
import { plainly } from '../../../ui/wording.ts';
import { changesOf } from '../draft/changes.ts';
import { editedFields, rebased, versionOf, type Draft, type Edits } from '../draft/use-draft.ts';
import { listOf } from '../last-list.ts';
import { DOCUMENT, documentParams, screenOf } from '../naming.tsx';

const DONE = {
  save: 'Saved',
  publish: 'Published',
  unpublish: 'Unpublished',
  discard: 'Draft discarded',
  delete: 'Deleted',
};
export const DELETED =
  'This document has been deleted. Your edits are still here: restore it from its history in another tab, then save again.';

export type Write = keyof typeof DONE;

export interface Writes {
  save: () => void;
  run: (write: Write) => void;
  running: Write | undefined;
  error: Error | null;
  /** After a conflict, this is the document as someone else saved it. */
  newer: OpenDocument | undefined;
  setNewer: (document: OpenDocument | undefined) => void;
}

interface OpenForm {
  element: RefObject<HTMLFormElement | null>;
  /** The form stays on screen, with its typing, at every address that carries this key. */
  key: string;
  onDeleted: () => void;
}

const hasStatus = (error: unknown, status: number): boolean => error instanceof ApiError && error.status === status;

/** Without a reply, or with a proxy's, nobody knows whether the write happened. */
const isRefusal = (error: unknown): boolean => error instanceof ApiError && error.status >= 400 && error.status < 500;

function warnOfLinks({ unpublishedLinks }: OpenDocument): void {
  if (!unpublishedLinks) return;
  const title = 'Some links stay unpublished';
  notifications.show({ color: 'yellow', title, message: plainly(unpublishedLinks.join(' ')), autoClose: false });
}

export function useWrites(type: ContentType, draft: Draft, form: OpenForm): Writes {
  const navigate = useNavigate();
  const [newer, setNewer] = useState<OpenDocument>();
  const { source, isDirty } = draft;
  const { saved, locale } = source;
  const address = { ...documentParams(type.uid, source.documentId), locale };
  const leave = (to: string, formKey?: string): void =>
    void navigate(to, { replace: true, preventScrollReset: formKey !== undefined, state: { isSaved: true, formKey } });

  async function save(edits: Edits, publish: boolean): Promise<void> {
    const { documentId, fields, saved: before } = edits.source;
    const data = changesOf(fields, edits.base, edits.values);
    const { key = randomId('') + randomId(''), sent: earlier = [] } = edits.attempts ?? {};
    const attempts = { key, sent: [...earlier, edits.values] };
    draft.update(() => ({ attempts }));
    const input = { data, publish, expectedVersion: before?.version ?? null, attempt: { key, number: earlier.length } };
    const written = await api
      .put(DOCUMENT, { ...documentParams(type.uid, documentId), locale, ...input })
      .catch((error: unknown) => {
        if (isRefusal(error)) draft.update(() => ({ attempts: edits.attempts }));
        throw error;
      });
    const sent = attempts.sent[written.attempt] ?? edits.values;
    warnOfLinks(written);
    draft.rebase(written, { sent });
    if (!documentId && !type.isSingle) leave(screenOf(type.uid, written.documentId!, locale), form.key);
    if (written.attempt === earlier.length) return;
    // An earlier attempt had been written after all, so what it did not do is still to be done.
    const rest = rebased(edits, written, { sent });
    if (editedFields(rest).length > 0 || (publish && written.saved?.status !== 'published')) await save(rest, publish);
  }

  async function send(write: Write): Promise<void> {
    if (write === 'save' || (write === 'publish' && (isDirty || !saved))) return save(draft, write === 'publish');
    const written = await api.post(`${DOCUMENT}/${write}`, { ...address, expectedVersion: saved!.version });
    if (write === 'delete' || !written) {
      form.onDeleted();
      return leave(listOf(type, locale).to);
    }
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
    (write: Write) =>
      send(write).then(
        () => void notifications.show({ message: DONE[write] + (currentChangeSet() ? ' in the change set' : '') }),
        explain,
      ),
    { showsError: true },
  );
  function run(write: Write): void {
    // A half-typed date reads as an empty one, and would erase the stored date.
    if (action.isPending || (['save', 'publish'].includes(write) && !form.element.current!.reportValidity())) return;
    action.mutate(write);
  }
  return {
    run,
    save: () => (isDirty || !saved ? run('save') : undefined),
    running: action.isPending ? action.variables : undefined,
    error: action.error,
    newer,
    setNewer,
  };
}
