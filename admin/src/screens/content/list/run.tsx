import type { BulkRun } from '#api';
import { Anchor, Button, CloseButton, Group, Pagination, Progress, Stack, Text } from '@mantine/core';
import { keepPreviousData } from '@tanstack/react-query';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { api } from '../../../api/client.ts';
import { reloadScreen, useAction, useApi } from '../../../api/queries.ts';
import { counted } from '../../../ui/format.ts';
import { SetLink } from '../../../ui/set-link.tsx';
import { plainly } from '../../../ui/wording.ts';
import { screenOf } from '../naming.tsx';
import classes from './list.module.css';

const POLL_MS = 700;
const WORDS = {
  publish: { doing: 'Publishing', done: 'published' },
  unpublish: { doing: 'Unpublishing', done: 'unpublished' },
  delete: { doing: 'Deleting', done: 'deleted' },
};

const isUnderWay = (run: BulkRun | undefined): boolean => run?.state === 'waiting' || run?.state === 'running';

function headline(run: BulkRun): string {
  const { action, changeSet, error, total, handled, outcome } = run;
  const { doing, done } = WORDS[action];
  const progress = `${handled.toLocaleString()} of ${counted(total, 'document')}`;
  if (isUnderWay(run)) return `${doing}: ${progress}`;
  if (!outcome || run.state !== 'done')
    return [
      `${doing} stopped after about ${progress}. What was done stays done.`,
      outcome?.failed && `At least ${outcome.failed.toLocaleString()} could not be ${done}.`,
      error,
    ]
      .filter(Boolean)
      .join(' ');
  const { changed, unchanged, failed } = outcome;
  return [
    `${counted(changed, 'document')} ${changeSet ? `will be ${done}` : done}.`,
    unchanged > 0 && `${unchanged.toLocaleString()} needed no change.`,
    failed > 0 && `${failed.toLocaleString()} could not be ${done}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Shows the progress of an action on many documents, and then its outcome. */
export function RunReport({ uid, id, onClose }: { uid: string; id: string; onClose: () => void }): ReactNode {
  const [page, setPage] = useState(1);
  const { data: run, error } = useApi(
    '/content/:uid/bulk/:id',
    { uid, id, page },
    {
      placeholderData: keepPreviousData,
      refetchInterval: ({ state }) => isUnderWay(state.data) && POLL_MS,
    },
  );
  const stop = useAction(() => api.post('/content/:uid/bulk/:id/stop', { uid, id }, { changeSet: null }));
  const isRunning = isUnderWay(run);
  useEffect(() => (isRunning ? () => void reloadScreen() : undefined), [isRunning]);
  // The button that started the run is gone, so the focus comes here.
  const section = useRef<HTMLDivElement>(null);
  useEffect(() => section.current?.focus(), []);
  const { failures = [], pageCount = 0 } = run?.outcome ?? {};
  return (
    <Stack
      component="section"
      ref={section}
      tabIndex={-1}
      aria-label="Outcome"
      className={`card ${classes.outcome}`}
      gap="xs"
      p="sm"
    >
      <Group justify="space-between" wrap="nowrap" gap="xs">
        <Text size="sm" fw={550} role="status" aria-busy={isRunning}>
          {run ? headline(run) : (error?.message ?? 'Starting…')}
        </Text>
        {isRunning ? (
          <Button size="xs" variant="default" flex="none" loading={stop.isPending} onClick={() => stop.mutate()}>
            Stop
          </Button>
        ) : (
          <CloseButton aria-label="Dismiss the outcome" onClick={onClose} />
        )}
      </Group>
      {run && isRunning && <Progress aria-label="Progress" value={(100 * run.handled) / (run.total || 1)} />}
      {run?.changeSet && (
        <Text size="sm">
          Nothing changes on the site until <SetLink set={run.changeSet} /> is merged.
        </Text>
      )}
      {failures.length > 0 && (
        <ul className={classes.failures} aria-label="Documents that failed">
          {failures.map(({ id: row, link, reason }) => (
            <li key={row}>
              {link ? (
                <Anchor component={Link} size="sm" fw={550} to={screenOf(uid, link.documentId, link.locale)}>
                  {link.title}
                </Anchor>
              ) : (
                <Text size="sm">The document with the id {row}</Text>
              )}
              <Text size="sm" c="var(--bad)">
                {plainly(reason)}
              </Text>
            </li>
          ))}
        </ul>
      )}
      {pageCount > 1 && (
        <Pagination
          size="sm"
          total={pageCount}
          value={page}
          onChange={setPage}
          getControlProps={(name) => ({ 'aria-label': `${name} page of failures` })}
        />
      )}
    </Stack>
  );
}
