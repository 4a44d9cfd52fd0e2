import type { FieldSpec, Values } from '#api';
import { randomId } from '@mantine/hooks';
import { useEffect, useRef, useState } from 'react';
import { useAdmin } from '../../../api/admin.ts';
import { unsavedKey, withStorage } from '../../../api/unsaved.ts';
import { editedFields, type Attempts, type Draft, type Edits } from './use-draft.ts';

/** This holds only the fields that were edited. */
interface Stored {
  at: number;
  version: number | null;
  base: Values;
  values: Values;
  attempts?: Attempts;
}

export interface Backup {
  /** Another form of this admin, for the same document, did not save this. */
  found: (Stored & { key: string }) | undefined;
  restore: () => void;
  dismiss: () => void;
  /** Forgets the edits of this form. */
  clear: () => void;
}

function newestUnder(prefix: string, ownKey: string): Backup['found'] {
  return withStorage(
    (storage) =>
      Object.keys(storage)
        .filter((key) => key.startsWith(prefix) && key !== ownKey)
        .map((key) => ({ ...(JSON.parse(storage.getItem(key)!) as Stored), key }))
        .sort((a, b) => b.at - a.at)[0],
  );
}

const passwordsIn = (fields: readonly FieldSpec[]): string[] =>
  fields.flatMap(({ name, type, components = [] }) =>
    type === 'password' ? name : components.flatMap((component) => passwordsIn(component.fields)),
  );

function serialize(edits: Edits): string {
  const { source, base, values, attempts } = edits;
  const edited = [values, ...(attempts?.sent ?? [])].flatMap((one) => editedFields({ source, base, values: one }));
  const pick = (all: Values): Values => Object.fromEntries(edited.map((name) => [name, all[name]]));
  const passwords = passwordsIn(source.fields);
  const safe = (all: Values): Values =>
    JSON.parse(JSON.stringify(pick(all), (name, value: unknown) => (passwords.includes(name) ? '' : value))) as Values;
  return JSON.stringify({
    at: Date.now(),
    version: source.saved?.version ?? null,
    base: safe(base),
    values: safe(values),
    attempts: attempts && { key: attempts.key, sent: attempts.sent.map(safe) },
  } satisfies Stored);
}

/** The edits get back the version that they were made to, so that a save still meets what others changed since. */
function restored({ source, base, values }: Edits, stored: Stored): Partial<Edits> {
  const { version, attempts } = stored;
  return {
    source: { ...source, saved: source.saved && version !== null ? { ...source.saved, version } : null },
    base: { ...base, ...stored.base },
    values: { ...values, ...stored.values },
    attempts: attempts && { key: attempts.key, sent: attempts.sent.map((sent) => ({ ...base, ...sent })) },
  };
}

/** Keeps unsaved edits in the browser's storage, and finds those that a crashed or closed tab left there. */
export function useBackup(uid: string, draft: Draft): Backup {
  const admin = useAdmin();
  const { source, base, values, attempts, isDirty } = draft;
  const [formId] = useState(() => randomId(''));
  const prefix = unsavedKey(admin, uid, source.documentId, source.locale);
  const key = prefix + formId;
  const [found, setFound] = useState(() => newestUnder(prefix, key));
  // The key changes with a new document's first save, and on entering a change set.
  const lastKey = useRef(key);

  useEffect(() => {
    withStorage((storage) => {
      storage.removeItem(lastKey.current);
      lastKey.current = key;
      if (isDirty) storage.setItem(key, serialize({ source, base, values, attempts }));
    });
  }, [key, isDirty, source, base, values, attempts]);

  function dismiss(): void {
    withStorage((storage) => storage.removeItem(found!.key));
    setFound(newestUnder(prefix, key));
  }
  return {
    found: found?.key.startsWith(prefix) ? found : undefined,
    dismiss,
    restore() {
      draft.update((now) => restored(now, found!));
      dismiss();
    },
    clear: () => withStorage((storage) => storage.removeItem(key)),
  };
}
