import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import type { Context } from 'koa';

const VALID_ID = /^[\w.:=+/@-]{1,128}$/;

/** Only a trusted proxy may choose the id, so that a client cannot pass its lines off as another request's. */
export function assignRequestId(ctx: Context): void {
  const given = ctx.app.proxy ? ctx.req.headers['x-request-id'] : undefined;
  const id = typeof given === 'string' && VALID_ID.test(given) ? given : randomUUID();
  ctx.state.requestId = id;
  ctx.res.setHeader('X-Request-Id', id);
}

/**
 * Counts requests whose clients still wait for an answer, or are reading one. It counts by socket, because a
 * pipelined response that never got its turn is not told when the socket closes.
 */
export class OpenRequests {
  count = 0;
  readonly #bySocket = new Map<Socket, number>();

  watch(socket: Socket): void {
    this.#bySocket.set(socket, 0);
    socket.once('close', () => {
      this.count -= this.#bySocket.get(socket) ?? 0;
      this.#bySocket.delete(socket);
    });
  }

  add({ req: { socket }, res }: Context): void {
    this.#change(socket, 1);
    res.on('finish', () => this.#change(socket, -1));
  }

  #change(socket: Socket, by: number): void {
    const open = this.#bySocket.get(socket);
    if (open === undefined) return;
    this.#bySocket.set(socket, open + by);
    this.count += by;
  }
}
