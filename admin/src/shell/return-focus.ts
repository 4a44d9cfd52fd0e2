const OVERLAY = '[role="dialog"], [role="menu"]';

/**
 * Gives the focus back when a dialog closes. The library does that only for a dialog that stays mounted, and whose
 * opener is still there. A menu's item is not, so the focus then goes to the menu's button.
 */
export function returnFocusFromDialogs(): void {
  // The way into each overlay is noted once, as a Tab from a date field takes the focus to the page for a moment.
  const openersOf = new Map<Element, HTMLElement[]>();
  let path: HTMLElement[] = [];
  document.addEventListener('focusin', ({ target }) => {
    if (!(target instanceof HTMLElement)) return;
    const overlay = target.closest(OVERLAY);
    if (overlay && !openersOf.has(overlay)) openersOf.set(overlay, path);
    path = [...((overlay && openersOf.get(overlay)) ?? []), target];
  });

  function restore(openers: HTMLElement[]): void {
    if (document.activeElement !== document.body) return;
    const opener = openers.findLast((element) => element.checkVisibility());
    (opener ?? document.querySelector('main'))?.focus({ preventScroll: true });
  }

  new MutationObserver(() => {
    for (const [overlay, openers] of openersOf) {
      if (overlay.isConnected) continue;
      openersOf.delete(overlay);
      // A screen that moves the focus itself goes first.
      if (overlay.role === 'dialog') setTimeout(() => restore(openers), 20);
    }
  }).observe(document.body, { childList: true, subtree: true });
}
