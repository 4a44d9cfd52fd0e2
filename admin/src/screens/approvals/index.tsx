import type { HeldCall, UsedBy } from '#api';
import { Button, Code, Group, Stack, Text, Title } from '@mantine/core';
import { Check, Stamp, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { CodeBlock } from '../../ui/code.tsx';
import { Difference } from '../../ui/difference.tsx';
import { Subtext } from '../../ui/facts.tsx';
import { Notice, Tag, Time } from '../../ui/labels.tsx';
import { Page } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { UsedByList } from '../../ui/uses.tsx';
import classes from './approvals.module.css';

interface DocumentChange {
  type?: string;
  documentId?: string;
  locale?: string;
  changes: { path: string; before: unknown; after: unknown }[];
  /** This is a string where it is hidden from the admin. */
  usedBy?: UsedBy | string;
}

/** A plugin's preview can be anything, and is then shown whole. */
function isDocumentChange(change: unknown): change is DocumentChange {
  const { changes, usedBy: _usedBy, ...rest } = (change ?? {}) as Partial<DocumentChange>;
  const isPlain = Object.entries(rest).every(
    ([key, value]) => ['type', 'documentId', 'locale'].includes(key) && typeof (value ?? '') === 'string',
  );
  return (
    isPlain &&
    Array.isArray(changes) &&
    changes.every((each) => typeof each?.path === 'string' && ('before' in each || 'after' in each))
  );
}

function Change({ change, title }: Pick<HeldCall, 'change' | 'title'>): ReactNode {
  if (!isDocumentChange(change)) return change != null && <CodeBlock label="What it would change" value={change} />;
  const side = (name: 'before' | 'after'): Record<string, unknown> =>
    Object.fromEntries(change.changes.map((each) => [each.path, each[name]]));
  return (
    <Stack gap={8}>
      <Group gap={8} align="baseline">
        {title && (
          <Title order={3} style={{ overflowWrap: 'anywhere' }}>
            {title}
          </Title>
        )}
        <Subtext>{[change.type, change.locale, change.documentId ?? 'new'].filter(Boolean).join(' · ')}</Subtext>
      </Group>
      <Difference before={side('before')} after={side('after')} labels={['Now', 'After']} />
      {typeof change.usedBy === 'object' && Array.isArray(change.usedBy?.documents) && (
        <UsedByList usedBy={change.usedBy} />
      )}
    </Stack>
  );
}

function Decision({ call, isWaiting }: { call: HeldCall; isWaiting: boolean }): ReactNode {
  const decide = (decision: 'approved' | 'rejected') => () => api.post('/approvals/:id', { decision, id: call.id });
  const approve = useAction(decide('approved'));
  const reject = useAction(decide('rejected'));
  if (approve.isSuccess) return <Notice tone="good">Approved. The agent has 15 minutes to repeat the call.</Notice>;
  if (reject.isSuccess) return <Notice tone="warn">Rejected. Nothing was changed.</Notice>;
  if (!isWaiting && !approve.isPending && !reject.isPending)
    return <Notice>Someone else has decided this, or it has lapsed.</Notice>;
  return (
    <>
      <Text size="xs" c="dimmed" visibleFrom="sm">
        Lapses <Time at={call.expiresAt} />
      </Text>
      <Button
        variant="default"
        leftSection={<X size={16} />}
        loading={reject.isPending}
        onClick={() => reject.mutate()}
      >
        Reject
      </Button>
      <Button leftSection={<Check size={16} />} loading={approve.isPending} onClick={() => approve.mutate()}>
        Approve
      </Button>
    </>
  );
}

const PendingCall = ({ call, isWaiting }: { call: HeldCall; isWaiting: boolean }): ReactNode => (
  <article className={`card ${classes.held}`} aria-label={`${call.tool}, ${call.id}`}>
    <Stack p="md">
      <div>
        <Group justify="space-between" wrap="nowrap">
          <Title order={2} className="display" fz="xl">
            {call.tool}
          </Title>
          <Tag>{call.id}</Tag>
        </Group>
        <Subtext>
          Asked <Time at={call.createdAt} /> by <b>{call.tokenName ?? call.owner}</b>
          {call.tokenName && `, a token of ${call.owner}`}, on {call.endpoint}
        </Subtext>
      </div>
      {call.hasHiddenValues && (
        <Notice tone="warn">This call holds values that you may not read. They are shown as [hidden].</Notice>
      )}
      <Change change={call.change} title={call.title} />
      <details open={!isDocumentChange(call.change)}>
        <summary>Arguments</summary>
        <CodeBlock label="Arguments" value={call.args} />
      </details>
    </Stack>
    <footer aria-live="polite">
      <Decision call={call} isWaiting={isWaiting} />
    </footer>
  </article>
);

/** A call that is settled keeps its place, so that a second tap cannot land on the next one's button. */
function Queue({ waiting }: { waiting: HeldCall[] }): ReactNode {
  const [shown, setShown] = useState(waiting);
  const isIn = (calls: HeldCall[], { id }: HeldCall): boolean => calls.some((call) => call.id === id);
  const arrived = waiting.filter((call) => !isIn(shown, call));
  if (arrived.length > 0) setShown([...shown, ...arrived]);
  if (shown.length > 0)
    return shown.map((call) => <PendingCall key={call.id} call={call} isWaiting={isIn(waiting, call)} />);
  return (
    <div className="card">
      <Empty icon={Stamp} title="Nothing is waiting">
        To hold every publish for an admin, add this under <Code>mcp</Code> in config/server:
        <Code
          block
          mt="sm"
          style={{ whiteSpace: 'pre-wrap' }}
        >{`domains: { content: { approval: { publish: 'admin' } } }`}</Code>
      </Empty>
    </div>
  );
}

export default function Approvals(): ReactNode {
  const held = useApi('/approvals', {}, { refetchInterval: 5000, gcTime: 0 });
  return (
    <Page
      title="Approvals"
      description="These calls have changed nothing yet. After a yes, the agent may make that very call once."
    >
      <Loaded query={held}>{(waiting) => <Queue waiting={waiting} />}</Loaded>
    </Page>
  );
}
