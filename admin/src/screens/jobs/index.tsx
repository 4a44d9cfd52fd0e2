import type { Job } from '#api';
import { Progress, Select, Text } from '@mantine/core';
import { useInterval } from '@mantine/hooks';
import { ListChecks } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAdmin } from '../../api/admin.ts';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { Subtext } from '../../ui/facts.tsx';
import { counted, optionsOf } from '../../ui/format.ts';
import { Tag, Time, type Tone } from '../../ui/labels.tsx';
import { useListStateInUrl, usePagedApi } from '../../ui/list-controls.tsx';
import { confirmed, List, type Column, type RowAction } from '../../ui/list.tsx';
import { Page } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';

const REFRESH_MS = 2000;

const STATES = { waiting: 'Waiting', running: 'Running', done: 'Done', failed: 'Failed', cancelled: 'Cancelled' };
const TONES: Partial<Record<Job['state'], Tone>> = { running: 'warn', done: 'good', failed: 'bad' };

const nameOf = ({ title, kind }: Job): string => title ?? kind;

function JobProgress({ job }: { job: Job }): ReactNode {
  if (!job.progress || job.state === 'done') return null;
  const { done, total, message } = job.progress;
  const count = done.toLocaleString() + (total ? ` of ${total.toLocaleString()}` : '');
  return (
    <>
      {total ? (
        <Progress value={(100 * done) / total} size="sm" my={6} maw="14rem" aria-label={`Progress of ${nameOf(job)}`} />
      ) : null}
      <Subtext>{message ? `${count}: ${message}` : count}</Subtext>
    </>
  );
}

const COLUMNS: Column<Job>[] = [
  {
    title: 'Job',
    width: '35%',
    cell: (job) => (
      <>
        <Text size="sm" fw={500} miw="8rem" style={{ overflowWrap: 'anywhere' }}>
          {nameOf(job)}
        </Text>
        <Subtext>{[job.title && job.kind, job.owner, job.repeats && 'Repeats'].filter(Boolean).join(' · ')}</Subtext>
      </>
    ),
  },
  {
    title: 'State',
    cell: (job) => (
      <>
        <Tag tone={TONES[job.state]}>{STATES[job.state]}</Tag>
        <JobProgress job={job} />
        {job.error && <Subtext>{job.error}</Subtext>}
        {job.attempts > 1 && <Subtext>{counted(job.attempts, 'attempt')}</Subtext>}
      </>
    ),
  },
  {
    title: 'When',
    minor: true,
    cell: ({ runAt, updatedAt }) =>
      runAt && Date.parse(runAt) - Date.now() < 60_000 ? (
        <span style={{ whiteSpace: 'nowrap' }}>within a minute</span>
      ) : (
        <Time at={runAt ?? updatedAt} />
      ),
  },
];

export default function Jobs(): ReactNode {
  const { can } = useAdmin();
  const { query, update } = useListStateInUrl();
  const state = Object.hasOwn(STATES, query.state ?? '') ? (query.state as Job['state']) : undefined;
  const listed = usePagedApi('/jobs', { state, name: query.name }, 'before');
  const kinds = listed.query.data?.[0]?.kinds ?? [];
  useInterval(() => document.hidden || listed.query.refetch(), REFRESH_MS, { autoInvoke: true });
  const cancel = useAction((id: number) => api.post('/jobs/:id/cancel', { id }), { done: 'Job cancelled' });
  const retry = useAction((id: number) => api.post('/jobs/:id/retry', { id }), { done: 'The job will run again' });
  function actions(job: Job): (RowAction | false)[] {
    const isOver = job.state !== 'waiting' && job.state !== 'running';
    const mayRetry = isOver ? job.state !== 'done' : job.state === 'waiting' && job.error !== null;
    return [
      mayRetry && { label: isOver ? 'Retry' : 'Retry now', run: () => retry.mutate(job.id) },
      !isOver &&
        !job.repeats &&
        confirmed({
          title: `Stop ${nameOf(job)}?`,
          message: 'What it has done so far stays done. You can retry it later.',
          verb: 'Stop job',
          onConfirm: () => cancel.mutate(job.id),
        }),
    ];
  }
  return (
    <Page
      title="Jobs"
      description="Work that runs in the background: long tools, scheduled changes, webhooks and cron tasks."
      actions={
        <>
          <Select
            aria-label="Kind"
            w="11rem"
            data={[
              { value: '', label: 'Any kind' },
              ...kinds.map(({ name, title }) => ({ value: name, label: title })),
            ]}
            value={query.name ?? ''}
            allowDeselect={false}
            onChange={(chosen) => update({ name: chosen ?? '' })}
          />
          <Select
            aria-label="State"
            w="10rem"
            data={optionsOf({ '': 'Any state', ...STATES })}
            value={state ?? ''}
            allowDeselect={false}
            onChange={(chosen) => update({ state: chosen ?? '' })}
          />
        </>
      }
    >
      <Loaded query={listed.query}>
        {(pages) => (
          <div className="card">
            {pages[0]?.jobs.length ? (
              <List
                label="Jobs"
                items={pages.flatMap(({ jobs }) => jobs)}
                columns={COLUMNS}
                menu={can('admin::jobs.manage') ? { nameOf, actions } : undefined}
              />
            ) : (
              <Empty icon={ListChecks} title="No such jobs">
                Finished jobs are kept for a week.
              </Empty>
            )}
            {listed.more}
          </div>
        )}
      </Loaded>
    </Page>
  );
}
