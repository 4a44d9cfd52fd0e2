import { Anchor } from '@mantine/core';
import { useCallback, useEffect, useState, type ReactNode, type RefObject } from 'react';
import { ApiError } from '../../../api/client.ts';
import { Notice } from '../../../ui/labels.tsx';
import { plainly } from '../../../ui/wording.ts';
import { placeOf } from '../draft/paths.ts';
import type { Draft } from '../draft/use-draft.ts';
import type { Problems } from '../fields/context.ts';
import { showField } from '../fields/show-field.ts';

const MOST_LISTED = 3;

/** The server's message starts with the path, which the field's label replaces. */
const atField = (message: string, [name]: string[]): string =>
  plainly(
    ['.', '[', ' ', ':'].some((next) => message.startsWith(name + next)) ? message.replace(/^\S+ /, '') : message,
  );

/** A problem that is about no field of the form has the path "". */
function problemsIn(error: Error | null): Problems {
  const listed = (error instanceof ApiError && error.details.errors) as { path?: string[]; message: string }[];
  if (!Array.isArray(listed) || listed.length === 0) return new Map(error ? [['', plainly(error.message)]] : []);
  return new Map(listed.map(({ path = [], message }) => [path.join('.'), atField(message, path)]));
}

/** Gives the server's errors by field, and a `set` that clears the errors of the field that it changes. */
export function useProblems(
  error: Error | null,
  setValue: Draft['set'],
  form: RefObject<HTMLFormElement | null>,
): { problems: Problems; set: Draft['set'] } {
  const [state, setState] = useState({ error, problems: problemsIn(error) });
  if (state.error !== error) setState({ error, problems: problemsIn(error) });
  useEffect(() => {
    const first = [...problemsIn(error).keys()].find(Boolean);
    if (first) void showField(form.current!, first);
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

export function SaveError(props: { draft: Draft; problems: Problems; onShow: (path: string) => void }): ReactNode {
  const { draft, problems, onShow } = props;
  if (problems.size === 0) return null;
  if (problems.size === 1 && problems.has('')) return <Notice tone="bad">{problems.get('')}</Notice>;
  return (
    <Notice tone="bad">
      Nothing was written.
      {[...problems].slice(0, MOST_LISTED).map(([path, message]) => (
        <div key={path}>
          {path && (
            <Anchor component="button" inherit c="inherit" underline="always" mr={6} onClick={() => onShow(path)}>
              {placeOf(draft.source.fields, draft.values, path).label}
            </Anchor>
          )}
          {message}
        </div>
      ))}
      {problems.size > MOST_LISTED && `And ${problems.size - MOST_LISTED} more.`}
    </Notice>
  );
}
