import { useSearchParams } from 'react-router';

type Setter = (name: string, value: string | null | undefined, options?: { replace?: boolean }) => void;

/** Keeps a screen's choices in its address, so that Back and a reload keep them. Setting one does not scroll the page. */
export function useAddress(): [query: Record<string, string | undefined>, set: Setter] {
  const [params, setParams] = useSearchParams();
  const set: Setter = (name, value, options) => {
    // A delayed call, as after typing, must not undo what was set in the meantime.
    const next = new URLSearchParams(location.search);
    if (value) next.set(name, value);
    else next.delete(name);
    setParams(next, { preventScrollReset: true, ...options });
  };
  return [Object.fromEntries(params), set];
}
