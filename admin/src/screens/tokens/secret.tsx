import type { Addresses, Issued } from '#api';
import { Select, Tabs, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useApi } from '../../api/queries.ts';
import { CodeBlock } from '../../ui/code.tsx';
import { Notice } from '../../ui/labels.tsx';
import { SecretDialog } from '../../ui/secret-dialog.tsx';
import { Loaded } from '../../ui/states.tsx';
import { CLIENTS } from './clients.ts';

const absolute = (address: string): string => new URL(address, location.origin).href;

function Connect({
  addresses: { endpoints, isMcpEnabled },
  secret,
}: {
  addresses: Addresses;
  secret: string;
}): ReactNode {
  const urls = endpoints.map(({ url }) => absolute(url));
  const [url, setUrl] = useState(urls[0]!);
  return (
    <>
      {!isMcpEnabled && (
        <Notice tone="bad">{'MCP is off. Set mcp: { enabled: true } in config/server, and restart.'}</Notice>
      )}
      {urls.length > 1 && (
        <Select label="Endpoint" data={urls} value={url} allowDeselect={false} onChange={(chosen) => setUrl(chosen!)} />
      )}
      <Tabs defaultValue={CLIENTS[0]!.name.replace(' ', '-')}>
        <Tabs.List aria-label="Client">
          {CLIENTS.map(({ name }) => (
            <Tabs.Tab key={name} value={name.replace(' ', '-')}>
              {name}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        {CLIENTS.map(({ name, where, config }) => (
          <Tabs.Panel key={name} value={name.replace(' ', '-')}>
            <Text size="sm" c="dimmed" my="sm">
              {where}
            </Text>
            <CodeBlock label={`Configuration for ${name}`} value={config(url, secret)} />
          </Tabs.Panel>
        ))}
      </Tabs>
    </>
  );
}

export function Secret({
  token: { name, kind, accessKey },
  onClose,
}: {
  token: Issued;
  onClose: () => void;
}): ReactNode {
  const addresses = useApi('/addresses');
  return (
    <SecretDialog title={`Connect ${name}`} label="Secret" secret={accessKey} onClose={onClose}>
      <Loaded query={addresses}>
        {(found) =>
          kind === 'admin' ? (
            <Connect addresses={found} secret={accessKey} />
          ) : (
            <CodeBlock
              label="Example request"
              value={`curl -H "Authorization: Bearer ${accessKey}" ${absolute(found.contentApi)}/PLURAL-NAME`}
            />
          )
        }
      </Loaded>
    </SecretDialog>
  );
}
