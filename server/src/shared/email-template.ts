const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };
const MISSING = Symbol('missing');

export const escapeHtml = (text: string): string => text.replace(/[&<>"']/g, (character) => ENTITIES[character]!);

const child = (parent: unknown, key: string): unknown =>
  typeof parent === 'object' && parent !== null && Object.hasOwn(parent, key) ? Reflect.get(parent, key) : MISSING;

function textOf(tag: string, data: unknown): string {
  const path = /^[=-]\s*([\w$]+(?:\.[\w$]+)*)\s*$/.exec(tag)?.[1];
  const shown = `<%${tag.slice(0, 80)}%>`;
  if (!path)
    throw new Error(`An email template cannot run code, as in ${shown}. Pass the result in its data: <%= name %>.`);
  const value = path.split('.').reduce(child, data) ?? '';
  if (value instanceof Date) return value.toISOString();
  if (typeof value === 'string') return value;
  if (typeof value === 'number' || typeof value === 'boolean' || typeof value === 'bigint') return String(value);
  throw new Error(`An email template has ${shown}, but its data has no text or number at "${path}".`);
}

/**
 * Replaces each `<%= user.name %>` with that value of `data`, passed through `encode`. `<%- user.name %>` always
 * escapes HTML. Nothing is evaluated, and a value is never read as a template.
 */
export function fillTemplate(template: string, data: unknown, encode: (text: string) => string = String): string {
  let filled = '';
  for (let from = 0; ;) {
    const start = template.indexOf('<%', from);
    const end = start < 0 ? -1 : template.indexOf('%>', start + 2);
    if (end < 0) return filled + template.slice(from);
    const tag = template.slice(start + 2, end);
    filled += template.slice(from, start) + (tag.startsWith('-') ? escapeHtml : encode)(textOf(tag, data));
    from = end + 2;
  }
}
