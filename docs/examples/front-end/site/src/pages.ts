import { CMS_URL, type Article, type Image, type Teaser } from './cms.js';

const escape = (text: string | null): string => (text ?? '').replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

/** In a preview, each text ends in the invisible characters of its source map, which a title should not have. */
const withoutSourceMap = (text: string | null): string =>
  (text ?? '').replace(/(\u200b|\u200c|\u200d|\ufeff){4,}$/, '');

/** This lets the editor refresh the page, and open the field that is clicked. Only the panel's messages are trusted. */
const PREVIEW_SCRIPT = `<script>
  const panel = ${JSON.stringify(new URL(CMS_URL).origin)};
  addEventListener('message', ({ origin, data }) => {
    if (origin !== panel) return;
    if (data.type === 'strapiUpdate') location.reload();
    if (data.type === 'strapiScript')
      document.head.append(Object.assign(document.createElement('script'), { text: data.payload.script }));
  });
  if (parent !== window) parent.postMessage({ type: 'previewReady' }, panel);
</script>`;

/** `previewQuery` is the query of a preview's address. Links keep it, so that the reader stays in the preview. */
const layout = (title: string | null, body: string, previewQuery: string = ''): string => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escape(withoutSourceMap(title))}</title>
<style>body { max-width: 40rem; margin: auto; padding: 1rem; font: 18px/1.5 system-ui } img { max-width: 100% }</style>
<nav><a href="/${escape(previewQuery)}">Journal</a> · <a href="/members">Members</a></nav>
<main><h1>${escape(title)}</h1>${body}</main>
${previewQuery && PREVIEW_SCRIPT}`;

function image(file: Image | null, size: Record<string, string>): string {
  if (!file?.url) return '';
  const address = new URL(file.url, CMS_URL);
  for (const [name, value] of Object.entries({ ...size, format: 'webp', v: file.updatedAt }))
    address.searchParams.set(name, value);
  return `<img src="${escape(address.href)}" alt="${escape(file.alternativeText)}">`;
}

export function listPage(articles: Teaser[], previewQuery?: string): string {
  const teaser = ({ documentId, title, cover, sections }: Teaser): string => `<article>
    <h2><a href="/articles/${escape(documentId + (previewQuery ?? ''))}">${escape(title)}</a></h2>
    ${image(cover, { w: '320', h: '180' })}<p>Sections: ${sections.count}</p></article>`;
  return layout('Journal', articles.map(teaser).join(''), previewQuery);
}

export function articlePage({ title, cover, sections }: Article, previewQuery?: string): string {
  const parts = sections.map((section) =>
    section.__component === 'parts.paragraph'
      ? `<p>${escape(section.text)}</p>`
      : `<figure>${image(section.image, { w: '480' })}<figcaption>${escape(section.caption)}</figcaption></figure>`,
  );
  return layout(title, image(cover, { w: '640' }) + parts.join(''), previewQuery);
}

export const signInPage = (problem: string = ''): string =>
  layout(
    'Sign in',
    `<form method="post" action="/sign-in"><p role="alert">${escape(problem)}</p>
    <p><label>Name or email <input name="identifier" required></label></p>
    <p><label>Password <input name="password" type="password" required></label></p>
    <button>Sign in</button></form>`,
  );

export const messagePage = (title: string, message: string): string => layout(title, `<p>${escape(message)}</p>`);
