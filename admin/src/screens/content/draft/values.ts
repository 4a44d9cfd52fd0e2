import type { ComponentSpec, FieldSpec, Values } from '#api';
import { randomId } from '@mantine/hooks';
import { sameValue } from '../../../../../packages/content/compare/difference.ts';
import { localTime } from '../../../ui/format.ts';

/**
 * In the form, a scalar is the text of its input, but for booleans and blocks. Relations, files and components are
 * lists of entries, also where the field takes only one.
 */
export interface Entry extends Values {
  /** A component item has no id until it is saved. */
  id?: number;
  __component?: string;
  /** The key identifies the entry while it is edited and moved. */
  __key: string;
}

export const entriesOf = (value: unknown): Entry[] => (value ?? []) as Entry[];

export const isList = ({ link, components }: FieldSpec): boolean => Boolean(link ?? components);

export const isSame = (a: unknown, b: unknown): boolean => sameValue(a, b);

export const componentOf = ({ components }: FieldSpec, item: Values): ComponentSpec =>
  components!.find(({ uid }) => uid === item.__component) ?? components![0]!;

export const asLink = (target: object): Entry => {
  const { documentId, locale } = target as { documentId: string; locale?: string | null };
  return { ...target, __key: `${documentId} ${locale ?? ''}` };
};

export const newItem = ({ uid, fields, defaults }: ComponentSpec): Entry => ({
  ...toForm(fields, defaults),
  __component: uid,
  __key: randomId('new '),
});

/** An input shows seconds only when there are some. */
const shortTime = (text: string): string => text.replace(/(:00)?\.000$/, '');

function scalarToForm({ type }: FieldSpec, value: unknown): unknown {
  if (type === 'boolean' || type === 'blocks') return value ?? null;
  if (value == null) return '';
  if (type === 'json') return JSON.stringify(value, null, 2);
  const text = String(value as string | number);
  if (type === 'datetime' || type === 'timestamp')
    return shortTime(localTime(new Date(type === 'datetime' ? text : Number(text))));
  return type === 'time' ? shortTime(text) : text;
}

/** `sent` is the form that was saved as these values. Its items keep their keys, and so their focus. */
export function toForm(fields: readonly FieldSpec[], values: Values, sent?: Values): Values {
  function valueOf(field: FieldSpec): unknown {
    const value = values[field.name];
    if (!isList(field)) return scalarToForm(field, value);
    const entries = entriesOf([value ?? []].flat());
    if (field.link) return entries.map(asLink);
    return entries.map((item, index): Entry => {
      const { uid, fields: inner } = componentOf(field, item);
      const earlier = entriesOf(sent?.[field.name]);
      const twin = earlier.find(
        (other, place) => other.__component === uid && (other.id ? other.id === item.id : place === index),
      );
      return { ...toForm(inner, item, twin), id: item.id, __component: uid, __key: twin?.__key ?? `${uid} ${item.id}` };
    });
  }
  return Object.fromEntries(fields.map((field) => [field.name, valueOf(field)]));
}

/**
 * Copies the values that a new document or locale can take over. A slug is made anew, and a link that only one document can
 * hold stays with the original.
 */
export function copyOf(fields: readonly FieldSpec[], values: Values, keepsLink: (field: FieldSpec) => boolean): Values {
  const copied = fields.filter((field) => {
    if (!field.editable || !(field.name in values) || field.type === 'password') return false;
    return field.link ? !field.link.exclusive && !field.link.inverse && keepsLink(field) : !field.targetField;
  });
  const copyItem = (field: FieldSpec, item: Entry): Entry => {
    const component = componentOf(field, item);
    return { ...newItem(component), ...copyOf(component.fields, item, keepsLink) };
  };
  return Object.fromEntries(
    copied.map((field) => {
      const value = values[field.name];
      return [field.name, field.components ? entriesOf(value).map((item) => copyItem(field, item)) : value];
    }),
  );
}

/** Copies the values with one replaced. The rest is shared, so that only the fields along the path render again. */
export function withValue<Holder>(holder: Holder, [step, ...rest]: string[], value: unknown): Holder {
  if (step === undefined) return value as Holder;
  if (Array.isArray(holder)) return holder.with(Number(step), withValue(holder[Number(step)], rest, value)) as Holder;
  return { ...holder, [step]: withValue((holder as Values)[step], rest, value) };
}
