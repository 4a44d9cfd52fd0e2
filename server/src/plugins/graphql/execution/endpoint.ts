// Serves GraphQL over HTTP, with the requests and replies that clients of Apollo Server expect.
import { hash } from 'node:crypto';
import { getVariableValues, type GraphQLError, type GraphQLFormattedError, type GraphQLSchema } from 'graphql';
import { LRUCache } from 'lru-cache';
import { isRecord, type Core } from 'mortise-cms/internal';
import { LIMITS, settingsOf } from '../config.ts';
import type { App } from '../content/caller.ts';
import type { Loose } from '../services/extension.ts';
import { Document } from './document.ts';
import { formatError, RequestError } from './errors.ts';
import { Execution, type Spent } from './execute.ts';

interface Reply {
  errors?: GraphQLFormattedError[];
  data?: unknown;
}

/** The parsed queries that are kept weigh this much in all. A unit of `weight` takes about a hundred bytes. */
const CACHED_WEIGHT = 500_000;
const PERSISTED_CHARACTERS = 2_500_000;
const PREFLIGHT_HEADERS = ['x-apollo-operation-name', 'apollo-require-preflight'];
const FORM_TYPES = ['', 'application/x-www-form-urlencoded', 'multipart/form-data', 'text/plain'];
const LANDING_PAGE =
  '<!doctype html><html lang="en"><title>GraphQL</title><main><h1>GraphQL</h1>' +
  '<p>Point a GraphQL client at this address, or POST JSON such as <code>{ "query": "{ __typename }" }</code> to it.</main>';

const badRequest = (message: string, status?: number): RequestError => new RequestError('BAD_REQUEST', message, status);

function objectIn(request: Loose, name: string): Record<string, Loose> {
  let value: unknown = request[name] || {};
  try {
    if (typeof value === 'string') value = JSON.parse(value) ?? {};
  } catch {
    // The next line refuses the text.
  }
  if (!isRecord(value)) throw badRequest(`"${name}" must be a JSON object.`);
  return value;
}

