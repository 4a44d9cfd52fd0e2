import { Modal, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { Form } from '../../../ui/form.tsx';
import { completeAddress, isSafeAddress } from './addresses.ts';

export function LinkDialog(props: { url: string; onSet: (url: string) => void; onClose: () => void }): ReactNode {
  const [typed, setTyped] = useState(props.url);
  const address = completeAddress(typed);
  const isSafe = isSafeAddress(address);
  const hint = props.url ? 'Leave it empty to remove the link.' : 'A web address, an email address or a path.';
  return (
    <Modal opened onClose={props.onClose} title="Link" returnFocus={false}>
      <Form action={{ isPending: false, error: null }} onSubmit={() => isSafe && props.onSet(address)} verb="Set link">
        <TextInput
          label="Address"
          description={address === typed.trim() ? hint : `It leads to ${address}`}
          error={!isSafe && 'Use a path, or an address that starts with https:, http:, mailto: or tel:.'}
          data-autofocus
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
      </Form>
    </Modal>
  );
}
