import { Checkbox, Modal, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { Form } from '../../ui/form.tsx';

export function RevertDialog({ id, onClose }: { id: number; onClose: () => void }): ReactNode {
  const [skipConflicts, setSkipConflicts] = useState(false);
  const revert = useAction(() => api.post('/change-sets/:id/revert', { id, skipConflicts }), {
    showsError: true,
    onSuccess: onClose,
  });
  return (
    <Modal opened onClose={onClose} title="Revert this change set?">
      <Form action={revert} onSubmit={revert.mutate} verb="Revert">
        <Text size="sm">Its changes are taken back, and later edits by others are kept.</Text>
        <Checkbox
          label="Skip conflicts"
          description="What was changed again since stays as it is now. Without this, a conflict stops the whole revert."
          checked={skipConflicts}
          onChange={({ target }) => setSkipConflicts(target.checked)}
        />
      </Form>
    </Modal>
  );
}
