import { isRecord, z, type ListedRoute } from 'mortise-cms/internal';
import type { Operation, Parameter } from './content-operations.ts';
import { REF_PREFIX, type NamedSchemas, type Schema } from './json-schema.ts';

type Shapes = Record<string, unknown>;

const isZod = (value: unknown): value is z.ZodType => typeof value === 'object' && value !== null && '_zod' in value;

function toSchema(schemas: NamedSchemas, declared: unknown, io: 'input' | 'output'): Schema {
  // The schemas of zod 3 cannot be converted, so they stand for any value.
  if (!isZod(declared)) return isRecord(declared) && !('_def' in declared) ? declared : {};
  const { $schema: _dialect, ...schema } = z.toJSONSchema(declared, { io, unrepresentable: 'any' });
  const text = JSON.stringify(schema);
  if (!text.includes('"$ref":"#')) return schema as Schema;
  // A schema that refers to its own parts needs a place in the document for those references to start from.
  return schemas.ref(
    'Custom',
    (name) => JSON.parse(text.replaceAll('"$ref":"#', `"$ref":"${REF_PREFIX}${name}`)),
    text,
  );
}

/** As in Strapi, a route may describe itself with zod schemas. Those replace what is known of its action. */
export function withDeclarations(schemas: NamedSchemas, route: ListedRoute, known: Operation): Operation {
  const { request = {}, response } = route;
  const parametersIn = (place: Parameter['in'], shapes: Shapes = {}): Parameter[] =>
    Object.entries(shapes).map(([name, shape]) => ({
      name,
      in: place,
      required: isZod(shape) && shape._zod.optin === undefined,
      schema: toSchema(schemas, shape, 'input'),
    }));
  const declared = [...parametersIn('path', request.params), ...parametersIn('query', request.query)];
  const kept = (known.parameters ?? []).filter(({ name }) => !request.query?.[name]);
  const bodies = Object.entries(request.body ?? {}).map(([type, shape]) => [type, toSchema(schemas, shape, 'input')]);
  const [status = 200] = Object.keys(known.replies ?? {});
  return {
    summary: known.summary,
    parameters: [...kept, ...declared],
    body: bodies.length > 0 ? Object.fromEntries(bodies) : known.body,
    replies: response ? { [status]: toSchema(schemas, response, 'output') } : known.replies,
  };
}
