import { Button, Group, PasswordInput, Stack, type PasswordInputProps } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Stale } from '../api/save.tsx';
import { ErrorNotice } from './labels.tsx';

interface FormProps {
  action: { isPending: boolean; error: Error | null; stale?: Stale };
  onSubmit: () => void;
  /** This labels the submit button. */
  verb: string;
  /** Makes the button as wide as the form. */
  wide?: boolean;
  isDangerous?: boolean;
  beside?: ReactNode;
  children: ReactNode;
}

/** Shows the fields, the server's error and the submit button. Give its action `showsError`. */
export const Form = ({ action, onSubmit, verb, wide, isDangerous, beside, children }: FormProps): ReactNode => (
  <form
    onSubmit={(event) => {
      event.preventDefault();
      onSubmit();
    }}
  >
    <Stack>
      {children}
      <ErrorNotice error={action.error} />
      <Group gap="xs" grow={wide} mt={4}>
        <Button type="submit" color={isDangerous ? 'red' : undefined} loading={action.isPending}>
          {verb}
        </Button>
        {action.stale && (
          <>
            <Button variant="default" onClick={action.stale.reload}>
              Load their version
            </Button>
            <Button variant="default" onClick={action.stale.overwrite}>
              Overwrite it with mine
            </Button>
          </>
        )}
        {beside}
      </Group>
    </Stack>
  </form>
);

export const NewPassword = (props: PasswordInputProps): ReactNode => (
  <PasswordInput autoComplete="new-password" description="At least 8 characters." minLength={8} {...props} />
);
