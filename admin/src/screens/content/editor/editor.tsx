import type { ContentType, OpenDocument, Values } from '#api';
import { Button } from '@mantine/core';
import { useHotkeys } from '@mantine/hooks';
import { FileX, PanelRight } from 'lucide-react';
import { useMemo, useRef, useState, type ReactNode } from 'react';
import { Link, useLocation, useParams, useSearchParams } from 'react-router';
import { currentChangeSet } from '../../../api/change-set.ts';
import { ApiError } from '../../../api/client.ts';
import { useApi } from '../../../api/queries.ts';
import { Notice } from '../../../ui/labels.tsx';
import { Page } from '../../../ui/page.tsx';
import { Empty, Loaded } from '../../../ui/states.tsx';
import classes from '../content.module.css';
import { useBackup } from '../draft/use-backup.ts';
import { useDraft, versionOf } from '../draft/use-draft.ts';
import { FormContext } from '../fields/context.ts';
import { Fields } from '../fields/fields.tsx';
import { showField } from '../fields/show-field.ts';
import { listOf } from '../last-list.ts';
import { DOCUMENT, documentParams, localeOf, screenOf } from '../naming.tsx';
import { PreviewPane, usePreview } from '../preview/preview.tsx';
import { Conflict } from './conflict.tsx';
import { LeaveWarning } from './leave-warning.tsx';
import { Offer, Others, UnsavedWork } from './notices.tsx';
import { SaveError, useProblems } from './problems.tsx';
import { Sidebar, usePublish } from './sidebar.tsx';
import { usePresence } from './use-presence.ts';
import { useWrites } from './use-writes.ts';

/** The screen that leads to the editor may hand it these. */
interface RouterState {
  copied?: Values;
  formKey?: string;
  /** The document was published when it was deleted, and has just been restored. */
  wasLive?: boolean;
}

const useRouterState = (): RouterState => (useLocation().state as RouterState | null) ?? {};

function Form({ type, loaded, formKey }: { type: ContentType; loaded: OpenDocument; formKey: string }): ReactNode {
  const { copied, wasLive } = useRouterState();
  const draft = useDraft(loaded, loaded.saved ? undefined : copied);
  // Just after a write, its answer is newer than what was last read.
  const latest = versionOf(draft.source) > versionOf(loaded) ? draft.source : loaded;
  const form = useRef<HTMLFormElement>(null);
  const backup = useBackup(type.uid, draft);
  const writes = useWrites(type, draft, { element: form, key: formKey, onDeleted: backup.clear });
  const { problems, set } = useProblems(writes.error, draft.set, form);
  const { fields, locale, titleField } = draft.source;
  const presence = usePresence(type.uid, latest);
  const changeSet = currentChangeSet();
  const context = useMemo(() => ({ set, problems, locale, changeSet }), [set, problems, locale, changeSet]);
  const preview = usePreview(type.uid, latest);
  const onShow = (path: string): Promise<boolean> => showField(form.current!, path);
  const parts = { type, latest, draft, writes };
  const publish = usePublish(parts);
  useHotkeys([['mod+S', () => latest.can.save && writes.save()]], [], true);

  const typed = draft.values[titleField];
  const title = (!type.isSingle && typeof typed === 'string' && typed.trim().slice(0, 120)) || type.name;
  const isBlank = !latest.documentId && !type.isSingle && title === type.name;
  const actions = preview.isOffered && (
    <Button variant="default" leftSection={<PanelRight size={16} />} onClick={preview.toggle}>
      {preview.isOpen ? 'Hide the site' : 'Preview the site'}
    </Button>
  );
  return (
    <Page actions={actions} title={isBlank ? 'New document' : title} back={listOf(type, locale)}>
      {!latest.can.save && <Notice>Your roles do not let you change this document.</Notice>}
      {latest.can.save && <UnsavedWork backup={backup} draft={draft} />}
      {wasLive && latest.saved?.status === 'draft' && (
        <Offer actions={{ 'Publish it': latest.can.publish && publish }}>
          This document is back as a draft. It was published before, and is offline until it is published again.
        </Offer>
      )}
      <div className={classes.editor} data-previewing={preview.isOpen || undefined}>
        <div>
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
          <div className={classes.notices}>
            <Others uid={type.uid} {...{ latest, draft, writes, presence }} />
            <SaveError {...{ draft, problems }} onShow={(path) => void onShow(path)} />
          </div>
        </div>
        <Sidebar {...parts} formKey={formKey} />
        {preview.isOpen && (
          <PreviewPane {...{ preview, latest, onShow }} hasDrafts={type.hasDrafts} isDirty={draft.isDirty} />
        )}
      </div>
      {writes.newer && (
        <Conflict uid={type.uid} draft={draft} newer={writes.newer} onClose={() => writes.setNewer(undefined)} />
      )}
      <LeaveWarning isDirty={draft.isDirty} onLeave={backup.clear} />
    </Page>
  );
}

function Opened({ type, locale, formKey }: { type: ContentType; locale?: string; formKey: string }): ReactNode {
  const { documentId } = useParams();
  const query = useApi(DOCUMENT, { ...documentParams(type.uid, documentId), locale }, { gcTime: 0 });
  // The form stays on screen while the address that its first save gave it is loaded.
  const [loaded, setLoaded] = useState(query.data);
  if (query.data && query.data !== loaded) setLoaded(query.data);
  if (!loaded && query.error instanceof ApiError && query.error.status === 404) {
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
  return <Loaded query={{ ...query, data: loaded }}>{(data) => <Form {...{ type, formKey }} loaded={data} />}</Loaded>;
}

export default function Editor({ type }: { type: ContentType }): ReactNode {
  const { key: visit } = useLocation();
  const locale = localeOf(type, useSearchParams()[0].get('locale'));
  // Each visit gets a new form, unless the form itself changed the address.
  const formKey = useRouterState().formKey ?? visit;
  return <Opened key={formKey} {...{ type, locale, formKey }} />;
}
