import type { ContentType, OpenDocument, Values } from '#api';
import { Button } from '@mantine/core';
import { useHotkeys } from '@mantine/hooks';
import { FileX } from 'lucide-react';
import { useMemo, useRef, type ReactNode } from 'react';
import { Link, useLocation, useParams, useSearchParams } from 'react-router';
import { ApiError } from '../../../api/client.ts';
import { useApi } from '../../../api/queries.ts';
import { Notice } from '../../../ui/labels.tsx';
import { Page } from '../../../ui/page.tsx';
import { Empty, Loaded } from '../../../ui/states.tsx';
import classes from '../content.module.css';
import { useDraft } from '../draft/use-draft.ts';
import { FormContext } from '../fields/context.ts';
import { Fields } from '../fields/fields.tsx';
import { ALL_TYPES, DOCUMENT, documentParams, localeOf, screenOf } from '../naming.tsx';
import { Conflict } from './conflict.tsx';
import { LeaveWarning } from './leave-warning.tsx';
import { SaveError, useProblems } from './problems.tsx';
import { Sidebar } from './sidebar.tsx';
import { useLease } from './use-lease.ts';
import { useWrites } from './use-writes.ts';

function Form({ type, latest }: { type: ContentType; latest: OpenDocument }): ReactNode {
  const routerState = useLocation().state as { copied?: Values } | null;
  const draft = useDraft(latest, latest.saved ? undefined : routerState?.copied);
  const form = useRef<HTMLFormElement>(null);
  const writes = useWrites(type, draft, form);
  const { problems, set } = useProblems(writes.error, draft.set, form);
  const { fields, locale, titleField } = draft.source;
  const sharedWith = useLease(type.uid, latest);
  const context = useMemo(() => ({ set, problems, locale }), [set, problems, locale]);
  useHotkeys([['mod+S', () => latest.can.save && writes.save()]], [], true);

  const typed = draft.values[titleField];
  const title = (!type.isSingle && typeof typed === 'string' && typed.trim().slice(0, 120)) || type.name;
  const isBlank = !latest.documentId && !type.isSingle && title === type.name;
  return (
    <Page
      title={isBlank ? 'New document' : title}
      back={type.isSingle ? ALL_TYPES : { to: screenOf(type.uid, '', locale), label: type.name }}
    >
      <SaveError error={writes.error} problems={problems} />
      {!latest.can.save && <Notice>Your roles do not let you change this document.</Notice>}
      {sharedWith && (
        <Notice tone="warn">
          {sharedWith === 'agent' ? 'An agent is working on this document.' : 'This document is also open elsewhere.'}{' '}
          If it changes before you save, you will see how, and can keep your edits.
        </Notice>
      )}
      <div className={classes.editor}>
        <form
          className="card"
          ref={form}
          aria-label="Fields"
          autoComplete="off"
          onSubmit={(event) => event.preventDefault()}
        >
          <FormContext value={context}>
            <Fields fields={fields} values={draft.values} path="" />
          </FormContext>
        </form>
        <Sidebar {...{ type, latest, draft, writes }} />
      </div>
      {writes.newer && <Conflict uid={type.uid} draft={draft} newer={writes.newer} onClose={writes.forgetNewer} />}
      <LeaveWarning isDirty={draft.isDirty} />
    </Page>
  );
}

export default function Editor({ type }: { type: ContentType }): ReactNode {
  const { documentId } = useParams();
  const locale = localeOf(type, useSearchParams()[0].get('locale'));
  const query = useApi(DOCUMENT, { ...documentParams(type.uid, documentId), locale }, { gcTime: 0 });
  if (!query.data && query.error instanceof ApiError && query.error.status === 404) {
    const history = (
      <Button component={Link} to={screenOf(type.uid, `${documentId}/history`, locale)} variant="default">
        See its history
      </Button>
    );
    return (
      <Empty icon={FileX} title="There is no such document" action={history}>
        It may have been deleted, or your roles do not include it.
      </Empty>
    );
  }
  return (
    <Loaded query={query}>{(latest) => <Form key={`${documentId} ${locale}`} type={type} latest={latest} />}</Loaded>
  );
}
