// Adds to a user's code without reprinting it, so that their comments and layout stay.
import { transformSync } from '@swc/wasm-typescript';
import { parse, type AnyNode as Node, type ObjectExpression, type Program } from 'acorn';

type Statement = Program['body'][number];

const REGISTERING = ['registerAllMcpTools', 'register'];

function statementsOf(source: string): Statement[] {
  try {
    // Types are replaced by spaces, so positions do not shift. A byte order mark is replaced likewise.
    const { code } = transformSync(source.replace(/^\uFEFF/, ' '), { mode: 'strip-only' });
    return parse(code, { ecmaVersion: 'latest', sourceType: 'module' }).body;
  } catch {
    return [];
  }
}

function declared(statements: Statement[], name: string): Node | undefined {
  for (const statement of statements) {
    const inner = statement.type === 'ExportNamedDeclaration' ? statement.declaration : statement;
    if (inner?.type === 'FunctionDeclaration' && inner.id?.name === name) return inner;
    const variables = inner?.type === 'VariableDeclaration' ? inner.declarations : [];
    const found = variables.find(({ id }) => id.type === 'Identifier' && id.name === name);
    if (found?.init) return found.init;
  }
  return undefined;
}

/** Resolves an identifier to the value that the file declares for it. */
function unwrap(statements: Statement[], node: Node | null | undefined): Node | undefined {
  return node?.type === 'Identifier' ? unwrap(statements, declared(statements, node.name)) : (node ?? undefined);
}

function exported(source: string, statements: Statement[]): Node | undefined {
  for (const statement of statements) {
    if (statement.type === 'ExportDefaultDeclaration') return unwrap(statements, statement.declaration);
    const assignment = statement.type === 'ExpressionStatement' ? statement.expression : undefined;
    if (assignment?.type === 'AssignmentExpression' && /^module\.exports\s*=/.test(source.slice(assignment.start)))
      return unwrap(statements, assignment.right);
  }
  return undefined;
}

const bodyOf = (node: Node | undefined): Node | undefined =>
  node && node.type.includes('Function') && 'body' in node ? (node.body as Node) : undefined;

/** Finds the object that the file exports, or that its exported function returns. */
function exportedObject(source: string, statements: Statement[]): ObjectExpression | undefined {
  const value = exported(source, statements);
  const body = bodyOf(value) ?? value;
  const inner = body?.type === 'BlockStatement' ? body.body : [];
  const returned = inner.find((statement) => statement.type === 'ReturnStatement')?.argument;
  const found = unwrap([...inner, ...statements], returned ?? body);
  return found?.type === 'ObjectExpression' ? found : undefined;
}

function insert(source: string, position: number, text: string): string {
  const newline = source.includes('\r\n') ? '\r\n' : '\n';
  return source.slice(0, position) + text.replaceAll('\n', newline) + source.slice(position);
}

/** Adds lines before the closing brace of a block or an object. */
function append(source: string, { start, end }: Node, lines: string): string {
  const [indent] = /^[ \t]*/.exec(source.slice(source.lastIndexOf('\n', start) + 1))!;
  const inside = source.slice(0, end - 1).trimEnd();
  const text = `${lines.replace(/^/gm, `${indent}  `)}\n${indent}`;
  return insert(inside + source.slice(end - 1), inside.length, `\n${text}`);
}

/** Adds a property, last, to what the file exports. */
export function addProperty(source: string, property: string): string | undefined {
  const object = exportedObject(source, statementsOf(source));
  if (!object) return undefined;
  const last = object.properties.at(-1);
  const longer = append(source, object, `${property},`);
  if (!last) return longer;
  // An `as` may follow the last value, and its end is then not where a comma can go.
  const rest = source
    .slice(last.end, object.end - 1)
    .replace(/\/\/.*|\/\*[^]*?\*\//g, '')
    .trim();
  return rest.endsWith(',') ? longer : rest === '' ? insert(longer, last.end, ',') : undefined;
}

/** A spread may bring a property of its own, which a new one would replace. */
const hasSpread = (properties: Node[]): boolean => properties.some(({ type }) => type === 'SpreadElement');

function addToRegister(
  source: string,
  statements: Statement[],
  call: string,
  isRegisterFile: boolean,
): string | undefined {
  const { properties = [] } = exportedObject(source, statements) ?? {};
  const member = properties.find((property) => /^(async\s+)?['"]?register\b/.test(source.slice(property.start)));
  const candidates = [
    member?.type === 'Property' ? member.value : undefined,
    ...REGISTERING.map((name) => declared(statements, name)),
    isRegisterFile ? exported(source, statements) : undefined,
  ];
  const [found] = candidates.filter(Boolean);
  if (!found)
    return isRegisterFile || hasSpread(properties) ? undefined : addProperty(source, `register() {\n  ${call}\n}`);
  const body = bodyOf(unwrap(statements, found));
  const isOpenEnded = body?.type === 'BlockStatement' && body.body.every(({ type }) => type !== 'ReturnStatement');
  return isOpenEnded ? append(source, body, call) : undefined;
}

export interface Registration {
  /** These are the export's name, its import path, and the statement that registers it. */
  name: string;
  from: string;
  call: string;
}

const mentions = (source: string, name: string): boolean => new RegExp(`\\b${name}\\b`).test(source);

/** Adds an import in the file's own module style. `binding` is a name, or names in braces. */
function addImport(source: string, binding: string, from: string): string {
  const statements = statementsOf(source);
  const isModule = statements.some(({ type }) => /^(Import|Export)/.test(type));
  const line = isModule ? `import ${binding} from '${from}';` : `const ${binding} = require('${from}');`;
  const isHeading = (node: Statement): boolean => node.type === 'ImportDeclaration' || 'directive' in node;
  const last = statements[statements.findIndex((node) => !isHeading(node)) - 1];
  return last
    ? insert(source, last.end, `\n${line}`)
    : insert(source, source.startsWith('\uFEFF') ? 1 : 0, `${line}\n`);
}

/** Adds an import, and a statement to the file's register function. `strapi` is a global, so it is always in scope. */
export function addRegistration(
  source: string,
  { name, from, call }: Registration,
  isRegisterFile: boolean,
): string | undefined {
  const longer = mentions(source, name) ? undefined : addToRegister(source, statementsOf(source), call, isRegisterFile);
  return longer && addImport(longer, `{ ${name} }`, from);
}

/** Adds a default import, and a property that uses it to what the file exports. */
export function addImported(source: string, name: string, from: string, property: string): string | undefined {
  const isUnsafe = mentions(source, name) || hasSpread(exportedObject(source, statementsOf(source))?.properties ?? []);
  const longer = isUnsafe ? undefined : addProperty(source, property);
  return longer && addImport(longer, name, from);
}
