import type { SetDocument, SetVersion } from '#api';
import { Button, Group, Menu, Stack } from '@mantine/core';
import { MessageSquare, Pencil, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { confirm } from '../../ui/confirm.tsx';
import { Difference } from '../../ui/difference.tsx';
import { documentAddress } from '../../ui/document-address.ts';
import { DocumentChanges } from '../../ui/document-changes.tsx';
import { Notice } from '../../ui/labels.tsx';
import { plainly } from '../../ui/wording.ts';
import { labelOf } from '../content/naming.tsx';
import { CommentForm, Comments } from './comments.tsx';
import { Conflict } from './conflict.tsx';
import { isUnmerged, type Reviewing } from './states.tsx';

interface DocumentProps {
  reviewing: Reviewing;
  document: SetDocument;
}

const SMALL = { variant: 'subtle', color: 'gray', size: 'compact-sm' } as const;
const NOUNS: Record<string, string> = {
  create: 'the new draft',
  update: 'the edit',
  delete: 'the deletion',
  publish: 'publishing',
  unpublish: 'unpublishing',
};

const nounOf = ({ action, locale }: SetVersion): string => `${NOUNS[action]}${locale ? ` (${locale})` : ''}`;

function Drop({ reviewing: { set, seen, onChanged }, document }: DocumentProps): ReactNode {
  const { uid, documentId, title, versions } = document;
  const drop = useAction(
    (version?: SetVersion) =>
      api.post('/change-sets/:id/drop', {
        id: set.id,
        seen,
        uid,
        documentId,
        locale: version?.locale,
        action: version?.action as 'update',
      }),
    { done: 'Dropped from the set', onSuccess: onChanged },
  );
  const ask = (version?: SetVersion) => () =>
    confirm({
      title: `Drop ${version ? nounOf(version) : 'its changes'}?`,
      message: `The set will no longer make this change to ${title === documentId ? 'this document' : `“${title}”`}. The site stays as it is. A dropped change cannot be brought back.`,
      verb: 'Drop',
      onConfirm: () => drop.mutate(version),
    });
  const button = (onClick?: () => void): ReactNode => (
    <Button {...SMALL} leftSection={<X size={14} />} loading={drop.isPending} onClick={onClick}>
      Drop
    </Button>
  );
  if (versions.length < 2) return button(ask());
  return (
    <Menu position="bottom-end" shadow="md">
      <Menu.Target>{button()}</Menu.Target>
      <Menu.Dropdown>
        {versions.map((version) => (
          <Menu.Item key={nounOf(version)} onClick={ask(version)}>
            Drop {nounOf(version)}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Item onClick={ask()}>Drop all its changes</Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}

const Problem = ({
  problem: { stops, locale, path, message, kind },
}: {
  problem: SetDocument['problems'][number];
}): ReactNode => (
  <Notice tone={stops === 'merge' && kind !== 'changed-outside' ? 'bad' : 'warn'}>
    <b>
      {kind === 'changed-outside'
        ? 'Changed outside the set'
        : stops === 'merge'
          ? 'Stops the merge'
          : 'Stops publishing'}
    </b>
    {[path && path !== '*' && labelOf(path), locale].filter(Boolean).map((part) => ` · ${part}`)}
    <br />
    {plainly(message)}
  </Notice>
);

export function ReviewedDocument({ reviewing, document }: DocumentProps): ReactNode {
  const { set } = reviewing;
  const { documentId, versions, conflicts, problems } = document;
  const [isCommenting, setCommenting] = useState(false);
  const changeSet = isUnmerged(set.state) ? set.id : undefined;
  const canChange = changeSet !== undefined && set.can.change;
  const kept = versions.find(({ action }) => action !== 'delete');
  const editor = canChange && kept && documentAddress({ ...document, locale: kept.locale, changeSet });
  const actions = (
    <Group gap={2}>
      {editor && (
        <Button {...SMALL} component={Link} to={editor} leftSection={<Pencil size={14} />}>
          Edit
        </Button>
      )}
      <Button
        {...SMALL}
        leftSection={<MessageSquare size={14} />}
        aria-expanded={isCommenting}
        onClick={() => setCommenting(!isCommenting)}
      >
        Comment
      </Button>
      {canChange && <Drop reviewing={reviewing} document={document} />}
    </Group>
  );
  const notices = (
    <>
      {problems.map((problem, index) => (
        <Problem key={index} problem={problem} />
      ))}
      {versions.map(
        ({ locale, editedAfterPublish }) =>
          changeSet !== undefined &&
          editedAfterPublish && (
            <Notice key={locale} tone="warn">
              The draft{locale && ` (${locale})`} was edited after it was published in this set:{' '}
              {editedAfterPublish.map((name) => labelOf(name)).join(', ')}. These edits go live only if you publish the
              drafts when you merge.
            </Notice>
          ),
      )}
      {conflicts.map((conflict) => (
        <Conflict
          key={`${conflict.locale} ${conflict.status} ${conflict.path}`}
          {...{ reviewing, document, conflict }}
        />
      ))}
      {isCommenting && <CommentForm set={set} documentId={documentId} onDone={() => setCommenting(false)} />}
    </>
  );
  return (
    <DocumentChanges {...{ document, changeSet, actions, notices }}>
      {versions.map(
        ({ locale, alsoPublishes }) =>
          alsoPublishes && (
            <Stack key={locale} gap={8}>
              <Notice tone="warn">
                The draft{locale && ` (${locale})`} has these unpublished edits from outside the set. Publishing makes
                them live too.
              </Notice>
              <Difference fields={alsoPublishes} />
            </Stack>
          ),
      )}
      <Comments comments={set.comments.filter((comment) => comment.documentId === documentId)} />
    </DocumentChanges>
  );
}
