import type { Input, Path, Reply } from '#api';
import { changeSetOfRequest } from './change-set.ts';

export class ApiError extends Error {
  constructor(
    message: string,
    /** The status is 0 when the server did not answer. */
    readonly status: number,
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

interface Options {
  signal?: AbortSignal;
  /** A request with a file is sent as a multipart form. */
  file?: File;
  /** This replaces the change set in the address. Null means none. */
  changeSet?: string | null;
  /** The server refuses the save if what it changes no longer has this version. */
  version?: string;
}

/** The input may be left out where none of it is required. */
export type Arguments<Given, More> = object extends Given
  ? [input?: Given, options?: More]
  : [input: Given, options?: More];

function formOf(values: object, file: File): FormData {
  const form = new FormData();
  for (const [name, value] of Object.entries(values)) if (value != null) form.set(name, String(value));
  form.set('file', file);
  return form;
}

/** Screens call `api`, which checks the types. This is for hooks that are generic over the path. */
export async function request<Result>(
  method: string,
  path: string,
  input: object = {},
  { signal, file, version, changeSet = changeSetOfRequest(path) }: Options = {},
): Promise<Result> {
  const rest = new Map(Object.entries(input));
  const filled = path.replaceAll(/:(\w+)/g, (_match, name: string) => {
    const value = encodeURIComponent(rest.get(name));
    rest.delete(name);
    return value;
  });
  const url = new URL(`_api${filled}`, document.baseURI);
  const hasBody = method === 'POST' || method === 'PUT';
  for (const [name, value] of hasBody ? [] : rest) if (value != null && value !== '') url.searchParams.set(name, value);
  const isJson = hasBody && !file;
  const values = Object.fromEntries(rest);
  const response = await fetch(url, {
    method,
    signal,
    // A tab that is closing must still be able to release its lease.
    keepalive: method === 'DELETE',
    headers: {
      'X-Mortise-Panel': '1',
      ...(changeSet && { 'X-Mortise-Change-Set': encodeURIComponent(changeSet) }),
      ...(version && { 'X-Mortise-Version': version }),
      ...(isJson && { 'Content-Type': 'application/json' }),
    },
    body: isJson ? JSON.stringify(values) : file && formOf(values, file),
  }).catch(() => {
    throw new ApiError('The server did not answer. Check your connection and try again.', 0);
  });
  if (response.ok) return (await response.json()) as Result;
  // A proxy's error page is not JSON.
  const { error } = (await response.json().catch(() => ({}))) as { error?: Partial<ApiError> };
  throw new ApiError(error?.message ?? `The server answered ${response.status}.`, response.status, error?.details);
}

type Call<Method> = <At extends Path<Method>>(
  path: At,
  ...rest: Arguments<Input<At, Method>, Options>
) => Promise<Reply<At, Method>>;

const call = <Method extends string>(method: Method): Call<Method> => request.bind(null, method) as never;

/** For example, `api.put('/users/:id', { id, email })` fills in the id and sends the rest as the body. */
export const api = { get: call('GET'), post: call('POST'), put: call('PUT'), delete: call('DELETE') };
