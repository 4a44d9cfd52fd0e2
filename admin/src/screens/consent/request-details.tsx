import type { Consent } from '#api';
import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Notice } from '../../ui/labels.tsx';

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];

const Detail = ({ label, value, note }: { label: string; value: string; note?: string }): ReactNode => (
  <div>
    <Text component="dt" size="xs" c="dimmed">
      {label}
    </Text>
    <Text component="dd" size="sm" fw={600}>
      {value}
    </Text>
    {note && (
      <Text component="dd" size="xs" c="dimmed">
        {note}
      </Text>
    )}
  </div>
);

/** Shows who asks for access. The client wrote most of this, so nothing is shown as a link or a picture. */
export function RequestDetails({ consent }: { consent: Consent }): ReactNode {
  const { clientName, clientHost, redirectUri, endpoint, alsoGrants } = consent;
  const { protocol, host, hostname } = new URL(redirectUri);
  const isWeb = ['http:', 'https:'].includes(protocol);
  return (
    <>
      <Stack
        component="dl"
        gap="sm"
        m={0}
        p="md"
        bdrs="md"
        bg="var(--sunken)"
        style={{ overflow: 'hidden', overflowWrap: 'anywhere' }}
      >
        <Detail
          label="Client"
          value={clientName}
          note={clientHost ? `As named by ${clientHost}` : 'Its own choice of name, unchecked'}
        />
        <Detail
          label="Access goes to"
          value={isWeb ? host : `The app that opens ${protocol} links`}
          note={redirectUri}
        />
        <Detail
          label="Endpoint"
          value={endpoint}
          note={alsoGrants.length > 0 ? `Connecting there also grants ${alsoGrants.join(', ')}` : undefined}
        />
      </Stack>
      <Notice tone="warn">
        {isWeb && !LOOPBACK.includes(hostname)
          ? 'Allow it only if you just asked to connect, and you trust that address.'
          : 'Any program on this device could use that address. Allow it only if you just asked to connect.'}
      </Notice>
    </>
  );
}
