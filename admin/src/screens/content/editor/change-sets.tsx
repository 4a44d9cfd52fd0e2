import type { Reply } from '#api';
import { Anchor, Box, Button, Modal, Text } from '@mantine/core';
import { CalendarClock, GitPullRequestDraft } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, useLocation, useNavigate } from 'react-router';
import { currentChangeSet, inChangeSet } from '../../../api/change-set.ts';
import { api } from '../../../api/client.ts';
import { useAction, useApi } from '../../../api/queries.ts';
import { Subtext } from '../../../ui/facts.tsx';
import { Form } from '../../../ui/form.tsx';
import { DOCUMENT, documentParams } from '../naming.tsx';
import { useSetChoice } from '../set-choice.tsx';
import { Action, type SidebarProps } from './action.tsx';
import { ScheduleDialog, timeInZone } from './schedule.tsx';

type Sets = Reply<`${typeof DOCUMENT}/change-sets`>;

const STATES: Record<string, string> = { open: 'Open', submitted: 'Waiting for review', scheduled: 'Scheduled' };

function EnterDialog({ sets, formKey, onClose }: { sets: Sets; formKey: string; onClose: () => void }): ReactNode {
  const navigate = useNavigate();
  const { pathname, search } = useLocation();
  const choice = useSetChoice(sets.enterable);
  const enter = useAction(choice.chosenId, {
    showsError: true,
    onSuccess(id) {
      onClose();
      // Unsaved edits come along, unless the set has its own version of the document.
      const keepsForm = sets.changing.every((set) => set.id !== id);
      return navigate(
        inChangeSet(pathname + search, id),
        keepsForm ? { replace: true, state: { isSaved: true, formKey } } : {},
      );
    },
  });

  return (
    <Modal opened onClose={onClose} title="Edit in a change set">
      <Form action={enter} onSubmit={enter.mutate} verb={choice.isNew ? 'Start the set' : 'Enter the set'}>
        <Text size="sm">A change set gathers changes to any documents, to be reviewed and to go live together.</Text>
        {choice.inputs}
      </Form>
    </Modal>
  );
}

function Changing({
  set: { id, title, state, schedule, action, isOutdated, can },
}: {
  set: Sets['changing'][number];
}): ReactNode {
  const { pathname, search } = useLocation();
  const cancel = useAction(() => api.post('/change-sets/:id/discard', { id }), { done: 'Schedule cancelled' });
  const name = action ? `${action === 'publish' ? 'Publishing' : 'Unpublishing'} is scheduled` : title;
  return (
    <Box px={10} py={6} style={{ overflowWrap: 'anywhere' }}>
      <Anchor component={Link} size="sm" fw={550} to={`/change-sets/${id}`}>
        {name}
      </Anchor>
      <Subtext>{schedule ? timeInZone(schedule) : `${STATES[state]} change set, which changes this document`}</Subtext>
      {isOutdated && (
        <Text size="xs" c="var(--bad)" mt={4} role="alert">
          It will not happen, because the document has changed since. Cancel it, and schedule again.
        </Text>
      )}
      {action && can.change && (
        <Button size="compact-xs" variant="default" mt={4} loading={cancel.isPending} onClick={() => cancel.mutate()}>
          Cancel the schedule
        </Button>
      )}
      {!action && (
        <Button component={Link} to={inChangeSet(pathname + search, id)} size="compact-xs" variant="default" mt={4}>
          Open it in that set
        </Button>
      )}
    </Box>
  );
}

/** Lists the other change sets that change the document, and offers to schedule it or to edit it in a set. */
export function ChangeSets({ formKey, ...props }: SidebarProps & { formKey: string }): ReactNode {
  const { type, latest } = props;
  const [dialog, setDialog] = useState<'enter' | 'schedule'>();
  const { data: sets } = useApi(`${DOCUMENT}/change-sets`, documentParams(type.uid, latest.documentId), { gcTime: 0 });
  const current = currentChangeSet();
  const others = sets?.changing.filter(({ id }) => String(id) !== current) ?? [];
  const [maySchedule, mayEnter] = [!current && latest.can.publish && latest.saved, !current && latest.can.save];
  if (others.length === 0 && !maySchedule && !mayEnter) return null;
  const close = (): void => setDialog(undefined);
  return (
    <Box className="card" p={6} component="section" aria-label="Change sets">
      {others.map((set) => (
        <Changing key={set.id} set={set} />
      ))}
      {maySchedule && (
        <Action icon={CalendarClock} onClick={() => setDialog('schedule')}>
          Schedule
        </Action>
      )}
      {mayEnter && (
        <Action icon={GitPullRequestDraft} onClick={() => setDialog('enter')}>
          Edit in a change set
        </Action>
      )}
      {dialog === 'schedule' && <ScheduleDialog {...props} onClose={close} />}
      {dialog === 'enter' && sets && <EnterDialog {...{ sets, formKey }} onClose={close} />}
    </Box>
  );
}
