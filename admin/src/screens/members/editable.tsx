import { Fieldset, Stack } from '@mantine/core';
import type { ComponentProps, ReactNode } from 'react';
import { useAdmin } from '../../api/admin.ts';
import { Form } from '../../ui/form.tsx';

/** An admin without the action `needs` sees the form's fields, and cannot change them. */
export function EditableForm({ needs, ...form }: ComponentProps<typeof Form> & { needs: string }): ReactNode {
  if (useAdmin().can(needs)) return <Form {...form} />;
  return (
    <Fieldset variant="unstyled" disabled>
      <Stack>{form.children}</Stack>
    </Fieldset>
  );
}
