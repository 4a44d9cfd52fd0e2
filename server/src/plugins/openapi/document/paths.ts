import { parse } from 'path-to-regexp-6';

/** Writes a route's path as OpenAPI does. It has no optional parameters, so "/a/:b?" gives "/a" and "/a/{b}". */
export function templatesOf(path: string): string[] {
  let templates = [''];
  for (const token of parse(path)) {
    if (typeof token === 'string') {
      templates = templates.map((start) => start + token);
      continue;
    }
    const name = typeof token.name === 'number' ? `path${token.name || ''}` : token.name;
    const longer = templates.map((start) => `${start}${token.prefix}${token.pattern && `{${name}}`}${token.suffix}`);
    templates = token.modifier === '?' || token.modifier === '*' ? [...templates, ...longer] : longer;
  }
  return templates.map((template) => template || '/');
}

export const namesIn = (template: string): string[] => [...template.matchAll(/\{(.*?)\}/g)].map(([, name]) => name!);

/** Two templates with the same shape are one path to OpenAPI, whatever they call their parameters. */
export const shapeOf = (template: string): string => template.replace(/\{.*?\}/g, '{}');

/** Gives the id that Strapi gives, such as "article/get/articles_by_id", since generated clients are named after it. */
export function operationIdOf(origin: string | undefined, method: string, path: string): string {
  const words = path.split('/').filter(Boolean);
  const tail = words.map((word) => word.replace(/^:/, 'by_').replace(/\W/g, '_')).join('_');
  return [origin, method, tail].filter(Boolean).join('/');
}
