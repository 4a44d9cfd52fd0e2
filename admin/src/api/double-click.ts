let hasClickWritten = false;

/** Every write calls this as it starts. */
export const noteWrite = (): void => void (hasClickWritten = true);

/**
 * Drops the second click of a double click whose first began a write. By then the write may have ended, and the same
 * button, or another that took its place, would act again.
 */
export function ignoreSecondClicks(): void {
  function onClick(event: MouseEvent): void {
    if (event.detail < 2) hasClickWritten = false;
    if (!hasClickWritten) return;
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener('click', onClick, { capture: true });
}
