import type { Input, Path, Reply } from '#api';
import { shallowEqual } from '@mantine/hooks';
import { notifications } from '@mantine/notifications';
import {
  hashKey,
  MutationCache,
  QueryCache,
  QueryClient,
  useMutation,
  useQuery,
  type UseMutationResult,
  type UseQueryOptions,
  type UseQueryResult,
} from '@tanstack/react-query';
import { useRef } from 'react';
import { describeError } from '../ui/use-shown-error.ts';
import { changeSetOfRequest } from './change-set.ts';
import { ApiError, request, type Arguments } from './client.ts';
import { noteWrite } from './double-click.ts';

function checkSession(error: Error): void {
  if (error instanceof ApiError && error.status === 401) void queryClient.invalidateQueries({ queryKey: ['/session'] });
}

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: checkSession }),
  mutationCache: new MutationCache({ onMutate: noteWrite, onError: checkSession }),
  defaultOptions: {
    queries: {
      // What was read in one change set must never show in another, or outside it.
      queryKeyHashFn: (key) => hashKey([changeSetOfRequest(String(key[0])), key]),
      networkMode: 'always',
      retry: (count, error) => count < 2 && (error as ApiError).status === 0,
    },
    mutations: { networkMode: 'always', gcTime: 0 },
  },
});

type Options<Result> = Pick<
  UseQueryOptions<Result>,
  'enabled' | 'placeholderData' | 'refetchInterval' | 'refetchOnWindowFocus' | 'staleTime' | 'gcTime'
>;

export const useApi = <At extends Path>(
  path: At,
  ...[input, options]: Arguments<Input<At>, Options<Reply<At>>>
): UseQueryResult<Reply<At>> =>
  useQuery({
    queryKey: [path, input ?? {}],
    queryFn: ({ signal }) => request<Reply<At>>('GET', path, input, { signal }),
    ...options,
  });

/** Reads everything that is on screen again. */
export async function reloadScreen(): Promise<void> {
  // Invalidation waits for a first load instead of starting it again, though it may have been read before the change.
  const loading = queryClient
    .getQueryCache()
    .findAll({ fetchStatus: 'fetching', predicate: ({ state }) => state.data === undefined });
  await queryClient.invalidateQueries();
  await queryClient.invalidateQueries({ predicate: (query) => loading.includes(query) });
}

export interface ActionOptions<Result> {
  /** This notification is shown when the action succeeds. */
  done?: string;
  onSuccess?: (result: Result) => unknown;
  /** The caller shows `error` in place, so no notification does. */
  showsError?: boolean;
}

/** Runs a change, and then reloads everything that is on screen. Asking for it again while it is being sent does nothing. */
export function useAction<Variables = void, Result = unknown>(
  run: (variables: Variables) => Promise<Result>,
  { done, onSuccess, showsError }: ActionOptions<Result> = {},
): UseMutationResult<Result, Error, Variables> {
  // `isPending` is set only by the next render, which a second key press can precede.
  const sending = useRef<Variables[]>([]);
  const mutation = useMutation({
    async mutationFn(variables: Variables) {
      try {
        return await run(variables);
      } finally {
        sending.current = sending.current.filter((each) => each !== variables);
      }
    },
    async onSuccess(result) {
      if (done) notifications.show({ message: done });
      await onSuccess?.(result);
      await reloadScreen();
    },
    onError(error) {
      if (!showsError) notifications.show({ color: 'red', message: describeError(error), autoClose: 10_000 });
    },
  });
  function mutate(variables: Variables, options?: Parameters<typeof mutation.mutateAsync>[1]): void {
    if (sending.current.some((each) => shallowEqual(each, variables))) return;
    sending.current.push(variables);
    mutation.mutate(variables, options);
  }
  return { ...mutation, mutate } as UseMutationResult<Result, Error, Variables>;
}
