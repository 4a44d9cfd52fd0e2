/**
 * Runs in the interpreter before each script, and defines `tools` and `console`. Only text and numbers pass between it
 * and the host. A script can tamper with what this uses, so no limit is enforced here.
 */
export const PRELUDE = `(send, log, finish, fail) => {
  const { parse, stringify } = JSON;
  const waiting = new Map();
  let calls = 0;

  function plain(key, value) {
    if (typeof value !== 'object') {
      if (typeof value === 'function') throw new TypeError('A function is not data. Call it, and use what it returns.');
      return typeof value === 'bigint' ? String(value) : value;
    }
    if (value instanceof Promise) throw new TypeError('A promise is not data. Put await before the call, or use Promise.all.');
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Set) return [...value];
    return value instanceof Error ? String(value) : value;
  }

  // JSON drops a key whose value is undefined, and a filter without that key would match more.
  function argumentsAsJson(args) {
    const inFilters = new Set();
    return stringify(args, function (key, given) {
      const isInside = inFilters.has(this);
      if (isInside && given === undefined)
        throw new TypeError('"' + key + '" in filters is undefined. Give it a value, or leave the key out.');
      const value = plain(key, given);
      if ((isInside || key === 'filters') && typeof value === 'object') inFilters.add(value);
      return value;
    });
  }

  function show(value) {
    try {
      return typeof value === 'object' && !(value instanceof Error) ? stringify(value, plain) : String(value);
    } catch {
      return Object.prototype.toString.call(value);
    }
  }

  const write = (...values) => log(values.map(show).join(' '));
  globalThis.console = { log: write, info: write, warn: write, error: write, debug: write, table: write, dir: write };

  const tool = (name) => (args = {}) =>
    new Promise((resolve, reject) => {
      // The error is made now, so that it has the line of the call.
      const error = new Error();
      const json = argumentsAsJson(args);
      waiting.set(++calls, { resolve, reject, error });
      send(calls, name, json, error.stack);
    });

  function start(script, names, input) {
    globalThis.input = parse(input);
    const known = Object.fromEntries(parse(names).map((name) => [name, true]));
    const isProbe = (name) => typeof name !== 'string' || (['then', 'toJSON'].includes(name) && !known[name]);
    globalThis.tools = new Proxy(known, { get: (_, name) => (isProbe(name) ? undefined : tool(name)) });
    (async () => finish(stringify(await script(), plain)))().catch((error) => {
      try {
        fail(error instanceof Error && error.name === 'Error' ? String(error.message) : show(error), String(error?.stack));
      } catch {
        fail('The script threw something that cannot be shown.', '');
      }
    });
  }

  function answer(id, ok, text) {
    const { resolve, reject, error } = waiting.get(id);
    waiting.delete(id);
    if (ok) resolve(text === '' ? undefined : parse(text));
    else reject(Object.assign(error, { message: text }));
  }

  return { start, answer };
}`;
