import { Burger, Drawer } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useEffect, useRef, type ReactNode } from 'react';
import { Outlet, ScrollRestoration } from 'react-router';
import { sweepUnsaved } from '../api/unsaved.ts';
import { ChangeSetBanner } from './change-set-banner.tsx';
import { Logo } from './logo.tsx';
import { Navigation } from './navigation.tsx';
import classes from './shell.module.css';

export function Layout(): ReactNode {
  const [isOpen, { open, close }] = useDisclosure();
  const main = useRef<HTMLElement>(null);
  useEffect(() => void sweepUnsaved(), []);
  return (
    <div className={classes.layout}>
      <button className={classes.skip} onClick={() => main.current?.focus()}>
        Skip to content
      </button>
      <header className={classes.bar}>
        <Logo />
        <Burger size="sm" aria-label="Menu" hiddenFrom="sm" onClick={open} />
        <div className={classes.sidebar}>
          <Navigation />
        </div>
      </header>
      <Drawer opened={isOpen} onClose={close} title="Menu" size="18rem">
        <Navigation onNavigate={close} />
      </Drawer>
      <main className={classes.main} ref={main} tabIndex={-1}>
        <ChangeSetBanner />
        <Outlet />
      </main>
      <ScrollRestoration />
    </div>
  );
}