export class Endpoint {
  readonly schema: GraphQLSchema;
  readonly #app: App;
  readonly #documents = new LRUCache<string, Document>({
    max: 500,
    maxSize: CACHED_WEIGHT,
    sizeCalculation: ({ weight }) => weight,
  });
  readonly #persisted = new LRUCache<string, string>({
    max: 2000,
    maxSize: PERSISTED_CHARACTERS,
    sizeCalculation: (text) => text.length,
  });

  constructor(strapi: Core.Strapi, schema: GraphQLSchema) {
    this.schema = schema;
    this.#app = { strapi, settings: settingsOf(strapi) };
  }

  async serve(ctx: Core.Context): Promise<void> {
    if (ctx.method === 'GET' && !ctx.querystring && ctx.get('accept').includes('text/html') && this.#hasLandingPage()) {
      ctx.body = LANDING_PAGE;
      return;
    }
    const spent = { cost: 0, size: 0 };
    let body: Reply | Reply[];
    try {
      const given = this.#requestsOf(ctx);
      if (!Array.isArray(given)) body = await this.#run(ctx, given, spent);
      else {
        body = [];
        for (const one of given) body.push(await this.#run(ctx, one, spent).catch((error) => this.#refusal(error)));
      }
      ctx.status = 200;
    } catch (error) {
      body = this.#refusal(error);
      ctx.status = (error as RequestError).status;
    }
    if (!ctx.res.hasHeader('Cache-Control')) ctx.set('Cache-Control', 'no-store');
    ctx.body = body;
  }

  #hasLandingPage(): boolean {
    const { landingPage = process.env.NODE_ENV !== 'production', playgroundAlways } = this.#app.settings;
    return Boolean(
      playgroundAlways || (typeof landingPage === 'function' ? landingPage(this.#app.strapi) : landingPage),
    );
  }

  #requestsOf(ctx: Core.Context): unknown {
    const { csrfPrevention, allowBatchedHttpRequests } = this.#app.settings.apolloServer;
    if (ctx.method !== 'GET' && ctx.method !== 'POST') {
      ctx.set('Allow', 'GET, POST');
      throw badRequest('Send GraphQL with GET or POST.', 405);
    }
    // A browser sends a form or a plain GET to another site without asking it first.
    const headers = (typeof csrfPrevention === 'object' && csrfPrevention.requestHeaders) || PREFLIGHT_HEADERS;
    if (
      csrfPrevention &&
      FORM_TYPES.includes(ctx.request.type.trim().toLowerCase()) &&
      !headers.some((name) => ctx.get(name))
    )
      throw badRequest(
        `This could be a cross-site request. Send Content-Type: application/json, or one of: ${headers.join(', ')}.`,
      );
    const given: unknown =
      ctx.method === 'GET' ? Object.fromEntries(new URLSearchParams(ctx.querystring)) : ctx.request.body;
    if (!Array.isArray(given)) return given;
    if (!allowBatchedHttpRequests) throw badRequest('Operation batching disabled.');
    if (given.length === 0 || given.length > LIMITS.batch)
      throw badRequest(`A batch must have 1 to ${LIMITS.batch} operations.`);
    return given;
  }

  /** A client may send the hash of a query in place of its text, and sends both if the hash is not known. */
  #textOf(request: Loose): string {
    const { query } = request;
    const sha256: unknown = objectIn(request, 'extensions').persistedQuery?.sha256Hash;
    const hasText = typeof query === 'string' && query !== '';
    if (typeof sha256 !== 'string') {
      if (hasText) return query;
      throw badRequest('The request has no query. Send JSON such as { "query": "{ __typename }" }.');
    }
    if (this.#app.settings.apolloServer.persistedQueries === false)
      throw new RequestError('PERSISTED_QUERY_NOT_SUPPORTED', 'PersistedQueryNotSupported', 200);
    if (hasText && hash('sha256', query) !== sha256) throw badRequest('The hash is not that of the query.');
    if (hasText) this.#persisted.set(sha256, query);
    const text = hasText ? query : this.#persisted.get(sha256);
    if (!text) throw new RequestError('PERSISTED_QUERY_NOT_FOUND', 'PersistedQueryNotFound', 200);
    return text;
  }

  async #run(ctx: Core.Context, given: unknown, spent: Spent): Promise<Reply> {
    const [app, schema, request] = [this.#app, this.schema, isRecord(given) ? given : {}];
    const text = this.#textOf(request);
    let document = this.#documents.get(text);
    if (!document) this.#documents.set(text, (document = new Document(schema, app.settings, text)));
    const operation = document.operation(
      typeof request.operationName === 'string' ? request.operationName || undefined : undefined,
    );
    if (operation.operation === 'mutation') this.#checkMayWrite(ctx);
    const { coerced: variables, errors } = getVariableValues(
      schema,
      operation.variableDefinitions ?? [],
      objectIn(request, 'variables'),
      { maxErrors: 50 },
    );
    if (errors) throw new RequestError('BAD_USER_INPUT', errors);
    const context = { state: ctx.state, koaContext: ctx };
    const execution = new Execution({ app, schema, document, operation, variables, context, spent });
    const data = await execution.run(document.plan(operation, variables));
    return execution.errors.length > 0 ? { errors: this.#format(execution.errors), data } : { data };
  }

  #checkMayWrite(ctx: Core.Context): void {
    if (ctx.method === 'GET') {
      ctx.set('Allow', 'POST');
      throw badRequest('Send a mutation with POST.', 405);
    }
    if (ctx.get('Mortise-Change-Set'))
      throw new RequestError(
        'FORBIDDEN',
        'A preview of a change set can only be read. Send mutations without Mortise-Change-Set.',
        403,
      );
  }

  #refusal(error: unknown): Reply {
    if (error instanceof RequestError) return { errors: this.#format(error.errors) };
    throw error;
  }

  #format(errors: readonly GraphQLError[]): GraphQLFormattedError[] {
    const { formatError: own, hideSchemaDetailsFromClientErrors: hides } = this.#app.settings.apolloServer;
    return errors.map((error) => {
      let formatted = formatError(this.#app.strapi, error);
      if (hides) formatted = { ...formatted, message: formatted.message.replace(/ ?Did you mean.*\?$/, '') };
      return own ? own(formatted, error) : formatted;
    });
  }
}
