import type { FieldSpec, Values } from '#api';
import { roundedNumberIn } from '../../../../../packages/content/compare/exact-json.ts';
import { ApiError } from '../../../api/client.ts';
import { componentOf, entriesOf, isSame, newItem, type Entry } from './values.ts';

function parseJson(text: string, path: string[]): unknown {
  function refuse(problem: string): never {
    const message = `${path.join('.')} ${problem}`;
    throw new ApiError(message, 400, { errors: [{ path, message }] });
  }
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    const place = /line \d+ column \d+/.exec((error as Error).message)?.[0];
    refuse(`must be JSON.${place ? ` Look at ${place}.` : ''}`);
  }
  const rounded = roundedNumberIn(text);
  return rounded
    ? refuse(`has the number ${rounded}, which is too long to be stored exactly. Put it in quotes.`)
    : value;
}

function scalarToData({ type }: FieldSpec, value: unknown, path: string[]): unknown {
  if (typeof value !== 'string') return value;
  if ((type === 'json' ? value.trim() : value) === '') return null;
  if (type === 'datetime' || type === 'timestamp') return new Date(value).toJSON() ?? value;
  return type === 'json' ? parseJson(value, path) : value;
}

const identityOf = ({ documentId, locale }: Entry): Values => ({ documentId, locale: locale ?? undefined });

/**
 * Links are sent as steps, since a whole list would drop those that were not loaded or were added from the other side.
 */
function linkChanges(before: Entry[], after: Entry[]): Values {
  const [had, has] = [before, after].map((list) => new Set(list.map(({ __key }) => __key)));
  const added = after.filter(({ __key }) => !had!.has(__key));
  const order = [...before.filter(({ __key }) => has!.has(__key)), ...added];
  const connect = added.map(identityOf);
  after.forEach((wanted, index) => {
    if (order[index]!.__key === wanted.__key) return;
    connect.push({ ...identityOf(wanted), position: { before: identityOf(order[index]!) } });
    order.splice(
      index,
      0,
      ...order.splice(
        order.findIndex(({ __key }) => __key === wanted.__key),
        1,
      ),
    );
  });
  return { connect, disconnect: before.filter(({ __key }) => !has!.has(__key)).map(identityOf) };
}

function fieldChange(field: FieldSpec, before: unknown, after: unknown, path: string[]): unknown {
  const [earlier, entries] = [entriesOf(before), entriesOf(after)];
  if (field.link) return field.many ? linkChanges(earlier, entries) : entries[0] ? identityOf(entries[0]) : null;
  if (!field.components) return scalarToData(field, after, path);
  const saved = new Map(earlier.map((item) => [item.__key, item]));
  const items = entries.map((item, index) => {
    const component = componentOf(field, item);
    const was = saved.get(item.__key);
    const changes = changesOf(
      component.fields,
      was ?? newItem(component),
      item,
      field.many ? [...path, String(index)] : path,
    );
    return { id: was?.id, __component: component.uid, ...changes };
  });
  return field.many ? items : (items[0] ?? null);
}

/** Builds the `data` of a save from what differs. Unchanged component items are sent as their id alone. */
export function changesOf(fields: readonly FieldSpec[], before: Values, after: Values, path: string[] = []): Values {
  const changed = fields.filter(({ name }) => name in after && !isSame(before[name], after[name]));
  return Object.fromEntries(
    changed.map((field) => {
      const { name } = field;
      return [name, fieldChange(field, before[name], after[name], [...path, name])];
    }),
  );
}
