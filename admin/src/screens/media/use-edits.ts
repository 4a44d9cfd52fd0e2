import type { Asset, Input } from '#api';
import { useLocalStorage } from '@mantine/hooks';
import { useAdmin } from '../../api/admin.ts';
import { unsavedKey } from '../../api/unsaved.ts';

export interface Point {
  x: number;
  y: number;
}

const CENTRE: Point = { x: 50, y: 50 };

/** Each translation of the alternative text is a field of its own, named `text:` and its locale. */
export interface Values extends Record<`text:${string}`, string | undefined> {
  name: string;
  alternativeText: string;
  caption: string;
  folder: number | null;
  focalPoint: Point;
}

export type FieldName = keyof Values;

/** `base` is what the field held when this person began to change it. */
type Changed = Partial<Record<FieldName, { value: unknown; base: unknown }>>;

export interface Edits {
  values: Values;
  isDirty: boolean;
  set: <Name extends FieldName>(name: Name, value: Values[Name]) => void;
  /** Lists the fields that someone else has changed too, in that state of the file. */
  conflictsWith: (asset: Asset) => FieldName[];
  resolve: (name: FieldName, keep: 'mine' | 'theirs') => void;
  clear: () => void;
  /** This has only the fields that this person changed. */
  changes: Omit<Input<'/media/:id', 'PUT'>, 'id'>;
}

export function valuesOf(asset: Asset): Values {
  const translations = Object.entries((asset.alternativeTexts ?? {}) as Record<string, string>);
  const { x = CENTRE.x, y = CENTRE.y } = (asset.focalPoint ?? {}) as Partial<Point>;
  return {
    ...Object.fromEntries(translations.map(([code, text]) => [`text:${code}`, text])),
    name: asset.name,
    alternativeText: asset.alternativeText ?? '',
    caption: asset.caption ?? '',
    folder: asset.folder?.id ?? null,
    focalPoint: { x, y },
  };
}

const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a ?? '') === JSON.stringify(b ?? '');

/** Lays a person's unsaved changes over the file. The browser keeps them, so they outlast Back, a reload or a crash. */
export function useEdits(asset: Asset): Edits {
  const [stored, store, clear] = useLocalStorage<{ at: number; changed: Changed } | undefined>({
    key: unsavedKey(useAdmin(), 'media', asset.documentId),
    getInitialValueInEffect: false,
    sync: false,
  });
  const changed = stored?.changed ?? {};
  const saved = valuesOf(asset);
  const names = (Object.keys(changed) as FieldName[]).filter((name) => !isSame(changed[name]!.value, saved[name]));
  const entries = names.map((name) => [name, changed[name]!.value] as const);
  const translations = entries.filter(([name]) => name.startsWith('text:'));

  function write(name: FieldName, value: unknown, base: unknown): void {
    const { [name]: _earlier, ...others } = changed;
    const next = isSame(value, saved[name]) ? others : { ...others, [name]: { value, base: base ?? null } };
    if (Object.keys(next).length > 0) store({ at: Date.now(), changed: next });
    else clear();
  }

  return {
    values: { ...saved, ...Object.fromEntries(entries) },
    isDirty: names.length > 0,
    set: (name, value) => write(name, value, names.includes(name) ? changed[name]!.base : saved[name]),
    conflictsWith: (other) =>
      names.filter((name) => !Object.values(changed[name]!).some((known) => isSame(known, valuesOf(other)[name]))),
    resolve: (name, keep) => write(name, keep === 'mine' ? changed[name]!.value : saved[name], saved[name]),
    clear,
    changes: {
      ...Object.fromEntries(entries.filter((entry) => !translations.includes(entry))),
      ...(translations.length > 0 && {
        alternativeTexts: Object.fromEntries(translations.map(([name, text]) => [name.slice(5), text as string])),
      }),
    },
  };
}
