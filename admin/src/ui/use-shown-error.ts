import { useEffect, useState } from 'react';
import { ApiError } from '../api/client.ts';
import { labelOf, plainly } from './wording.ts';

/** The path of a problem is in the error's details, on a line below its message, or at its start. */
function problemsIn(error: Error): { path?: string[]; message: string }[] {
  const listed = error instanceof ApiError && error.details.errors;
  if (Array.isArray(listed) && listed.length > 0) return listed;
  const bulleted = [...error.message.matchAll(/✖ (.*)(?:\s+→ at (\S+))?/g)];
  if (bulleted.length > 0)
    return bulleted.map(([, message, path]) => ({ path: path?.split(/[.[]/), message: message! }));
  const [, path, message] = /^([a-z][\w.]*): (.*)$/s.exec(error.message) ?? [];
  return [{ path: path?.split('.'), message: message ?? error.message }];
}

/** Words each problem under the label that its field has in the form. */
export function describeError(error: Error, form?: Element | null): string {
  const lines = problemsIn(error).map(({ path = [], message }) => {
    const [name] = path;
    if (!name || /^\d/.test(name)) return plainly(message);
    const field = form?.querySelector<HTMLInputElement>(`[data-path="${CSS.escape(path.join('.'))}"]`);
    const label = field?.labels?.[0]?.textContent.replace(/\s*\*$/, '') ?? labelOf(name);
    const text = message.startsWith(`${name} `) ? message.slice(name.length + 1) : message;
    return `${label}: ${plainly(text).replace(/(?<![.?!])$/, '.')}`;
  });
  return [...new Set(lines)].join('\n');
}

/** Brings each new error on screen and gives it the focus, wherever in a long form it was caused. */
export function useShownError(error: Error | null): [(element: HTMLElement | null) => void, string | undefined] {
  const [element, setElement] = useState<HTMLElement | null>(null);
  useEffect(() => {
    element?.focus({ preventScroll: true });
    element?.scrollIntoView({ block: 'center' });
  }, [element, error]);
  return [setElement, error ? describeError(error, element?.closest('form')) : undefined];
}
