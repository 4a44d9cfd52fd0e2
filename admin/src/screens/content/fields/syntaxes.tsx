import type { Asset } from '#api';
import type { ReactNode } from 'react';
import Markdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import type { Block } from '../blocks/nodes.ts';
import { markdownOf } from '../paste/write-markdown.ts';
import classes from './fields.module.css';

export type Wrapper = [before: string, after: string];

/** Describes a language that is edited as source text. */
export interface Syntax {
  name: string;
  marks: Record<'Bold' | 'Italic' | 'Code', Wrapper>;
  /** Each of these rewrites whole lines. */
  lines: Record<'Heading' | 'List' | 'Quote', (lines: string) => string>;
  link: (url: string) => Wrapper;
  image: (asset: Asset) => string;
  fromBlocks?: (blocks: Block[]) => string;
  preview: (source: string, label: string) => ReactNode;
}

const eachLine =
  (before: string, after: string = '') =>
  (lines: string): string =>
    lines.replace(/^.*/gm, (line) => before + line + after);

/** The library shows HTML as text, and gives no address for a link that could run script. */
const PREVIEWED: Components = {
  a: ({ href, children }) =>
    href ? (
      <a href={href} target="_blank" rel="noreferrer">
        {children}
      </a>
    ) : (
      children
    ),
};

export const MARKDOWN: Syntax = {
  name: 'Markdown',
  marks: { Bold: ['**', '**'], Italic: ['*', '*'], Code: ['`', '`'] },
  lines: { Heading: eachLine('## '), List: eachLine('- '), Quote: eachLine('> ') },
  link: (url) => ['[', `](${url.replaceAll(' ', '%20').replace(/[()\\]/g, '\\$&')})`],
  image: ({ alternativeText, name, url }) =>
    `![${(alternativeText || name).replace(/[[\]\\]/g, '\\$&').replace(/\s+/g, ' ')}](${url})`,
  fromBlocks: markdownOf,
  preview: (source) => (
    <div className={classes.prose}>
      <Markdown remarkPlugins={[remarkGfm]} components={PREVIEWED}>
        {source}
      </Markdown>
    </div>
  ),
};

const escaped = (text: string): string => text.replace(/[&"<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const tag = (name: string): Wrapper => [`<${name}>`, `</${name}>`];
const PAGE_STYLE = '<style>body{font:15px/1.6 system-ui,sans-serif;margin:12px 16px}img{max-width:100%}</style>';

export const HTML: Syntax = {
  name: 'HTML',
  marks: { Bold: tag('strong'), Italic: tag('em'), Code: tag('code') },
  lines: {
    Heading: eachLine(...tag('h2')),
    List: (lines) => `<ul>\n${eachLine(...tag('li'))(lines)}\n</ul>`,
    Quote: eachLine(...tag('blockquote')),
  },
  link: (url) => [`<a href="${escaped(url)}">`, '</a>'],
  image: ({ alternativeText, name, url }) => `<img src="${escaped(url!)}" alt="${escaped(alternativeText || name)}">`,
  // An empty sandbox gives the page an origin of its own, and lets it run no script, send no form and open no window.
  preview: (source, label) => (
    <iframe className={classes.page} title={`Preview of ${label}`} sandbox="" srcDoc={PAGE_STYLE + source} />
  ),
};
