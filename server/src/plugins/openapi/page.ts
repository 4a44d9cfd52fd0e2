import { createHash } from 'node:crypto';
import { basename } from 'node:path/posix';
import type { Core } from 'mortise-cms/internal';

const STYLE = `
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 60rem; margin: auto; padding: 1rem; overflow-wrap: anywhere }
form, label { display: flex; flex-wrap: wrap; gap: .5rem; align-items: center; margin: .5rem 0 }
label, input { flex: 1 1 12rem; min-width: 0 }
input, button { font: inherit; padding: .3rem .6rem }
details { border: 1px solid #8886; border-radius: .4rem; margin: .4rem 0; padding: .4rem .8rem }
summary { cursor: pointer } summary b { display: inline-block; min-width: 4.5rem } summary code { margin-right: 1rem }
pre { white-space: pre-wrap; background: #8882; padding: .6rem; border-radius: .4rem } pre:empty { display: none }
dd { margin-bottom: .5rem }`;

/** This runs in the browser. It builds elements from text alone, so nothing in a schema can become markup. */
const SCRIPT = String.raw`
const $ = (id) => document.getElementById(id);
const make = (tag, ...children) => {
  const element = document.createElement(tag);
  element.append(...children.flat(Infinity).filter((child) => child != null));
  return element;
};
const headers = () => ($('token').value.trim() ? { Authorization: 'Bearer ' + $('token').value.trim() } : {});
const joined = (parts, between) => parts.map((part, index) => (index ? [between, part] : part));

function typeOf(schema, indent = '') {
  if (schema.$ref) {
    const name = schema.$ref.split('/')[3];
    return Object.assign(make('a', name), { href: '#' + name, onclick: () => void Object.assign($(name), { open: true, hidden: false }) });
  }
  const choices = schema.anyOf ?? schema.oneOf ?? schema.allOf;
  if (choices) return joined(choices.map((one) => typeOf(one, indent)), schema.allOf ? ' & ' : ' | ');
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(' | ');
  const member = ([name, inner]) => [
    indent + '  ' + name + (schema.required?.includes(name) ? ': ' : '?: '),
    typeOf(inner, indent + '  '),
    inner.description ? '  // ' + inner.description + '\n' : '\n',
  ];
  const named = (type) => {
    if (type === 'array') return ['Array<', typeOf(schema.items ?? {}, indent), '>'];
    if (type === 'object' && schema.properties) return ['{\n', Object.entries(schema.properties).map(member), indent + '}'];
    if (type === 'object' && schema.required) return 'with ' + schema.required.join(', ');
    return type === 'string' && schema.format ? 'string (' + schema.format + ')' : type;
  };
  return joined([schema.type ?? (schema.not ? 'never' : 'any')].flat().map(named), ' | ');
}

const bodies = (content = {}) => Object.entries(content).map(([type, { schema }]) => make('pre', type + '\n', typeOf(schema)));

function tryIt(address) {
  const [input, output] = [Object.assign(make('input'), { value: address }), make('pre')];
  const form = make('form', make('label', 'Try it', input), make('button', 'Send'));
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      const reply = await fetch(input.value, { headers: headers() });
      const isJson = reply.headers.get('Content-Type')?.includes('json');
      output.textContent = reply.status + '\n' + (isJson ? JSON.stringify(await reply.json(), null, 2) : await reply.text());
    } catch (error) {
      output.textContent = error.message;
    }
  };
  return [form, output];
}

function operation(base, path, method, { summary, parameters, requestBody, responses, security }) {
  const parameter = ({ name, in: place, required, description, schema }) => [
    make('dt', make('code', name), ' in the ' + place + (required ? ', required' : '')),
    make('dd', description, make('pre', typeOf(schema))),
  ];
  const isOpen = security.length === 0 || security.length > 1;
  return make('details',
    make('summary', make('b', method.toUpperCase()), ' ', make('code', path), ' ', summary),
    make('p', isOpen ? 'It needs no token.' : 'It needs a token.'),
    make('dl', parameters.map(parameter)),
    requestBody && [make('h3', 'Body'), bodies(requestBody.content)],
    Object.entries(responses).map(([status, { $ref, description, content }]) =>
      $ref ? make('p', 'A failure gives an ', typeOf({ $ref }), '.') : [make('h3', status + ' ' + description), bodies(content)]),
    method === 'get' ? tryIt(base + path) : null);
}

function show({ info, servers, paths, components }) {
  const base = new URL(servers[0].url, location).pathname.replace(/\/$/, '');
  const groups = new Map();
  for (const [path, item] of Object.entries(paths))
    for (const [method, one] of Object.entries(item))
      groups.set(one.tags[0], [...(groups.get(one.tags[0]) ?? []), operation(base, path, method, one)]);
  const schemas = Object.entries(components.schemas).map(([id, schema]) =>
    Object.assign(make('details', make('summary', id), make('pre', typeOf(schema))), { id }));
  $('status').textContent = info.title + ' ' + info.version + ', as this caller may use it, under ' + servers[0].url;
  $('routes').replaceChildren(...[...groups, ['Schemas', schemas]].map(([name, items]) => make('section', make('h2', name), items)));
  narrow();
}

function narrow() {
  for (const item of document.querySelectorAll('details'))
    item.hidden = !item.firstChild.textContent.toLowerCase().includes($('find').value.toLowerCase());
  for (const section of document.querySelectorAll('section')) section.hidden = !section.querySelector('details:not([hidden])');
}

async function load(event) {
  event?.preventDefault();
  $('routes').replaceChildren();
  try {
    const body = await (await fetch('./' + document.body.dataset.document, { headers: headers() })).json();
    if (body.error) throw body.error;
    show(body);
  } catch (error) {
    $('status').textContent = error.message;
  }
}

$('caller').onsubmit = load;
$('find').oninput = narrow;
load();`;

const hashOf = (source: string): string => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;

const POLICY = `default-src 'none'; script-src ${hashOf(SCRIPT)}; style-src ${hashOf(STYLE)}; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`;

/** The page holds nothing of the app. It asks for the document beside it, with the token that its reader types. */
export function servePage(ctx: Core.Context, documentPath: string): void {
  ctx.set({ 'Content-Security-Policy': POLICY, 'Cache-Control': 'no-cache' });
  ctx.type = 'html';
  ctx.body = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>API reference</title>
<style>${STYLE}</style>
<body data-document="${encodeURIComponent(basename(documentPath))}">
<main>
<h1>API reference</h1>
<form id="caller"><label>Token <input id="token" type="password" autocomplete="off"></label><button>Show its routes</button></form>
<label>Find <input id="find" type="search"></label>
<p id="status" role="status"></p>
<div id="routes"></div>
</main>
<script>${SCRIPT}</script>`;
}
