import type { Webhook } from '#api';
import { Checkbox, Modal, SimpleGrid, Switch, Textarea, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useSave } from '../../api/save.tsx';
import { Form } from '../../ui/form.tsx';
import { Notice } from '../../ui/labels.tsx';
import { nameOfUid } from '../../ui/wording.ts';
import { SigningSecret } from './secret.tsx';

function parseHeaders(text: string): Record<string, string> {
  const lines = text.split('\n').filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line) => {
      const [, name, value] = /^([^:]+):(.*)$/.exec(line.trim()) ?? [];
      if (!name) throw new Error('Write each header on a line of its own, as "Name: value".');
      return [name.trim(), value!.trim()];
    }),
  );
}

interface WebhookFormProps {
  webhook: Partial<Webhook>;
  events: string[];
  onClose: () => void;
}

export function WebhookForm({ webhook, events, onClose }: WebhookFormProps): ReactNode {
  const {
    id,
    name = '',
    url = '',
    headers = {},
    events: chosen = [],
    isEnabled = true,
    contentTypeEvents = {},
  } = webhook;
  const lines = Object.entries(headers).map((header) => header.join(': '));
  const form = useForm({ initialValues: { name, url, events: chosen, isEnabled, headers: lines.join('\n') } });
  function send(options: object): Promise<{ secret?: string }> {
    const body = { ...form.values, headers: parseHeaders(form.values.headers) };
    return id ? api.put('/webhooks/:id', { ...body, id }, options) : api.post('/webhooks', body);
  }
  const save = useSave(webhook, send, { done: 'Webhook saved', onSuccess: ({ secret }) => secret ?? onClose() });
  if (save.data?.secret) return <SigningSecret secret={save.data.secret} onClose={onClose} />;
  return (
    <Modal opened onClose={onClose} title={id ? 'Edit webhook' : 'New webhook'} size="lg">
      <Form action={save} onSubmit={save.submit} verb="Save webhook">
        <TextInput label="Name" required data-autofocus {...form.getInputProps('name')} />
        <TextInput label="URL" type="url" placeholder="https://" required {...form.getInputProps('url')} />
        <Checkbox.Group label="Events" {...form.getInputProps('events')}>
          <SimpleGrid cols={{ base: 1, xs: 3 }} spacing={8} mt={4}>
            {[...new Set([...events, ...chosen])].map((event) => (
              <Checkbox key={event} value={event} label={event} />
            ))}
          </SimpleGrid>
        </Checkbox.Group>
        {Object.entries(contentTypeEvents).map(([uid, own]) => (
          <Notice key={uid}>{`For ${nameOfUid(uid)} it also gets ${own.join(', ')}.`}</Notice>
        ))}
        <Textarea
          label="Headers"
          placeholder="Authorization: Bearer …"
          description="One a line."
          classNames={{ input: 'mono' }}
          autosize
          minRows={2}
          {...form.getInputProps('headers')}
        />
        <Switch label="Send messages" {...form.getInputProps('isEnabled', { type: 'checkbox' })} />
      </Form>
    </Modal>
  );
}
