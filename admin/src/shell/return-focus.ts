const OVERLAY = '[role="dialog"], [role="menu"]';

/**
 * Gives the focus back when a dialog closes. The library does that only for a dialog that stays mounted, and whose
 * opener is still there. A menu's item is not, so the focus then goes to the menu's button.
 */
export function returnFocusFromDialogs(): void {
  /** Has the element that was focused last in the page and in each overlay, with the latest at the end. */
  const focused = new Map<Element, HTMLElement>();
  document.addEventListener('focusin', ({ target }) => {
    if (!(target instanceof HTMLElement)) return;
    const layer = target.closest(OVERLAY) ?? document.body;
    focused.delete(layer);
    focused.set(layer, target);
  });

  function restore(): void {
    if (document.activeElement !== document.body) return;
    const opener = [...focused.values()].findLast((element) => element.checkVisibility());
    (opener ?? document.querySelector('main'))?.focus({ preventScroll: true });
  }

  new MutationObserver(() => {
    const closed = [...focused.keys()].filter((layer) => !layer.isConnected);
    for (const layer of closed) focused.delete(layer);
    // A screen that moves the focus itself goes first.
    if (closed.some((layer) => layer.role === 'dialog')) setTimeout(restore, 20);
  }).observe(document.body, { childList: true, subtree: true });
}
