import { STATUS_CODES } from 'node:http';
import { remember, type Core } from 'mortise-cms/internal';
import type { ApiView, Endpoint } from '../view.ts';
import { contentOperation, type Operation, type Parameter } from './content-operations.ts';
import { withDeclarations } from './declared-operation.ts';
import { INTEGER, NULL, objectOf, TEXT, type Schema } from './json-schema.ts';
import { ModelSchemas } from './model-schemas.ts';
import { namesIn, operationIdOf, shapeOf, templatesOf } from './paths.ts';
import { pluginOperations } from './plugin-operations.ts';

const EVERY_METHOD = ['get', 'post', 'put', 'patch', 'delete'];
const ERROR = objectOf(
  { error: objectOf({ status: INTEGER, name: TEXT, message: TEXT }, { details: {} }) },
  { data: NULL },
);

const contentOf = (byType: Record<string, Schema>): object =>
  Object.fromEntries(Object.entries(byType).map(([type, schema]) => [type, { schema }]));

function responsesOf({ replies }: Operation): object {
  const known = Object.entries(replies ?? {}).map(([status, schema]) => [
    status,
    { description: STATUS_CODES[status], ...(schema && { content: contentOf({ 'application/json': schema }) }) },
  ]);
  return {
    ...(replies ? Object.fromEntries(known) : { '2XX': { description: 'The route does not describe its reply.' } }),
    default: { $ref: '#/components/responses/Error' },
  };
}

/** `own` is the route's template, and `shared` is the one that the document has for that shape. */
function parametersOf({ core }: Endpoint, { parameters = [] }: Operation, own: string, shared: string): Parameter[] {
  const ownNames = namesIn(own);
  const inPath = namesIn(shared).map((name, index): Parameter => {
    const declared = parameters.find((one) => one.in === 'path' && one.name === ownNames[index]);
    const description = core && ownNames[index] === 'id' ? 'The documentId.' : undefined;
    return { name, in: 'path', required: true, description, schema: declared?.schema ?? TEXT };
  });
  return [...inPath, ...parameters.filter((one) => one.in !== 'path')];
}

function describe(endpoint: Endpoint, operation: Operation, method: string): object {
  const { route, action, origin, needsToken } = endpoint;
  const hasBody = !['get', 'head', 'delete', 'options'].includes(method);
  const undescribed = operation.summary ? undefined : { content: contentOf({ 'application/json': {} }) };
  const requestBody = operation.body ? { required: true, content: contentOf(operation.body) } : undescribed;
  return {
    tags: [origin ?? 'other'],
    summary: operation.summary ?? action,
    requestBody: hasBody ? requestBody : undefined,
    responses: responsesOf(operation),
    security: route.config.auth === false ? [] : [{ bearerAuth: [] }, ...(needsToken ? [] : [{}])],
  };
}

/** As in Strapi, paths leave out the API's prefix, which ends the server's URL. */
function pathsOf(strapi: Core.Strapi, schemas: ModelSchemas, prefix: string): object {
  const ofPlugins = pluginOperations(strapi, schemas);
  const paths: Record<string, Record<string, object>> = {};
  const [templates, ids] = [new Map<string, string>(), new Set<string>()];
  for (const endpoint of schemas.view.endpoints) {
    const { route, core, action = '' } = endpoint;
    const known = core ? contentOperation(schemas, core.model, core.action) : ofPlugins.get(action)?.();
    const operation = withDeclarations(schemas, route, known ?? {});
    const path = route.fullPath.slice(prefix.length);
    const given = route.method.trim().toLowerCase();
    for (const own of templatesOf(path))
      for (const method of given === 'all' ? EVERY_METHOD : [given]) {
        const shared = remember(templates, shapeOf(own), () => own);
        const item = (paths[shared] ??= {});
        // The router gives a request to the first route that matches.
        if (item[method]) continue;
        let operationId = operationIdOf(endpoint.origin, method, route.path);
        while (ids.has(operationId)) operationId += '_';
        ids.add(operationId);
        const parameters = parametersOf(endpoint, operation, own, shared);
        item[method] = { operationId, parameters, ...describe(endpoint, operation, method) };
      }
  }
  return paths;
}

export function buildDocument(strapi: Core.Strapi, view: ApiView): object {
  const { config } = strapi;
  const prefix = `/${config.get<string>('api.rest.prefix')}`.replace(/\/+/g, '/').replace(/\/$/, '');
  const schemas = new ModelSchemas(view);
  const error = schemas.ref('Error', () => ERROR);
  const paths = pathsOf(strapi, schemas, prefix);
  return {
    openapi: '3.1.0',
    info: { title: config.get('info.name') || 'Content API', version: config.get('info.version') || '1.0.0' },
    // Without a public URL, a relative one is right under any name that the server is reached by.
    servers: [{ url: config.get<string>('server.url', '').replace(/\/$/, '') + prefix || '/' }],
    paths,
    components: {
      schemas: schemas.build(),
      responses: { Error: { description: 'The request failed.', content: contentOf({ 'application/json': error }) } },
      securitySchemes: {
        bearerAuth: { type: 'http', scheme: 'bearer', description: "A Content API token, or a member's JWT." },
      },
    },
  };
}
