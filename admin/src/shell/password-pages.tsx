import { Anchor, Code, Text, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { Link, useLocation } from 'react-router';
import { api } from '../api/client.ts';
import { useAction, useApi } from '../api/queries.ts';
import { Form, NewPassword } from '../ui/form.tsx';
import { Notice } from '../ui/labels.tsx';
import { Loaded } from '../ui/states.tsx';
import { CardPage } from './card-page.tsx';

export const CardLink = ({ to, children }: { to: string; children: ReactNode }): ReactNode => (
  <Anchor component={Link} to={to} size="sm" ta="center">
    {children}
  </Anchor>
);

function ResetForm({ isLogged }: { isLogged: boolean }): ReactNode {
  const [email, setEmail] = useState('');
  const ask = useAction(() => api.post('/password-reset', { email }), { showsError: true });
  if (ask.isSuccess)
    return (
      <div role="status">
        <Notice tone="good">
          If {email} belongs to an admin, a link to choose a new password{' '}
          {isLogged ? "is in the server's log, since no email provider is configured." : 'is on its way there.'}
        </Notice>
      </div>
    );
  return (
    <Form action={ask} onSubmit={ask.mutate} verb="Send the link" wide>
      <TextInput
        label="Email"
        description="You get a link there to choose a new password."
        type="email"
        autoComplete="username"
        required
        value={email}
        onChange={({ target }) => setEmail(target.value)}
      />
    </Form>
  );
}

export const ForgotPassword = (): ReactNode => (
  <CardPage title="Reset your password">
    <Loaded query={useApi('/password-reset')}>
      {({ delivery }) =>
        delivery === 'refused' ? (
          <Text size="sm">
            This site cannot send email. Ask another admin to set a new password for you under Users, or run{' '}
            <Code>mortise admin:reset-user-password</Code> on the server.
          </Text>
        ) : (
          <ResetForm isLogged={delivery === 'logged'} />
        )
      }
    </Loaded>
    <CardLink to="/">Back to sign in</CardLink>
  </CardPage>
);

/** An invitation and a password reset both lead here. */
export function SetPassword(): ReactNode {
  const secret = useLocation().hash.slice(1);
  const [password, setPassword] = useState('');
  const save = useAction(() => api.put('/password-reset', { secret, password }), {
    showsError: true,
    // Loading the panel afresh drops the link from the history, and whatever was loaded for another admin.
    onSuccess: () => location.replace(document.baseURI),
  });
  return (
    <CardPage title="Choose your password" description="You will be signed in with it.">
      <Form action={save} onSubmit={save.mutate} verb="Save password" wide>
        <NewPassword label="Password" required value={password} onChange={({ target }) => setPassword(target.value)} />
      </Form>
      {save.isError && <CardLink to="/forgot-password">Ask for a new link</CardLink>}
    </CardPage>
  );
}
