import type { Catalog, Consent } from '#api';
import { Button, Group, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { useParams } from 'react-router';
import { useAdmin } from '../../api/admin.ts';
import { api } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { CardPage } from '../../shell/card-page.tsx';
import { ErrorNotice, Notice } from '../../ui/labels.tsx';
import { Loaded } from '../../ui/states.tsx';
import { plainly } from '../../ui/wording.ts';
import { PRESETS } from '../tokens/kinds.ts';
import { Presets } from '../tokens/token-page.tsx';
import { RequestDetails } from './request-details.tsx';

function Choice({ id, consent, presets }: { id: string; consent: Consent; presets: Catalog['presets'] }): ReactNode {
  const [preset, setPreset] = useState<keyof typeof presets>('read-only');
  const answer = useMutation({
    mutationFn: (verb: 'allow' | 'deny') =>
      verb === 'allow'
        ? api.post('/consent/:id/allow', { id, permissions: presets[preset] })
        : api.post('/consent/:id/deny', { id }),
    onSuccess: ({ url }) => location.replace(url),
  });
  // The page stays open when the address belongs to an app.
  if (answer.isSuccess) return <Notice tone="good">Returning to the client. You can then close this page.</Notice>;
  const mayAllow = consent.lacks.length === 0;
  return (
    <>
      <RequestDetails consent={consent} />
      {mayAllow ? (
        <Presets presets={PRESETS} value={preset} onChange={(name) => setPreset(name as typeof preset)} stacked />
      ) : (
        <Notice tone="bad">
          You cannot allow this, because your roles lack {consent.lacks.join(' and ')}. Ask a super admin.
        </Notice>
      )}
      <ErrorNotice error={answer.error} />
      <Group gap="xs" grow>
        <Button variant="default" disabled={answer.isPending} onClick={() => answer.mutate('deny')}>
          Deny
        </Button>
        {mayAllow && (
          <Button loading={answer.isPending} onClick={() => answer.mutate('allow')}>
            Allow
          </Button>
        )}
      </Group>
      {mayAllow && (
        <Text size="xs" c="dimmed">
          It can never do more than you. Narrow it, revoke it or undo its work at any time under Tokens.
        </Text>
      )}
    </>
  );
}

export default function ConsentPage(): ReactNode {
  const { email } = useAdmin();
  const id = useParams()['*'] ?? '';
  const consent = useApi('/consent/:id', { id }, { refetchOnWindowFocus: false });
  const catalog = useApi('/catalog');
  if (consent.error && !consent.data)
    return <CardPage title="Nothing to connect" description={plainly(consent.error.message)} />;
  return (
    <CardPage title="Connect this client?" description={`It will act as ${email}.`}>
      <Loaded query={consent}>
        {(asked) => (
          <Loaded query={catalog}>{({ presets }) => <Choice id={id} consent={asked} presets={presets} />}</Loaded>
        )}
      </Loaded>
    </CardPage>
  );
}
