import type { Reply } from '#api';
import { Button, Group, Progress, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { api } from '../../../api/client.ts';
import { useAction } from '../../../api/queries.ts';
import { Notice } from '../../../ui/labels.tsx';

type Status = Reply<'/tables/jobs/:id'>;
export type Output = NonNullable<Status['output']>;

export const OPTION_LABELS = {
  key: 'Update by',
  sheet: 'Sheet',
  headerRow: 'Header row',
  encoding: 'Encoding',
  decimal: 'Decimal mark',
  dateOrder: 'Order of dates',
  timeZone: 'Time zone',
  keepIfEmpty: 'Empty cells erase nothing',
  skipBadRows: 'Skip the bad rows',
  columns: 'Columns',
};

/** The server names an option as a tool's argument. */
export const withLabels = (text: string): string =>
  text.replace(/(?<=he option )\w+/g, (name) => `“${OPTION_LABELS[name as keyof typeof OPTION_LABELS] ?? name}”`);

export interface TableJob {
  run: (start: () => Promise<{ id: string }>) => void;

  isRunning: boolean;
  output: Output | undefined;
  /** This shows the progress or the failure. */
  status: ReactNode;
}

/** Starts an import or an export, and follows it to its end. */
export function useTableJob(onDone?: (output: Output) => void): TableJob {
  const [running, setRunning] = useState<{ id: string; progress?: Status['progress'] }>();
  const cancel = useAction((id: string) => api.post('/tables/jobs/:id/cancel', { id }));
  const job = useAction(
    async (start: () => Promise<{ id: string }>): Promise<Output> => {
      setRunning(undefined);
      const { id } = await start();
      for (;;) {
        // The server answers when the job ends, or after a second.
        const { isOver, progress, output, error } = await api.get('/tables/jobs/:id', { id });
        setRunning({ id, progress });
        if (output) return output;
        if (isOver) throw new Error(error ?? 'It was cancelled.');
      }
    },
    { showsError: true, onSuccess: onDone },
  );
  const { done = 0, total, message = 'Waiting' } = running?.progress ?? {};
  const progress = job.isPending && running && (
    <Group role="status">
      <Progress aria-label="Progress" flex={1} value={total ? (100 * done) / total : 100} animated={!total} />
      <Text size="sm">{`${message}: ${done.toLocaleString()}${total ? ` of ${total.toLocaleString()}` : ''}`}</Text>
      <Button variant="default" size="xs" onClick={() => cancel.mutate(running.id)}>
        Cancel
      </Button>
    </Group>
  );
  const status = job.error ? <Notice tone="bad">{withLabels(job.error.message)}</Notice> : progress;
  return { run: job.mutate, isRunning: job.isPending, output: job.data, status };
}
