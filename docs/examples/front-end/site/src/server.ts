import { createServer, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { HTTPError } from '@strapi/client';
import { cached, revalidate } from './cache.js';
import { CMS_URL, getArticle, getMembersPage, listArticles, previewOf, signIn } from './cms.js';
import { articlePage, listPage, messagePage, signInPage } from './pages.js';

type Answer = [status: number, page?: string, headers?: Record<string, string>];

const [ARTICLES, FILES] = ['api::article.article', 'plugin::upload.file'];
const MAX_BODY_BYTES = 100_000;

const statusOf = (error: unknown): number => (error instanceof HTTPError ? error.response.status : 502);

async function startSession(form: URLSearchParams): Promise<Answer> {
  try {
    const jwt = await signIn(form.get('identifier') ?? '', form.get('password') ?? '');
    return [303, '', { Location: '/members', 'Set-Cookie': `member=${jwt}; Path=/; HttpOnly; SameSite=Lax` }];
  } catch (error) {
    if (statusOf(error) !== 400) throw error;
    return [400, signInPage('That name and password do not match.')];
  }
}

async function showMembersPage(cookies: string = ''): Promise<Answer> {
  const jwt = /(?:^|; )member=([\w.-]+)/.exec(cookies)?.[1];
  if (!jwt) return [200, signInPage()];
  try {
    const { username, note } = await getMembersPage(jwt);
    return [200, messagePage(`Hello, ${username}`, note)];
  } catch (error) {
    if (statusOf(error) !== 401) throw error;
    return [200, signInPage('Your session has ended.')];
  }
}

/** A preview is never cached, since it shows what the public may not see. */
async function showContent(url: URL): Promise<string | undefined> {
  const preview = previewOf(url);
  if (url.pathname === '/') {
    if (preview) return listPage(await listArticles(preview), url.search);
    return cached('/', [ARTICLES, FILES], async () => listPage(await listArticles()));
  }
  const id = /^\/articles\/(\w+)$/.exec(url.pathname)?.[1];
  if (!id) return undefined;
  if (preview) return articlePage(await getArticle(id, preview), url.search);
  return cached(url.pathname, [`${ARTICLES}:${id}`, `${ARTICLES}:*`, FILES], async () =>
    articlePage(await getArticle(id)),
  );
}

async function answer(request: IncomingMessage): Promise<Answer> {
  const url = new URL(request.url ?? '/', 'http://localhost');
  if (request.method === 'POST') {
    if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES)) return [413];
    const body = await text(request);
    if (url.pathname === '/revalidate') return [revalidate(body, request.headers) ? 204 : 401];
    if (url.pathname === '/sign-in') return startSession(new URLSearchParams(body));
  }
  if (url.pathname === '/members') return showMembersPage(request.headers.cookie);
  const page = await showContent(url);
  return page ? [200, page] : [404, messagePage('Not found', 'There is no such page.')];
}

function failure(error: unknown): Answer {
  const status = statusOf(error);
  if (status >= 500) console.error(error);
  return [status, messagePage('Sorry', status === 404 ? 'There is no such page.' : 'This page cannot be shown.')];
}

const port = Number(process.env.PORT ?? 3000);

createServer((request, response) => {
  void answer(request)
    .catch(failure)
    .then(([status, page, headers]) => {
      response.writeHead(status, {
        'Content-Type': 'text/html; charset=utf-8',
        'Content-Security-Policy': `frame-ancestors ${new URL(CMS_URL).origin}`,
        'Cache-Control': 'no-store',
        ...headers,
      });
      response.end(page);
    });
}).listen(port, '127.0.0.1', () => console.log(`The site is at http://127.0.0.1:${port}`));
