// A live site asks for the same pages again and again. Their replies are kept for as long as the database is unchanged.
import type { Context } from 'koa';
import { LRUCache } from 'lru-cache';
import { serialiseWithEtag, type MountedRoute, type Service } from '../kernel/index.ts';
import { currentChangeSet, MEGABYTE, remember, type ContentReads } from '../utils/index.ts';
import { keepsCore } from './core-methods.ts';
import { guardsOf, type Guards } from './guard.ts';
import type { Host } from './host.ts';

const MOST_BYTES = 16 * MEGABYTE;
const LARGEST_REPLY = MEGABYTE;
const MOST_ADDRESSES = 2000;
const LONGEST_ADDRESS = 4000;
/** Headers with these prefixes change what the Content API answers. */
const OWN_HEADER = /^(strapi|mortise)-/;

type Action = (this: Service, ctx: Context) => Promise<unknown>;

interface Reply {
  body: Buffer;
  etag: string;
  reads: ContentReads;
}

class ReplyCache {
  readonly #strapi: Host;
  readonly #callers = new WeakMap<Guards, number>();
  /** Only an address that was asked for before is worth the statement that reads the database's version. */
  readonly #asked = new LRUCache<string, true>({ max: MOST_ADDRESSES });
  /** All of these belong to `#version`. A reply that is still being read is shared too. */
  readonly #replies = new LRUCache<string, { reply: Promise<Reply | undefined> }>({ maxSize: MOST_BYTES });
  #version = '';
  #lastCaller = 0;

  constructor(strapi: Host) {
    this.#strapi = strapi;
  }

  async answer(ctx: Context, read: () => Promise<unknown>): Promise<unknown> {
    const guards = await guardsOf(this.#strapi, ctx.state.auth ?? {});
    const key = `${remember(this.#callers, guards, () => ++this.#lastCaller)} ${ctx.url}`;
    if (!this.#asked.get(key)) {
      this.#asked.set(key, true);
      return read();
    }
    // The version is read before the content, so a reply is never older than the version that it is kept under.
    const version = await this.#strapi.db.version();
    if (version !== this.#version) this.#replies.clear();
    this.#version = version;
    const kept = this.#replies.get(key);
    // An error may be the first caller's own, such as a time limit, so each of the others tries for itself.
    const reply = kept ? await kept.reply.catch(() => undefined) : await this.#fill(key, ctx, read);
    if (!reply) return kept && read();
    ctx.reads = reply.reads;
    ctx.type = 'application/json';
    ctx.set('ETag', reply.etag);
    return reply.body;
  }

  async #fill(key: string, ctx: Context, read: () => Promise<unknown>): Promise<Reply | undefined> {
    const entry = { reply: read().then((result) => (result == null ? undefined : serialise(ctx, result))) };
    this.#replies.set(key, entry, { size: key.length });
    let reply: Reply | undefined;
    try {
      return (reply = await entry.reply);
    } finally {
      if (this.#replies.peek(key) === entry) {
        this.#replies.delete(key);
        if (reply && reply.body.length <= LARGEST_REPLY)
          this.#replies.set(key, entry, { size: key.length + reply.body.length + Buffer.poolSize });
      }
    }
  }
}

const serialise = (ctx: Context, result: unknown): Reply => ({
  reads: ctx.reads as ContentReads,
  ...serialiseWithEtag(result),
});

const caches = new WeakMap<Host, ReplyCache>();

/** The router lists all its layers that match the path. One without methods is a middleware. */
const isOnlyLayer = (ctx: Context): boolean =>
  (ctx.matched as { methods: string[] }[]).filter(({ methods }) => methods.length === 0 || methods.includes('GET'))
    .length === 1;

const HELPERS = ['validateQuery', 'sanitizeQuery', 'sanitizeOutput', 'transformResponse'];

/** Whether the reply depends on nothing but the address, the caller's grants and the database, and no app code sees it. */
function isReusable(strapi: Host, uid: string, name: string, controller: Service, ctx: Context): boolean {
  const route = ctx.state?.route as MountedRoute | undefined;
  return (
    ctx.reads !== undefined &&
    route?.handler === `${uid}.${name}` &&
    !route.config.policies?.length &&
    !route.config.middlewares?.length &&
    !strapi.server.hasAppMiddleware &&
    isOnlyLayer(ctx) &&
    controller === strapi.controller(uid) &&
    keepsCore(controller, [name, ...HELPERS]) &&
    keepsCore(strapi.service(uid), [name, 'getFetchParams']) &&
    !strapi.content.interceptsReads(uid) &&
    !strapi.contentAPI.sanitizers.has('content-api.output') &&
    !ctx.state.auth?.rowLimits &&
    currentChangeSet() === undefined &&
    ctx.url.length <= LONGEST_ADDRESS &&
    !Object.keys(ctx.headers).some((header) => OWN_HEADER.test(header))
  );
}

/** Lets the actions of a core controller that read reuse their replies. */
export function withReplyCache<Actions extends object>(strapi: Host, uid: string, actions: Actions): Actions {
  const cache = remember(caches, strapi, () => new ReplyCache(strapi));
  const byName = actions as Record<string, Action | undefined>;
  for (const name of ['find', 'findOne']) {
    const action = byName[name];
    if (!action) continue;
    byName[name] = function (ctx) {
      if (!isReusable(strapi, uid, name, this, ctx)) return action.call(this, ctx);
      return cache.answer(ctx, () => action.call(this, ctx));
    };
  }
  return actions;
}
