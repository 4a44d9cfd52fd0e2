import type { ChangeSet, SetReview } from '#api';
import { Anchor, Button, Stack, Text, Title } from '@mantine/core';
import { useFocusReturn } from '@mantine/hooks';
import { CornerUpLeft, Eye, GitMerge, Pencil, Send, Trash2, Undo2, type LucideIcon } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { confirm } from '../../ui/confirm.tsx';
import { counted } from '../../ui/format.ts';
import { ErrorNotice, Notice } from '../../ui/labels.tsx';
import classes from './change-sets.module.css';
import { MergeDialog } from './merge.tsx';
import { PreviewDialog } from './preview.tsx';
import { RevertDialog } from './revert.tsx';
import { SendBackDialog } from './send-back.tsx';
import { isUnmerged, scheduleText, type Reviewing } from './states.tsx';

export const SUMMARY_ID = 'set-summary';

const COUNTED = { create: 'new', update: 'edited', publish: 'published', unpublish: 'unpublished', delete: 'deleted' };

type Step = 'submit' | 'unschedule' | 'discard';

function Counts({ review: { counts, readsAll, stops } }: { review: SetReview }): ReactNode {
  const parts = Object.entries(COUNTED).flatMap(([action, word]) => {
    const count = counts[action as keyof typeof COUNTED];
    return count > 0 ? `${count.toLocaleString()} ${word}` : [];
  });
  const obstacles = [
    counts.conflicts > 0 && counted(counts.conflicts, 'conflict'),
    counts.problems > 0 && counted(counts.problems, 'problem'),
  ].filter(Boolean);
  return (
    <>
      <div>
        <Title order={2} className="display" fz="xl">
          {counted(counts.documents, 'document')}
        </Title>
        {parts.length > 0 && (
          <Text size="sm" c="dimmed">
            {counted(counts.changes, 'change')}: {parts.join(', ')}
          </Text>
        )}
      </div>
      {!readsAll && <Notice tone="warn">It also holds changes that you may not read.</Notice>}
      {(stops.merge || stops.publish) && (
        <Notice tone={stops.merge ? 'bad' : 'warn'}>
          It cannot be {stops.merge ? 'merged' : 'published'} yet.{' '}
          <Anchor inherit c="inherit" underline="always" component={Link} to="?blocked=true">
            See {obstacles.join(' and ')}
          </Anchor>
        </Notice>
      )}
    </>
  );
}

function Status({ set: { state, schedule, comments } }: { set: ChangeSet }): ReactNode {
  // Only a scheduled merge that failed leaves a comment without an author.
  if (state === 'submitted' && comments.at(-1)?.userId === null)
    return <Notice tone="bad">The scheduled merge was not made. The discussion says why.</Notice>;
  if (state !== 'scheduled' || !schedule) return null;
  return (
    <Notice tone="good">
      It merges{schedule.publish && ' and publishes'} on {scheduleText(schedule)}. Any change to it cancels that.
    </Notice>
  );
}

const iconOf = (Icon: LucideIcon): { leftSection: ReactNode; variant: string } => ({
  leftSection: <Icon size={16} />,
  variant: 'default',
});

interface SummaryProps {
  reviewing: Reviewing;
  review: SetReview | undefined;
  /** The changes on screen are those of the set's newest version. */
  isCurrent: boolean;
}

/** Sums up a set, and offers what can be done with it in its state. */
export function Summary({ reviewing, review, isCurrent }: SummaryProps): ReactNode {
  const { set } = reviewing;
  const { id, state, can } = set;
  const [dialog, setDialog] = useState<'merge' | 'preview' | 'send-back' | 'revert'>();
  useFocusReturn({ opened: dialog !== undefined });
  const onClose = (): void => setDialog(undefined);
  const step = useAction((name: Step) => api.post(`/change-sets/:id/${name}`, { id }), { showsError: true });
  const stepOf = (name: Step, question?: string): { loading: boolean; onClick: () => void } => {
    const onConfirm = (): void => step.mutate(name);
    const ask = (): void =>
      confirm({ title: 'Discard this change set?', message: question, verb: 'Discard', onConfirm });
    return { loading: step.isPending && step.variables === name, onClick: question ? ask : onConfirm };
  };
  const isOpen = isUnmerged(state);
  const hasChanges = review !== undefined && (review.counts.documents > 0 || !review.readsAll);
  return (
    <Stack
      component="section"
      className={`card ${classes.summary}`}
      p="md"
      gap="sm"
      aria-label="Summary"
      id={SUMMARY_ID}
      tabIndex={-1}
    >
      {review && <Counts review={review} />}
      <Status set={set} />
      <ErrorNotice error={step.error} />
      <div className={classes.buttons}>
        {can.merge && (
          <Button
            {...iconOf(GitMerge)}
            variant="filled"
            data-wide
            disabled={!isCurrent || !hasChanges || review.stops.merge}
            onClick={() => setDialog('merge')}
          >
            {state === 'scheduled' ? 'Merge now or reschedule' : 'Merge'}
          </Button>
        )}
        {state === 'scheduled' && can.merge && (
          <Button variant="default" data-wide {...stepOf('unschedule')}>
            Cancel the schedule
          </Button>
        )}
        {isOpen && (
          <Button {...iconOf(Eye)} onClick={() => setDialog('preview')}>
            Preview
          </Button>
        )}
        {can.change && (
          <>
            <Button {...iconOf(Pencil)} component={Link} to={`/content?changeSet=${id}`}>
              Edit in it
            </Button>
            {state === 'open' ? (
              <Button {...iconOf(Send)} disabled={!hasChanges} {...stepOf('submit')}>
                Submit
              </Button>
            ) : (
              <Button {...iconOf(CornerUpLeft)} onClick={() => setDialog('send-back')}>
                Send back
              </Button>
            )}
            <Button
              {...iconOf(Trash2)}
              {...stepOf('discard', 'All its changes are dropped for good. The site stays as it is.')}
            >
              Discard
            </Button>
          </>
        )}
        {can.revert && (
          <Button {...iconOf(Undo2)} data-wide onClick={() => setDialog('revert')}>
            Revert
          </Button>
        )}
      </div>
      {dialog === 'merge' && review && <MergeDialog {...{ reviewing, review, onClose }} />}
      {dialog === 'preview' && <PreviewDialog id={id} onClose={onClose} />}
      {dialog === 'revert' && <RevertDialog id={id} onClose={onClose} />}
      {dialog === 'send-back' && <SendBackDialog id={id} onClose={onClose} />}
    </Stack>
  );
}
