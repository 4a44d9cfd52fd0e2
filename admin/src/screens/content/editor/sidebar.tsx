import { Box, Button, Group, Stack } from '@mantine/core';
import { Copy, Eraser, EyeOff, History, Trash2, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { currentChangeSet } from '../../../api/change-set.ts';
import { useAction } from '../../../api/queries.ts';
import { confirm } from '../../../ui/confirm.tsx';
import { useErase } from '../../../ui/erase.tsx';
import { Subtext } from '../../../ui/facts.tsx';
import { Tag, Time } from '../../../ui/labels.tsx';
import classes from '../content.module.css';
import { editedFields } from '../draft/use-draft.ts';
import { copyOf } from '../draft/values.ts';
import { listOf } from '../last-list.ts';
import { screenOf, StatusTag } from '../naming.tsx';
import { effectOnLocales } from '../shared-fields.ts';
import { Action, type SidebarProps } from './action.tsx';
import { ChangeSets } from './change-sets.tsx';
import { Locales } from './locales.tsx';
import { UsedBy } from './used-by.tsx';

const STAGED = 'This happens in the change set. Readers notice nothing until it is merged.';
const QUESTIONS = {
  unpublish: {
    title: 'Unpublish this document?',
    verb: 'Unpublish',
    message: 'Readers stop seeing it. The draft stays.',
  },
  discard: {
    title: 'Discard the draft?',
    verb: 'Discard',
    message: 'It goes back to what is published. The history keeps what was saved.',
  },
  delete: {
    title: 'Delete this document?',
    verb: 'Delete',
    message: 'Readers stop seeing it at once. It can be restored from the deleted documents.',
  },
};

/** Asks first if publishing this locale also changes what is live in others. */
async function askAndPublish({ type, latest, draft, writes }: SidebarProps): Promise<void> {
  const { documentId, locale, locales, fields } = latest;
  const isLiveElsewhere = Object.entries(locales).some(([code, status]) => code !== locale && status !== 'draft');
  const edited = editedFields(draft).filter((name) => fields.some((field) => field.name === name && field.shared));
  const message =
    isLiveElsewhere && (await effectOnLocales(type, { documentId: documentId!, locale, write: 'publish' }, edited));
  if (!message) return writes.run('publish');
  confirm({ title: 'Publish in other locales too?', message, verb: 'Publish', onConfirm: () => writes.run('publish') });
}

export function usePublish(props: SidebarProps): () => void {
  const { mutate } = useAction(() => askAndPublish(props));
  return () => mutate();
}

function Saving(props: SidebarProps): ReactNode {
  const { type, latest, draft, writes } = props;
  const publish = usePublish(props);
  const { saved, can, hasLinksToPublish } = latest;
  const { isDirty } = draft;
  const { running } = writes;
  return (
    <Stack className="card" p="md" gap="sm" component="section" aria-label="Status">
      <Group justify="space-between" gap="xs" role="status">
        {saved ? <StatusTag status={saved.status} /> : <Tag>Not saved yet</Tag>}
        {isDirty && saved && <Tag tone="warn">Unsaved changes</Tag>}
        {hasLinksToPublish && <Tag tone="warn">Unpublished links</Tag>}
      </Group>
      {saved && (
        <div>
          <Subtext>
            Saved <Time at={saved.updatedAt} /> {saved.updatedBy && `by ${saved.updatedBy}`}
          </Subtext>
          <Subtext>
            {saved.publishedAt && (
              <>
                Published <Time at={saved.publishedAt} />
              </>
            )}
            {!type.hasDrafts && !currentChangeSet() && 'Every save is live at once.'}
          </Subtext>
        </div>
      )}
      {currentChangeSet() && <Subtext>This is its state in the change set.</Subtext>}
      <div className={classes.saving}>
        {can.save && (
          <Button
            variant={can.publish ? 'default' : undefined}
            disabled={!isDirty && saved !== null}
            loading={running === 'save'}
            onClick={writes.save}
          >
            {currentChangeSet() ? 'Save to set' : 'Save'}
          </Button>
        )}
        {can.publish && (
          <Button
            disabled={!isDirty && saved?.status === 'published' && !hasLinksToPublish}
            loading={running === 'publish'}
            onClick={publish}
          >
            {currentChangeSet() ? 'Publish in set' : 'Publish'}
          </Button>
        )}
      </div>
    </Stack>
  );
}

function Actions({ type, latest, draft, writes }: SidebarProps): ReactNode {
  const navigate = useNavigate();
  const { documentId, locale, saved, can, fields } = latest;
  const { mutate: ask } = useAction(async (write: keyof typeof QUESTIONS) => {
    const effect = write === 'discard' ? await effectOnLocales(type, { documentId: documentId!, locale, write }) : '';
    confirm({
      ...QUESTIONS[write],
      message: `${currentChangeSet() ? STAGED : QUESTIONS[write].message} ${effect}`,
      usesOf: write === 'delete' && documentId ? { uid: type.uid, documentIds: [documentId], locale } : undefined,
      onConfirm: () => writes.run(write),
    });
  });
  const duplicate = (): unknown =>
    navigate(screenOf(type.uid, 'new', locale), { state: { copied: copyOf(fields, draft.values, () => true) } });
  // As after a delete, leaving does not ask about unsaved edits.
  const eraseAction = useErase(() => navigate(listOf(type).to, { replace: true, state: { isSaved: true } }));
  const erase =
    can.delete &&
    documentId !== null &&
    eraseAction({
      kind: 'document',
      name: 'this document',
      target: { uid: type.uid, documentId },
      usesOf: { uid: type.uid, documentIds: [documentId] },
    });
  if (!saved && !type.isSingle) return null;
  return (
    <Box className="card" p={6} component="section" aria-label="Actions">
      <Link className={classes.entry} to={screenOf(type.uid, saved ? `${documentId}/history` : 'deleted', locale)}>
        <History size={16} /> {saved ? 'History' : 'Deleted versions'}
      </Link>
      {type.canCreate && !type.isSingle && (
        <Action icon={Copy} onClick={duplicate}>
          Duplicate
        </Action>
      )}
      {can.save && saved?.status === 'modified' && (
        <Action icon={Undo2} onClick={() => ask('discard')}>
          Discard draft
        </Action>
      )}
      {can.publish && saved?.publishedAt && (
        <Action icon={EyeOff} onClick={() => ask('unpublish')}>
          Unpublish
        </Action>
      )}
      {can.delete && (
        <Action icon={Trash2} c="var(--bad)" onClick={() => ask('delete')}>
          {Object.keys(latest.locales).length > 1 ? 'Delete this locale' : 'Delete'}
        </Action>
      )}
      {erase && (
        <Action icon={Eraser} c="var(--bad)" onClick={erase.run}>
          {erase.label}
        </Action>
      )}
    </Box>
  );
}

export const Sidebar = (props: SidebarProps & { formKey: string }): ReactNode => (
  <div className={classes.side}>
    <Saving {...props} />
    {props.type.locales.length > 1 && <Locales {...props} />}
    <ChangeSets {...props} />
    <Actions {...props} />
    {props.latest.saved && <UsedBy {...props} />}
  </div>
);
