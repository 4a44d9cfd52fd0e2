import type { Input, Path, Reply } from '#api';
import { Button, Group, Pagination, Text, TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { useInfiniteQuery } from '@tanstack/react-query';
import { Search } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { request } from '../api/client.ts';
import { counted } from './format.ts';

export const TYPING_PAUSE_MS = 250;

type Settings = Record<string, string | undefined>;

/** Holds a list's search, order, page and the like. Changing anything but the page goes back to the first page. */
export interface ListState {
  query: Settings;
  update: (changes: Settings) => void;
}

export function useListStateInUrl(): ListState {
  const [params, setParams] = useSearchParams();
  const query = Object.fromEntries(params);
  function update(changes: Settings): void {
    // A delayed call, as after typing, must not undo what was set in the meantime.
    const current = Object.fromEntries(new URLSearchParams(location.search));
    const entries = Object.entries({ ...current, page: '', ...changes }).filter(([, value]) => value);
    setParams(entries, { replace: 'q' in changes });
  }
  return { query, update };
}

export function useListState(): ListState {
  const [query, setQuery] = useState<Settings>({});
  return { query, update: (changes) => setQuery({ ...query, page: '', ...changes }) };
}

export function SearchBox({ label, listing }: { label: string; listing: ListState }): ReactNode {
  /** This holds text that is typed but not yet searched for. */
  const [typed, setTyped] = useState<string | null>(null);
  const { q = '' } = listing.query;
  if (typed === q) setTyped(null);
  const search = useDebouncedCallback((text: string) => listing.update({ q: text }), TYPING_PAUSE_MS);
  return (
    <TextInput
      type="search"
      flex="1 1 14rem"
      aria-label={label}
      placeholder={label}
      leftSection={<Search size={16} />}
      value={typed ?? q}
      onChange={({ target }) => {
        setTyped(target.value);
        search(target.value);
      }}
    />
  );
}

interface PagerProps {
  listing: ListState;
  noun: string;
  total: number;
  pageCount: number;
  /** Counting stopped at `total`. This is shown beside it, and offers to count the rest. */
  more?: ReactNode;
}

export function Pager({ listing, noun, total, pageCount, more }: PagerProps): ReactNode {
  const page = Number(listing.query.page) || 1;
  if (total === 0) return null;
  return (
    <Group justify="space-between" gap="xs">
      <Text size="sm" c="dimmed" role="status">
        {more ? `More than ${counted(total, noun)} ` : counted(total, noun)}
        {more}
      </Text>
      {(pageCount > 1 || page > 1) && (
        <Pagination
          size="sm"
          total={pageCount}
          value={page}
          onChange={(next) => listing.update({ page: String(next) })}
          getControlProps={(name) => ({ 'aria-label': `${name} page` })}
        />
      )}
    </Group>
  );
}

interface PagedQuery<Page> {
  query: { data: Page[] | undefined; error: Error | null; refetch: () => unknown };
  /** This button loads the next page, while there is one. */
  more: ReactNode;
}

/** Loads a list page by page, newest first. `cursor` names the parameter that takes a page's `next`. */
export function usePagedApi<At extends Path>(
  path: At,
  query: Input<At>,
  cursor: keyof Input<At>,
): PagedQuery<Reply<At>> {
  const { data, error, refetch, hasNextPage, fetchNextPage, isFetchingNextPage } = useInfiniteQuery({
    queryKey: [path, query],
    queryFn: ({ pageParam, signal }) => request<Reply<At>>('GET', path, { ...query, [cursor]: pageParam }, { signal }),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => (page as { next?: number }).next,
    gcTime: 0,
  });
  const more = hasNextPage && (
    <Group justify="center" p="xs">
      <Button variant="default" size="xs" loading={isFetchingNextPage} onClick={() => void fetchNextPage()}>
        Show older
      </Button>
    </Group>
  );
  return { query: { data: data?.pages, error, refetch }, more };
}
