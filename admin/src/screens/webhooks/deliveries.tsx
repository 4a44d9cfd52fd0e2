import type { Delivery, Webhook } from '#api';
import { Button, Modal, SegmentedControl, Stack, UnstyledButton } from '@mantine/core';
import { useInterval } from '@mantine/hooks';
import { Send } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useAdmin } from '../../api/admin.ts';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { CodeBlock } from '../../ui/code.tsx';
import { confirm } from '../../ui/confirm.tsx';
import { Subtext } from '../../ui/facts.tsx';
import { counted, exactTime, optionsOf } from '../../ui/format.ts';
import { Notice, Tag, Time, type Tone } from '../../ui/labels.tsx';
import { usePagedApi } from '../../ui/list-controls.tsx';
import { List, type Column, type RowAction } from '../../ui/list.tsx';
import { Page } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { SigningSecret } from './secret.tsx';

const REFRESH_MS = 3000;

const STATES: Record<Delivery['state'], [label: string, tone: Tone]> = {
  waiting: ['Waiting', 'warn'],
  running: ['Sending', 'warn'],
  done: ['Delivered', 'good'],
  failed: ['Given up', 'bad'],
  cancelled: ['Cancelled', 'plain'],
};

const eventOf = ({ event }: Delivery): string =>
  event === 'trigger-test' ? 'Test message' : (event ?? 'Erased message');

const Outcome = ({ delivery: { state, error, attempts, runAt } }: { delivery: Delivery }): ReactNode => (
  <>
    <Tag tone={STATES[state][1]}>{STATES[state][0]}</Tag>
    <Subtext>{error}</Subtext>
    <Subtext>
      {attempts > 1 && `${counted(attempts, 'attempt')}. `}
      {error && runAt && `The next attempt is on ${exactTime(runAt)}.`}
    </Subtext>
  </>
);

function Message({ id, deliveryId }: { id: string; deliveryId: number }): ReactNode {
  const sent = useApi('/webhooks/:id/deliveries/:deliveryId', { id, deliveryId });
  return (
    <Loaded query={sent}>
      {({ id: messageId, message }) => (
        <Stack gap="xs">
          <Subtext>webhook-id: {messageId}</Subtext>
          <CodeBlock label="Body" value={message} />
        </Stack>
      )}
    </Loaded>
  );
}

/** Shows one webhook's log, with the actions that help to get its receiver working. */
export function Deliveries({ webhook: { id, name, url, isEnabled } }: { webhook: Webhook }): ReactNode {
  const mayChange = useAdmin().can('admin::webhooks.update');
  const [show, setShow] = useState<'all' | 'failures'>('all');
  const [opened, setOpened] = useState<Delivery>();
  const listed = usePagedApi('/webhooks/:id/deliveries', { id, show }, 'before');
  useInterval(() => document.hidden || listed.query.refetch(), REFRESH_MS, { autoInvoke: true });
  const test = useAction(() => api.post('/webhooks/:id/test', { id }));
  const renew = useAction(() => api.post('/webhooks/:id/secret', { id }));
  const resend = useAction(
    (deliveryId: number) => api.post('/webhooks/:id/deliveries/:deliveryId/send', { id, deliveryId }),
    {
      done: 'The message is being sent again',
    },
  );
  const askToRenew = (): void =>
    confirm({
      title: `Give ${name} a new secret?`,
      message:
        'The old one is no longer used from now on. Messages that the receiver refuses until it has the new one are tried again.',
      verb: 'Replace secret',
      onConfirm: () => renew.mutate(),
    });
  const columns: Column<Delivery>[] = [
    {
      title: 'Event',
      width: '35%',
      cell: (delivery) => (
        <>
          <UnstyledButton className="row-link" miw="7.5rem" disabled={!mayChange} onClick={() => setOpened(delivery)}>
            {eventOf(delivery)}
          </UnstyledButton>
          <Subtext>
            <Time at={delivery.createdAt} />
          </Subtext>
        </>
      ),
    },
    { title: 'Delivery', cell: (delivery) => <Outcome delivery={delivery} /> },
  ];
  const actions = (delivery: Delivery): (RowAction | false)[] => [
    delivery.state !== 'running' && { label: 'Send again', run: () => resend.mutate(delivery.id) },
  ];
  return (
    <Page
      title={name}
      description={<Subtext>{url}</Subtext>}
      back={{ to: '/webhooks', label: 'Webhooks' }}
      actions={
        mayChange && (
          <>
            <Button variant="default" loading={renew.isPending} onClick={askToRenew}>
              New secret
            </Button>
            <Button leftSection={<Send size={16} />} loading={test.isPending} onClick={() => test.mutate()}>
              Send a test
            </Button>
          </>
        )
      }
    >
      {!isEnabled && <Notice tone="warn">This webhook is off, so it gets only test messages.</Notice>}
      {test.data && (
        <Notice tone={test.data.error ? 'bad' : 'good'}>
          {test.data.error ? `The test failed. ${test.data.error}` : 'The receiver took the test message.'}
        </Notice>
      )}
      <SegmentedControl
        aria-label="Show"
        w="fit-content"
        data={optionsOf({ all: 'All messages', failures: 'Failures' })}
        value={show}
        onChange={(chosen) => setShow(chosen as typeof show)}
      />
      <Loaded query={listed.query}>
        {(pages) => (
          <div className="card">
            {pages[0]?.deliveries.length ? (
              <List
                label="Deliveries"
                items={pages.flatMap(({ deliveries }) => deliveries)}
                columns={columns}
                menu={mayChange ? { nameOf: eventOf, actions } : undefined}
              />
            ) : (
              <Empty icon={Send} title={show === 'all' ? 'No messages yet' : 'No failures'}>
                Messages are kept for a week.
              </Empty>
            )}
            {listed.more}
          </div>
        )}
      </Loaded>
      {opened && (
        <Modal opened onClose={() => setOpened(undefined)} title={eventOf(opened)} size="lg">
          <Message id={id} deliveryId={opened.id} />
        </Modal>
      )}
      {renew.data && <SigningSecret secret={renew.data.secret} onClose={renew.reset} />}
    </Page>
  );
}
