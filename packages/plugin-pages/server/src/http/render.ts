import { escapeUTF8 as escape } from 'entities/escape';
import type { PageAnswer } from '../services/delivery.ts';

const STYLE = `
  :root { color-scheme: light dark; font: 1.1rem/1.6 system-ui, sans-serif }
  body { max-width: 42rem; margin: auto; padding: 1rem; overflow-wrap: anywhere }
  header { padding: .5rem 1rem; border-radius: .4rem; background: #fde68a; color: #422006; font-size: .9rem }
  section { padding: 1rem 0; border-top: 1px solid #8885 }
  h1, h2 { line-height: 1.2 } h2, p { margin: .5rem 0; white-space: pre-wrap }
  small { opacity: .75 } img { max-width: 100% }`;

/** The preview leaves out these system fields. */
const SYSTEM_FIELDS = new Set(['id', 'documentId', '__component', 'locale', 'createdAt', 'updatedAt', 'publishedAt']);

const shell = (title: string, language: string, body: string): string =>
  `<!doctype html><html lang="${escape(language)}"><meta charset="utf-8">` +
  `<meta name="viewport" content="width=device-width, initial-scale=1">` +
  `<title>${escape(title)}</title><style>${STYLE}</style><body>${body}</body></html>`;

/** Renders values without their schema, so an app's own blocks show too. Markdown and HTML are shown as text. */
function render(value: unknown, name: string, serverUrl: string): string {
  if (value == null || SYSTEM_FIELDS.has(name)) return '';
  if (Array.isArray(value)) return value.map((item) => render(item, name, serverUrl)).join('');
  if (typeof value === 'string') return name === 'heading' ? `<h2>${escape(value)}</h2>` : `<p>${escape(value)}</p>`;
  if (typeof value !== 'object') return `<p>${escape(`${name}: ${JSON.stringify(value)}`)}</p>`;
  const { mime, url, alternativeText } = value as Record<string, unknown>;
  if (typeof mime !== 'string' || typeof url !== 'string')
    return Object.entries(value)
      .map(([key, inner]) => render(inner, key, serverUrl))
      .join('');
  if (!mime.startsWith('image/')) return render(url, name, serverUrl);
  const alt = typeof alternativeText === 'string' ? alternativeText : '';
  return `<img src="${escape(url.startsWith('/') ? serverUrl + url : url)}" alt="${escape(alt)}">`;
}

export function renderPreview({ page, path }: PageAnswer, serverUrl: string): string {
  const title: string = page.title ?? 'Untitled';
  const section = (label: string, value: unknown): string =>
    `<section><small>${escape(label)}</small>${render(value, '', serverUrl)}</section>`;
  const blocks = (page.blocks as { __component: string }[]).map((block) => section(block.__component, block));
  const seo = page.seo ? section('SEO', page.seo) : '';
  return shell(
    `Preview: ${title}`,
    page.locale,
    `<header>Preview of the draft of ${escape(path)}</header><main><h1>${escape(title)}</h1>${blocks.join('')}${seo}</main>`,
  );
}

export const renderFailure = (message: string): string =>
  shell('No preview', 'en', `<main><h1>No preview</h1><p>${escape(message)}</p></main>`);
