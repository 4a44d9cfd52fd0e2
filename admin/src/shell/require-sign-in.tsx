import type { Admin } from '#api';
import { Modal, Text } from '@mantine/core';
import { ModalsProvider } from '@mantine/modals';
import { useEffect, useState, type ReactNode } from 'react';
import { Outlet } from 'react-router';
import { AdminContext } from '../api/admin.ts';
import { useApi } from '../api/queries.ts';
import { Failed } from '../ui/states.tsx';
import { CardPage } from './card-page.tsx';
import { CardLink } from './password-pages.tsx';
import { Setup } from './setup.tsx';
import { SignInForm } from './sign-in.tsx';

/** Asks for a sign-in at any address. When a session ends, the screen stays behind the form, so no typing is lost. */
export function RequireSignIn(): ReactNode {
  const { data: session, error, refetch } = useApi('/session');
  const [first, setFirst] = useState<Admin>();
  if (session?.admin && !first) setFirst(session.admin);
  const admin = session?.admin ?? first;
  const isAnother = first !== undefined && admin?.id !== first.id;
  useEffect(() => {
    // Nothing that was loaded for one admin may be shown to the next.
    if (isAnother) location.reload();
  }, [isAnother]);

  if (!session || isAnother) return error && <Failed error={error} retry={refetch} />;
  if (session.needsSetup) return <Setup />;
  if (!admin)
    return (
      <CardPage title="Sign in" description="Manage your content, and the agents that work on it.">
        <SignInForm />
        <CardLink to="/forgot-password">Forgot your password?</CardLink>
      </CardPage>
    );
  return (
    <AdminContext value={admin}>
      <ModalsProvider>
        <Outlet />
      </ModalsProvider>
      <Modal
        opened={!session.admin}
        onClose={() => undefined}
        withCloseButton={false}
        title="Your session has ended"
        overlayProps={{ blur: 12 }}
        zIndex={1000}
      >
        <Text size="sm" c="dimmed" mb="md">
          Sign in again to go on where you were.
        </Text>
        <SignInForm email={admin.email} />
      </Modal>
    </AdminContext>
  );
}
