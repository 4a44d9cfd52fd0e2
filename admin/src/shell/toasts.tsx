import { useMediaQuery } from '@mantine/hooks';
import { Notifications } from '@mantine/notifications';
import type { ReactNode } from 'react';

/** On a phone, a screen's main buttons are at the bottom, so one toast at a time shows over the top bar. */
export function Toasts(): ReactNode {
  const isNarrow = useMediaQuery('(width < 48em)');
  return <Notifications position={isNarrow ? 'top-center' : 'bottom-right'} limit={isNarrow ? 1 : 3} />;
}
