import type { BulkAction, ContentType, DocumentList } from '#api';
import { Button, CloseButton, Group, Modal, NativeSelect, Text } from '@mantine/core';
import { randomId } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { currentChangeSet } from '../../../api/change-set.ts';
import { api } from '../../../api/client.ts';
import { useAction, useApi } from '../../../api/queries.ts';
import { useAddress } from '../../../ui/address.ts';
import { Form } from '../../../ui/form.tsx';
import { counted } from '../../../ui/format.ts';
import { useSetChoice } from '../set-choice.tsx';
import classes from './list.module.css';
import type { Match, Selection } from './selection.ts';

const VERBS = { publish: 'Publish', unpublish: 'Unpublish', delete: 'Delete' };
const EFFECTS = {
  publish: 'Their drafts go live as they are now.',
  unpublish: 'They go offline, and their drafts are kept.',
  delete: 'They go offline, and can be restored one by one under Deleted.',
};

interface BulkProps {
  type: ContentType;
  list: DocumentList;
  match: Match;
  selection: Selection;
}

interface DialogProps extends BulkProps {
  /** With several, the admin chooses one, and a change set to put it in. */
  asked: BulkAction | BulkAction[];
  count: number;
  onClose: () => void;
}

function BulkDialog({ type, match, selection, asked, count, onClose }: DialogProps): ReactNode {
  const [, setAddress] = useAddress();
  const isForSet = Array.isArray(asked);
  // The key makes a second press, or one after a lost reply, start nothing new. The count stays the one that was shown.
  const [{ key, total }] = useState(() => ({ key: randomId() + randomId(), total: count }));
  const [action, setAction] = useState(isForSet ? asked[0]! : asked);

  const sets = useApi('/change-sets', {}, { enabled: isForSet }).data?.sets ?? [];
  const choice = useSetChoice(sets.filter(({ state, can }) => can.change && state !== 'scheduled'));
  const start = useAction(
    async () => {
      const of = selection.isAll ? { ...match, total } : selection.ids;
      const changeSet = isForSet ? await choice.chosenId() : undefined;
      return api.post('/content/:uid/bulk', { uid: type.uid, key, action, changeSet, of });
    },
    {
      showsError: true,
      onSuccess({ id }) {
        onClose();
        selection.clear();
        setAddress('run', String(id), { replace: true });
      },
    },
  );
  const documents = counted(total, 'document');
  const locale = type.locales.length > 1 && type.locales.find(({ code }) => code === match.locale)?.name;
  const isStaged = isForSet || currentChangeSet() !== undefined;
  return (
    <Modal
      opened
      onClose={onClose}
      title={isForSet ? `Add ${documents} to a change set` : `${VERBS[action]} ${documents}?`}
    >
      <Form
        action={start}
        onSubmit={start.mutate}
        verb={isForSet ? 'Add to the set' : VERBS[action]}
        isDangerous={!isForSet && action === 'delete'}
        beside={
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
        }
      >
        {isForSet && (
          <>
            <NativeSelect
              label="Change"
              data-autofocus
              data={asked.map((value) => ({ value, label: VERBS[value] }))}
              value={action}
              onChange={({ target }) => setAction(target.value as BulkAction)}
            />
            {choice.inputs}
          </>
        )}
        <Text size="sm">
          {isStaged ? 'Nothing changes on the site until the change set is merged.' : EFFECTS[action]}
          {locale && ` This applies to their ${locale} versions.`}
          {locale && action === 'publish' && ' Fields that all locales share go live in every published locale.'}
        </Text>
      </Form>
    </Modal>
  );
}

/** Stays in view while documents are selected, and offers what can be done with them. */
export function SelectionBar(props: BulkProps): ReactNode {
  const { type, list, match, selection } = props;
  const { ids, isAll } = selection;
  const [asked, setAsked] = useState<DialogProps['asked']>();
  const exact = useApi('/content/:uid/count', match, { enabled: isAll && list.hasMore, gcTime: 0 });
  const count = !isAll ? ids.length : list.hasMore ? exact.data?.total : list.total;
  if (count === 0) return null;
  const actions = (['publish', 'unpublish', 'delete'] as const).filter(
    (action) => list.can[action === 'delete' ? action : 'publish'] && (action === 'delete' || type.hasDrafts),
  );
  const button = (label: string, opens: DialogProps['asked']): ReactNode => (
    <Button
      key={label}
      size="xs"
      variant="default"
      c={opens === 'delete' ? 'var(--bad)' : undefined}
      disabled={!count}
      onClick={() => setAsked(opens)}
    >
      {label}
    </Button>
  );
  return (
    <Group component="section" aria-label="Selection" className={`card ${classes.selection}`} gap="xs" p="xs">
      <Group gap={6} flex="1 1 auto">
        <CloseButton aria-label="Clear the selection" onClick={selection.clear} />
        <Text size="sm" fw={550} role="status">
          {count === undefined ? (exact.error?.message ?? 'Counting…') : `${count.toLocaleString()} selected`}
        </Text>
        {(isAll || list.hasMore || list.total > ids.length) && (
          <Button
            size="compact-sm"
            variant="subtle"
            onClick={isAll ? () => selection.set([], false) : selection.selectAll}
          >
            {isAll
              ? 'Select only this page'
              : `Select all ${list.hasMore ? '' : `${list.total.toLocaleString()} `}that match`}
          </Button>
        )}
      </Group>
      <Group gap={6}>
        {actions.map((action) => button(VERBS[action], action))}
        {!currentChangeSet() && button('Add to a change set', actions)}
      </Group>
      {asked && count && <BulkDialog {...props} {...{ asked, count }} onClose={() => setAsked(undefined)} />}
    </Group>
  );
}
