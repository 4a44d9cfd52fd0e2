import { Modal, Textarea } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { Form } from '../../ui/form.tsx';

export function SendBackDialog({ id, onClose }: { id: number; onClose: () => void }): ReactNode {
  const [text, setText] = useState('');
  const sendBack = useAction(() => api.post('/change-sets/:id/send-back', { id, text }), {
    showsError: true,
    done: 'Sent back',
    onSuccess: onClose,
  });
  return (
    <Modal opened onClose={onClose} title="Send it back">
      <Form action={sendBack} onSubmit={sendBack.mutate} verb="Send back">
        <Textarea
          label="What should change?"
          description="The set becomes open again, and its author can read this."
          data-autofocus
          autosize
          minRows={3}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
      </Form>
    </Modal>
  );
}
