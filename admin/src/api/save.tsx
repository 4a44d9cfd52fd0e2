import type { UseMutationResult } from '@tanstack/react-query';
import { createContext, use, useState, type ReactNode } from 'react';
import { ApiError } from './client.ts';
import { reloadScreen, useAction, type ActionOptions } from './queries.ts';

const ReloadContext = createContext<(() => Promise<void>) | undefined>(undefined);

/** Lets the form inside start again from what is stored now. It must get its record from a query, not from a copy. */
export function Reloadable({ children }: { children: ReactNode }): ReactNode {
  const [loads, setLoads] = useState(0);
  async function reload(): Promise<void> {
    await reloadScreen();
    // Queries tell their components in a task of their own, which must run first.
    setTimeout(() => setLoads((count) => count + 1));
  }
  return (
    <ReloadContext key={loads} value={reload}>
      {children}
    </ReloadContext>
  );
}

/** These are the ways on after the server has refused a stale save. */
export interface Stale {
  reload: () => void;
  overwrite: () => void;
}

type Save<Result> = Pick<UseMutationResult<Result>, 'data' | 'error' | 'isPending'> & {
  submit: () => void;
  stale: Stale | undefined;
};

/**
 * Saves a form inside `Reloadable`. `send` must pass its argument to the request as options. That names the version
 * which the form was opened with, or last saved, whatever has been loaded since.
 */
export function useSave<Result>(
  record: { version?: string } | undefined,
  send: (options: { version?: string }) => Promise<Result>,
  { done, onSuccess }: ActionOptions<Result>,
): Save<Result> {
  const reload = use(ReloadContext)!;
  const [version, setVersion] = useState(record?.version);
  const { data, error, isPending, mutate } = useAction(send, {
    done,
    showsError: true,
    onSuccess(reply) {
      setVersion((reply as typeof record)?.version);
      return onSuccess?.(reply);
    },
  });
  const isStale = error instanceof ApiError && error.details.isStale;
  const stale = isStale ? { reload: () => void reload(), overwrite: () => mutate({}) } : undefined;
  return { data, error, isPending, stale, submit: () => mutate({ version }) };
}
