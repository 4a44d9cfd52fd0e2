import { Modal, NativeSelect, Text, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { api } from '../../../api/client.ts';
import { useAction } from '../../../api/queries.ts';
import { Form } from '../../../ui/form.tsx';
import { optionsOf, OWN_ZONE, timeZones } from '../../../ui/format.ts';
import { Notice } from '../../../ui/labels.tsx';
import { DOCUMENT, documentParams } from '../naming.tsx';
import type { SidebarProps } from './action.tsx';

const ZONES = timeZones().sort();

export function timeInZone({ at, timeZone }: { at: string; timeZone: string | null }): string {
  const zone = timeZone ?? OWN_ZONE;
  return `${new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short', timeZone: zone })} in ${zone}`;
}

export function ScheduleDialog({ type, latest, draft, onClose }: SidebarProps & { onClose: () => void }): ReactNode {
  const { documentId, locale, saved } = latest;
  const [action, setAction] = useState<'publish' | 'unpublish'>(
    saved!.status === 'published' ? 'unpublish' : 'publish',
  );
  const [at, setAt] = useState('');
  const [timeZone, setTimeZone] = useState(OWN_ZONE);
  const target = { ...documentParams(type.uid, documentId), locale, expectedVersion: saved!.version };
  const schedule = useAction(() => api.post(`${DOCUMENT}/schedule`, { ...target, action, at, timeZone }), {
    done: 'Scheduled',
    showsError: true,
    onSuccess: onClose,
  });
  return (
    <Modal opened onClose={onClose} title="Schedule">
      <Form action={schedule} onSubmit={schedule.mutate} verb="Schedule it">
        <NativeSelect
          label="What to do"
          data={optionsOf({ publish: 'Publish', ...(saved!.publishedAt && { unpublish: 'Unpublish' }) })}
          value={action}
          onChange={({ target: { value } }) => setAction(value as typeof action)}
        />
        <TextInput
          label="Date and time"
          type="datetime-local"
          max="9999-12-31T23:59"
          required
          data-autofocus
          value={at}
          onChange={(event) => setAt(event.target.value)}
        />
        <NativeSelect
          label="Time zone"
          data={ZONES}
          value={timeZone}
          onChange={(event) => setTimeZone(event.target.value)}
        />
        {action === 'publish' && (
          <Text size="sm">The draft goes live as it is saved now. If it changes, schedule it again.</Text>
        )}
        {action === 'publish' && draft.isDirty && (
          <Notice tone="warn">Your unsaved edits would not be part of it. Save them first.</Notice>
        )}
      </Form>
    </Modal>
  );
}
