import type { Webhook } from '#api';
import { Anchor, UnstyledButton } from '@mantine/core';
import { Webhook as WebhookIcon } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, Navigate, Route, Routes, useNavigate, useParams } from 'react-router';
import { useAdmin } from '../../api/admin.ts';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { Reloadable } from '../../api/save.tsx';
import { Subtext } from '../../ui/facts.tsx';
import { Tag } from '../../ui/labels.tsx';
import { AddButton, confirmed, List, type Column, type RowAction } from '../../ui/list.tsx';
import { Page } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Deliveries } from './deliveries.tsx';
import { WebhookForm } from './form.tsx';

function Delivery({ webhook: { isEnabled, waiting, failed, lastError } }: { webhook: Webhook }): ReactNode {
  if (!isEnabled) return <Tag>Off</Tag>;
  if (waiting + failed === 0) return <Tag tone="good">Up to date</Tag>;
  return (
    <>
      {waiting > 0 && <Tag tone="warn">{waiting} waiting</Tag>} {failed > 0 && <Tag tone="bad">{failed} given up</Tag>}
      <Subtext>{lastError}</Subtext>
    </>
  );
}

function WebhookList(): ReactNode {
  const navigate = useNavigate();
  const { can } = useAdmin();
  const listed = useApi('/webhooks', {}, { refetchInterval: 10_000 });
  const [editing, setEditing] = useState<Partial<Webhook>>();
  const remove = useAction((id: string) => api.delete('/webhooks/:id', { id }), { done: 'Webhook deleted' });
  const columns: Column<Webhook>[] = [
    {
      title: 'Name',
      width: '40%',
      cell: (webhook) => (
        <>
          <UnstyledButton
            className="row-link"
            disabled={!can('admin::webhooks.update')}
            onClick={() => setEditing(webhook)}
          >
            {webhook.name}
          </UnstyledButton>
          <Subtext>{webhook.url}</Subtext>
        </>
      ),
    },
    {
      title: 'Events',
      minor: true,
      cell: ({ events, contentTypeEvents }) => (
        <Subtext>{[...new Set([...events, ...Object.values(contentTypeEvents).flat()])].join(', ') || 'None'}</Subtext>
      ),
    },
    {
      title: 'Delivery',
      cell: (webhook) => (
        <>
          <Delivery webhook={webhook} />
          <Subtext>
            <Anchor
              component={Link}
              to={webhook.id}
              inherit
              underline="always"
              aria-label={`Deliveries of ${webhook.name}`}
            >
              Deliveries
            </Anchor>
          </Subtext>
        </>
      ),
    },
  ];
  const actions = ({ id, name }: Webhook): (RowAction | false)[] => [
    { label: 'Deliveries, test and secret', run: () => void navigate(id) },
    can('admin::webhooks.delete') &&
      confirmed({
        title: `Delete ${name}?`,
        message: 'Messages that are still waiting will not be sent.',
        verb: 'Delete',
        onConfirm: () => remove.mutate(id),
      }),
  ];
  return (
    <Page
      title="Webhooks"
      description="Tell other systems when content changes. A message that fails is tried again for a day."
      actions={can('admin::webhooks.create') && <AddButton onClick={() => setEditing({})}>New webhook</AddButton>}
    >
      <Loaded query={listed}>
        {({ webhooks, events }) => (
          <div className="card">
            {webhooks.length > 0 ? (
              <List
                label="Webhooks"
                items={webhooks}
                columns={columns}
                menu={{ nameOf: ({ name }) => name, actions }}
              />
            ) : (
              <Empty icon={WebhookIcon} title="No webhooks yet">
                Add one to rebuild a site on each publish, or to hear when a call waits for approval.
              </Empty>
            )}
            {editing && (
              <Reloadable>
                <WebhookForm
                  webhook={webhooks.find(({ id }) => id === editing.id) ?? editing}
                  events={events}
                  onClose={() => setEditing(undefined)}
                />
              </Reloadable>
            )}
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function WebhookPage(): ReactNode {
  const { id } = useParams();
  return (
    <Loaded query={useApi('/webhooks')}>
      {({ webhooks }) => {
        const webhook = webhooks.find((each) => each.id === id);
        return webhook ? <Deliveries webhook={webhook} /> : <Navigate to="/webhooks" replace />;
      }}
    </Loaded>
  );
}

export default function Webhooks(): ReactNode {
  return (
    <Routes>
      <Route index element={<WebhookList />} />
      <Route path=":id" element={<WebhookPage />} />
    </Routes>
  );
}
