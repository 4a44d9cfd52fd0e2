const nextFrame = (): Promise<unknown> => new Promise(requestAnimationFrame);

/** Unfolds the items around a field, gives it the focus, and scrolls to it or to its error. Paths are the server's. */
export async function showField(form: HTMLElement, path: string): Promise<boolean> {
  await nextFrame();
  let field: Element | undefined;
  for (const [index] of path.split('.').entries()) {
    const within = CSS.escape(path.split('.', index + 1).join('.'));
    field = form.querySelector(`[data-field="${within}"]`) ?? field;
    const fold = form.querySelector<HTMLElement>(`[data-item="${within}"][aria-expanded="false"]`);
    fold?.click();
    if (fold) await nextFrame();
  }
  if (!field) return false;
  const typedIn = field.querySelector<HTMLElement>('textarea, [contenteditable="true"], input:not([type="color"])');
  const input = field.querySelector('[data-field]') ? undefined : typedIn;
  (input ?? field.querySelector<HTMLElement>('[role="group"], select'))?.focus({ preventScroll: true });
  const message = field.querySelector(':scope > * > [id$="-error"]');
  (message ?? field).scrollIntoView({ block: message || field.clientHeight < innerHeight / 2 ? 'center' : 'start' });
  return true;
}
