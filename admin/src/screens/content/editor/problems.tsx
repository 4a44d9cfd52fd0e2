import { useCallback, useEffect, useRef, useState, type ReactNode, type RefObject } from 'react';
import { ApiError } from '../../../api/client.ts';
import { Notice } from '../../../ui/labels.tsx';
import type { Problems } from '../fields/context.ts';
import { labelOf } from '../naming.tsx';

type SetValue = (path: string, value: unknown) => void;

/** The server's message starts with the path, which the field's label replaces. */
function atField(message: string, path: string[]): string {
  const rest = message.startsWith(path[0]!) ? message.slice(message.indexOf(' ') + 1) : message;
  return rest === 'must be defined.' ? 'Must be filled in.' : rest.charAt(0).toUpperCase() + rest.slice(1);
}

/** Gives nothing unless every problem is about a field, so that the error's own message is shown instead. */
function problemsIn(error: Error | null): Problems {
  const listed = (error instanceof ApiError && error.details.errors) as { path: string[]; message: string }[];
  if (!Array.isArray(listed) || listed.some(({ path }) => !path?.length)) return new Map();
  return new Map(listed.map(({ path, message }) => [path.join('.'), atField(message, path)]));
}

/** Gives the server's errors by field, and a `set` that clears the errors of the field that it changes. */
export function useProblems(
  error: Error | null,
  setValue: SetValue,
  form: RefObject<HTMLFormElement | null>,
): { problems: Problems; set: SetValue } {
  const [state, setState] = useState({ error, problems: problemsIn(error) });
  if (state.error !== error) setState({ error, problems: problemsIn(error) });
  useEffect(() => {
    // This waits until the items that have an error have opened.
    const frame = requestAnimationFrame(() =>
      form.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus(),
    );
    return () => cancelAnimationFrame(frame);
  }, [error, form]);
  const set = useCallback(
    (path: string, value: unknown) => {
      setValue(path, value);
      // The server's path to a field of a single component has no index.
      const changed = [path, path.replaceAll('.0.', '.')];
      setState((now) => {
        const left = [...now.problems].filter(([at]) => !changed.some((one) => `${at}.`.startsWith(`${one}.`)));
        return left.length === now.problems.size ? now : { ...now, problems: new Map(left) };
      });
    },
    [setValue],
  );
  return { problems: state.problems, set };
}

const serverPathOf = (path: string): string =>
  labelOf(path.replace(/(?<=\.)\d+(?=\.|$)/g, (index) => String(Number(index) + 1)));

export function SaveError({ error, problems }: { error: Error | null; problems: Problems }): ReactNode {
  const notice = useRef<HTMLDivElement>(null);
  const isAboutFields = problemsIn(error).size > 0;
  useEffect(() => {
    if (!isAboutFields) notice.current?.scrollIntoView({ block: 'center' });
  }, [error, isAboutFields]);
  if (!error || (isAboutFields && problems.size === 0)) return null;
  const lines = [...problems].map(([path, message]) => `${serverPathOf(path)}: ${message}`);
  return (
    <div ref={notice}>
      <Notice tone="bad">{isAboutFields ? ['Nothing was written.', ...lines].join('\n') : error.message}</Notice>
    </div>
  );
}
