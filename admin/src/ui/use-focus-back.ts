import { useEffect, useState } from 'react';

/** Gives the focus back to where it was, for a dialog that is closed by being removed. */
export function useFocusBack(): void {
  const [opener] = useState(() => document.activeElement as HTMLElement | null);
  useEffect(() => () => opener?.focus({ preventScroll: true }), [opener]);
}
