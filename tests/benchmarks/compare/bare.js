// Answers the echo tool's call as a server must at the least: it parses the request and writes the reply.
import Koa from 'koa';
import getRawBody from 'raw-body';

new Koa()
  .use(async (ctx) => {
    if (ctx.method !== 'POST') return void (ctx.status = 204);
    const { id, params } = JSON.parse(await getRawBody(ctx.req, 'utf8'));
    const content = [{ type: 'text', text: JSON.stringify(params.arguments) }];
    ctx.body = { jsonrpc: '2.0', id, result: { content, structuredContent: params.arguments } };
  })
  .listen(Number(process.env.PORT), '127.0.0.1');
