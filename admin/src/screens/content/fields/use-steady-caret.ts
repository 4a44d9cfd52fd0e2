import { useEffect, useLayoutEffect, useRef, type RefObject } from 'react';

/** Gives the ref for a text area whose caret stays beside the same words when someone else's edit replaces its value. */
export function useSteadyCaret(value: string): RefObject<HTMLTextAreaElement | null> {
  const area = useRef<HTMLTextAreaElement>(null);
  const last = useRef({ value, caret: 0 });
  useEffect(() => {
    const box = area.current!;
    const note = (): void => void (last.current = { value: box.value, caret: box.selectionEnd });
    const events = ['input', 'keyup', 'pointerup', 'focus'];
    for (const event of events) box.addEventListener(event, note);
    return () => events.forEach((event) => box.removeEventListener(event, note));
  }, []);
  useLayoutEffect(() => {
    const [box, before] = [area.current!, last.current];
    if (box.value === before.value) return;
    const isEditAfter = value.startsWith(before.value.slice(0, before.caret));
    const caret = before.caret + (isEditAfter ? 0 : value.length - before.value.length);
    if (document.activeElement === box) box.setSelectionRange(caret, caret);
    last.current = { value: box.value, caret };
  }, [value]);
  return area;
}
