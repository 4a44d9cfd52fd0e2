import type { ContentType, OpenDocument } from '#api';
import { Box, Button, Group, Stack, Text, UnstyledButton } from '@mantine/core';
import { Copy, Eraser, EyeOff, History, Languages, Trash2, Undo2, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { api } from '../../../api/client.ts';
import { useAction } from '../../../api/queries.ts';
import { confirm } from '../../../ui/confirm.tsx';
import { useErase } from '../../../ui/erase.tsx';
import { Subtext } from '../../../ui/facts.tsx';
import { Tag, Time } from '../../../ui/labels.tsx';
import classes from '../content.module.css';
import { versionOf, type Draft } from '../draft/use-draft.ts';
import { copyOf, toForm } from '../draft/values.ts';
import { ALL_TYPES, DOCUMENT, documentParams, screenOf, StatusTag } from '../naming.tsx';
import type { Writes } from './use-writes.ts';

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

interface SidebarProps {
  type: ContentType;
  latest: OpenDocument;
  draft: Draft;
  writes: Writes;
}

const Action = (props: { icon: LucideIcon; c?: string; onClick: () => unknown; children: ReactNode }): ReactNode => (
  <UnstyledButton className={classes.entry} c={props.c} onClick={() => void props.onClick()}>
    <props.icon size={16} /> {props.children}
  </UnstyledButton>
);

function Saving({ type, latest, draft, writes }: SidebarProps): ReactNode {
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
            {!type.hasDrafts && 'Every save is live at once.'}
          </Subtext>
        </div>
      )}
      <div className={classes.saving}>
        {can.save && (
          <Button
            variant={can.publish ? 'default' : undefined}
            disabled={!isDirty && saved !== null}
            loading={running === 'save'}
            onClick={writes.save}
          >
            Save
          </Button>
        )}
        {can.publish && (
          <Button
            disabled={!isDirty && saved?.status === 'published' && !hasLinksToPublish}
            loading={running === 'publish'}
            onClick={() => writes.run('publish')}
          >
            Publish
          </Button>
        )}
      </div>
    </Stack>
  );
}

function Locales({ type, latest, draft }: SidebarProps): ReactNode {
  const { documentId, locale, locales, saved, can, fields } = latest;
  const translate = useAction(async (from: string) => {
    const other = await api.get(DOCUMENT, { ...documentParams(type.uid, documentId), locale: from });
    const own = fields.filter(({ shared }) => !shared);
    // A link between localized types stays within one locale.
    draft.fill(copyOf(own, toForm(other.fields, other.values), ({ link }) => !link!.localized));
  });
  const sources = saved || !can.save ? [] : type.locales.filter(({ code }) => locales[code]);
  return (
    <Box className="card" p={6} component="nav" aria-label="Locales">
      {type.locales.map(({ code, name }) => (
        <Link
          key={code}
          className={classes.entry}
          aria-current={code === locale}
          to={screenOf(type.uid, type.isSingle ? '' : (documentId ?? 'new'), code)}
        >
          <span>{name}</span>
          {locales[code] ? (
            <StatusTag status={locales[code]} />
          ) : (
            <Text size="xs" c="dimmed" px={8}>
              Not written
            </Text>
          )}
        </Link>
      ))}
      {sources.map(({ code, name }) => (
        <Action key={code} icon={Languages} onClick={() => translate.mutate(code)}>
          Fill in from {name}
        </Action>
      ))}
    </Box>
  );
}

function Actions({ type, latest, draft, writes }: SidebarProps): ReactNode {
  const navigate = useNavigate();
  const { documentId, locale, saved, can, fields } = latest;
  const ask = (write: keyof typeof QUESTIONS) => () =>
    confirm({
      ...QUESTIONS[write],
      usesOf: write === 'delete' && documentId ? { uid: type.uid, documentIds: [documentId], locale } : undefined,
      onConfirm: () => writes.run(write),
    });
  const duplicate = (): unknown =>
    navigate(screenOf(type.uid, 'new', locale), { state: { copied: copyOf(fields, draft.values, () => true) } });
  // As after a delete, leaving does not ask about unsaved edits.
  const eraseAction = useErase(() =>
    navigate(type.isSingle ? ALL_TYPES.to : screenOf(type.uid), { replace: true, state: { isSaved: true } }),
  );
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
        <Action icon={Undo2} onClick={ask('discard')}>
          Discard draft
        </Action>
      )}
      {can.publish && saved?.publishedAt && (
        <Action icon={EyeOff} onClick={ask('unpublish')}>
          Unpublish
        </Action>
      )}
      {can.delete && (
        <Action icon={Trash2} c="var(--bad)" onClick={ask('delete')}>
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

export function Sidebar(given: SidebarProps): ReactNode {
  const { source } = given.draft;
  // Just after a write, its answer is newer than what was last read.
  const props = { ...given, latest: versionOf(source) > versionOf(given.latest) ? source : given.latest };
  return (
    <div className={classes.side}>
      <Saving {...props} />
      {props.type.locales.length > 1 && <Locales {...props} />}
      <Actions {...props} />
    </div>
  );
}
