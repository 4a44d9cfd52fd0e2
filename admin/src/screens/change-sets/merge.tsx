import type { SetReview } from '#api';
import { Group, Modal, Radio, Select, Stack, Text, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { Form } from '../../ui/form.tsx';
import { counted, OWN_ZONE, timeZones } from '../../ui/format.ts';
import type { Reviewing } from './states.tsx';

interface MergeProps {
  reviewing: Reviewing;
  review: SetReview;
  onClose: () => void;
}

export function MergeDialog({ reviewing: { set, seen, reload }, review, onClose }: MergeProps): ReactNode {
  const [zones] = useState(timeZones);
  const publishes = !review.stops.publish && set.schedule?.publish !== false;
  const form = useForm({
    initialValues: { kind: publishes ? 'publish' : 'drafts', when: 'now', at: '', timeZone: OWN_ZONE },
  });
  const { kind, when, at, timeZone } = form.values;
  const [publish, isLater] = [kind === 'publish', when === 'later'];
  async function send(): Promise<void> {
    try {
      await api.post('/change-sets/:id/merge', { id: set.id, seen, publish, ...(isLater && { at, timeZone }) });
    } catch (error) {
      // The site may have changed since the page was loaded, and the page should show what stands in the way.
      reload();
      throw error;
    }
  }
  const merge = useAction(send, { showsError: true, done: isLater ? 'Scheduled' : 'Merged', onSuccess: onClose });
  return (
    <Modal opened onClose={onClose} title="Merge this change set" size="32rem">
      <Form
        action={merge}
        onSubmit={merge.mutate}
        verb={isLater ? 'Schedule' : publish ? 'Merge and publish' : 'Merge'}
      >
        <Text size="sm" c="dimmed">
          You have reviewed version {seen}, which changes {counted(review.counts.documents, 'document')}. It is applied
          whole or not at all, and can be reverted.
        </Text>
        <Radio.Group label="Drafts" {...form.getInputProps('kind')}>
          <Stack gap="xs" mt={4}>
            <Radio
              value="publish"
              label="Publish them"
              disabled={review.stops.publish}
              description={
                review.stops.publish
                  ? 'Some drafts cannot be published yet.'
                  : 'Each draft that the set changed goes live.'
              }
            />
            <Radio
              value="drafts"
              label="Keep them as drafts"
              description="What the set itself publishes or deletes, and types without drafts, still go live."
            />
          </Stack>
        </Radio.Group>
        <Radio.Group label="When" {...form.getInputProps('when')}>
          <Group mt={4}>
            <Radio value="now" label="Now" />
            <Radio value="later" label="At a set time" />
          </Group>
        </Radio.Group>
        {isLater && (
          <Group align="flex-start">
            <TextInput
              label="Date and time"
              type="datetime-local"
              flex="1 1 12rem"
              required
              {...form.getInputProps('at')}
            />
            <Select
              label="Time zone"
              flex="1 1 12rem"
              searchable
              allowDeselect={false}
              data={zones}
              {...form.getInputProps('timeZone')}
            />
          </Group>
        )}
      </Form>
    </Modal>
  );
}
