import type { Webhook } from '#api';
import { Button, Checkbox, Group, Modal, SimpleGrid, Stack, Switch, Textarea, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { CodeBlock } from '../../ui/code.tsx';
import { Form } from '../../ui/form.tsx';
import { Notice } from '../../ui/labels.tsx';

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
  function send(): Promise<{ secret?: string }> {
    const body = { ...form.values, headers: parseHeaders(form.values.headers) };
    return id ? api.put('/webhooks/:id', { ...body, id }) : api.post('/webhooks', body);
  }
  const save = useAction(send, {
    done: 'Webhook saved',
    showsError: true,
    onSuccess: ({ secret }) => secret ?? onClose(),
  });
  return (
    <Modal opened onClose={onClose} closeOnClickOutside={false} title={id ? 'Edit webhook' : 'New webhook'} size="lg">
      {save.data?.secret ? (
        <Stack>
          <Notice tone="warn">
            Each message is signed with this secret, as Standard Webhooks describes. It is shown only now.
          </Notice>
          <CodeBlock label="Signing secret" value={save.data.secret} />
          <Group>
            <Button onClick={onClose}>I have copied it</Button>
          </Group>
        </Stack>
      ) : (
        <Form action={save} onSubmit={save.mutate} verb="Save webhook">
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
            <Notice key={uid}>{`For ${uid} it also gets ${own.join(', ')}.`}</Notice>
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
      )}
    </Modal>
  );
}
