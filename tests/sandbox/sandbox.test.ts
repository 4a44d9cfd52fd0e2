import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import vm from 'node:vm';
import { afterAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';

// A worker starts from a built file, which jest's own loader cannot give it.
const built = new URL('../../dist/packages/sandbox/index.js', import.meta.url);
const { Sandbox } = await vm.runInThisContext(`import(${JSON.stringify(built)})`, {
  importModuleDynamically: vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
});

const sandbox = new Sandbox();
afterAll(() => sandbox.close());

async function call(name, args) {
  if (name === 'echo') return args;
  if (name === 'big') return 'x'.repeat(args.length);
  if (name === 'hang') return new Promise(() => {});
  throw new Error(`There is no tool "${name}".`);
}

const run = (code, more = {}) => sandbox.reserve((reserved) => reserved({ code, call, names: ['echo'], ...more }));
const valueOf = async (code, more = {}) => {
  const outcome = await run(code, more);
  return outcome.ok ? outcome.value : outcome.error;
};

describe('a script', () => {
  test('is the body of an async function, in JavaScript or TypeScript', async () => {
    const code = `
      interface Sum { total: number }
      const { total } = await tools.echo<Sum>({ total: 1 + 2 }) as Sum;
      console.log('total', total, { in: new Set([1]) }, new TypeError('shown'));
      return { total: total!, names: Object.keys(tools), by: new Map([['a', 1n]]) }; // the end`;
    expect(await run(code)).toEqual({
      ok: true,
      value: { total: 3, names: ['echo'], by: { a: '1' } },
      logs: ['total 3 {"in":[1]} TypeError: shown'],
      calls: 1,
    });
    expect(await run('')).toEqual({ ok: true, value: undefined, logs: [], calls: 0 });
  });

  test('cannot send a filter that holds undefined, which would match more without it', async () => {
    for (const filters of ['{ email: undefined }', '{ $or: [{ owner: { id: { $in: [undefined] } } }] }'])
      expect(JSON.stringify(await valueOf(`return tools.echo({ filters: ${filters} })`))).toMatch(
        'in filters is undefined',
      );
    expect(await valueOf('return tools.echo({ filters: undefined, data: { a: undefined } })')).toEqual({ data: {} });
  });

  test('passes any JSON in and out unchanged', async () => {
    const json = fc.oneof(fc.jsonValue({ stringUnit: 'binary' }), fc.constantFrom('\0', '\ud800', '\uFEFFa', '😀é'));
    await fc.assert(
      fc.asyncProperty(json, async (value) => {
        const answer = (name, args) => (name === 'get' ? value : args);
        const result = await valueOf('return tools.echo([await tools.get()])', { call: answer });
        expect(JSON.stringify(result)).toBe(JSON.stringify([value]));
      }),
      { seed: 5, numRuns: 100 },
    );
  });

  test.each([
    [
      'const a: number = 1;\r\n\r\nnull.x',
      { kind: 'thrown', line: 3, message: /^TypeError: cannot read property 'x'/ },
    ],
    ['type A = {\n a: 1\n};\nthrow new Error("mine")', { kind: 'thrown', line: 4, message: /^mine$/ }],
    ['await tools.echo();\nawait tools.nope();', { kind: 'thrown', line: 2, message: /^There is no tool "nope"/ }],
    ['\nlet = = 2', { kind: 'syntax', line: 2, message: /^SyntaxError/ }],
    ['let a;\nlet a;', { kind: 'syntax', line: 2, message: /^SyntaxError/ }],
    ['if (true) {', { kind: 'syntax', line: 1, message: /^SyntaxError/ }],
    ['import fs from "node:fs"', { kind: 'syntax', line: 1, message: /no modules/ }],
    ['enum A { b }', { kind: 'syntax', line: 1, message: /plain object/ }],
    ['throw { code: 7 }', { kind: 'thrown', message: /^{"code":7}$/ }],
    ['return { a: tools.echo() }', { kind: 'thrown', message: /Put await before/ }],
    ['await new Promise(() => {})', { kind: 'thrown', message: /never settles/ }],
  ])('that fails is told where and why: %j', async (code, { message, ...rest }) => {
    expect(await valueOf(code)).toEqual({ ...rest, message: expect.stringMatching(message) });
  });

  test('can catch a failed call', async () => {
    expect(await valueOf('try { await tools.nope() } catch (e) { return e.message }')).toBe('There is no tool "nope".');
  });

  test('has nothing of the host, and nothing of an earlier run', async () => {
    await run('globalThis.kept = 1; Object.prototype.kept = 2; JSON.parse = null');
    const code = `
      const global = tools.echo.constructor('return this')();
      const names = ['process', 'require', 'fetch', 'WebAssembly', 'setTimeout', 'std', 'os', 'kept'];
      return [names.filter((name) => name in global), await import('node:fs').then(() => 'loaded', () => 'refused')];`;
    expect(await valueOf(code)).toEqual([[], 'refused']);
  });

  test('runs its queries one at a time, and lets other work run between its calls', async () => {
    const seen = { running: 0, most: 0, withoutTurn: 0, hadTurn: true };
    async function query() {
      if (!seen.hadTurn) seen.withoutTurn++;
      seen.hadTurn = false;
      setImmediate(() => (seen.hadTurn = true));
      seen.most = Math.max(seen.most, ++seen.running);
      await Promise.resolve();
      seen.running--;
      return 'x'.repeat(200_000);
    }
    const code = 'return (await Promise.all(Array.from({ length: 12 }, () => tools.page()))).join("").length';
    expect(await valueOf(code, { call: query, isQuery: () => true })).toBe(2_400_000);
    expect(seen).toMatchObject({ most: 1, withoutTurn: 0 });
  });

  test('starts none of its waiting queries once it has run out of memory', async () => {
    let started = 0;
    const page = () => (started++, 'x'.repeat(6_000_000));
    const code = 'await Promise.all(Array.from({ length: 16 }, () => tools.page()))';
    const limits = { memoryBytes: 16 * 2 ** 20 };
    expect(await valueOf(code, { call: page, isQuery: () => true, limits })).toMatchObject({ kind: 'memory' });
    expect(started).toBeLessThan(4);
  });

  test('makes calls in parallel up to the limit, in the async context of its run', async () => {
    const storage = new AsyncLocalStorage();
    const seen = { now: 0, most: 0 };
    const counting = async () => {
      seen.most = Math.max(seen.most, ++seen.now);
      while (seen.most < 4) await sleep(1);
      await sleep(1);
      seen.now--;
      return storage.getStore();
    };
    const code = 'return Promise.all(Array.from({ length: 20 }, () => tools.any()))';
    const values = await storage.run('mine', () => valueOf(code, { call: counting, limits: { parallelCalls: 4 } }));
    expect([values, seen.most]).toEqual([Array(20).fill('mine'), 4]);
  });

  test('does not end before its calls have, whether it returns or throws', async () => {
    const done = [];
    const slow = async (name) => {
      await sleep(20);
      done.push(name);
      if (name === 'c') throw new Error('Refused.');
    };
    const returned = await run('(async () => { await tools.a(); await tools.c() })(); return 1', { call: slow });
    expect(returned.error.message).toMatch(/^c failed after the script had returned.*Refused/);
    await run('tools.b().then(() => tools.never()); throw 1', { call: slow });
    expect(done).toEqual(['a', 'c', 'b']);
  });
});

describe('limits', () => {
  const brief = { computeMs: 150 };
  test.each([
    ['while (true) {}', brief, { kind: 'compute' }],
    ['for (;;) try { await (async () => { for (;;); })() } catch {}', brief, { kind: 'compute' }],
    ['for (;;) (async () => { for (;;); })()', brief, { kind: 'compute' }],
    ['for (;;) await null', brief, { kind: 'compute' }],
    ['for (;;) { await tools.echo(); for (let n = 0; n < 1e6; n++); }', brief, { kind: 'compute' }],
    ['/(a+)+$/.test("a".repeat(60) + "b")', brief, { kind: 'compute' }],
    ['Array.prototype.indexOf.call({ length: 2 ** 50 }, 1)', brief, { kind: 'compute' }],
    ['await tools.hang()', { totalMs: 100 }, { kind: 'time' }],
    ['const all = [];\nfor (;;) all.push("x".repeat(1e6) + all.length)', {}, { kind: 'memory' }],
    ['let list; for (;;) list = { list }', {}, { kind: 'memory' }],
    ['const all = []; for (;;) try { all.push(new Uint8Array(1e6)) } catch {}', {}, { kind: 'memory' }],
    ['new ArrayBuffer(1e9)', {}, { kind: 'memory' }],
    ['"x".repeat(2 ** 31 - 1)', {}, { message: expect.stringMatching(/invalid string length|memory/) }],
    ['await tools.big({ length: 15e6 })', { memoryBytes: 2 ** 24 }, { kind: 'memory' }],
    ['\nconst f = () => 1 + f(); f()', {}, { kind: 'stack', line: 2 }],
    ['JSON.parse("[".repeat(1e6))', {}, { kind: 'stack' }],
    ['let a = []; for (let n = 0; n < 1e5; n++) a = [a]; return a.flat(Infinity)', {}, { kind: 'stack' }],
    ['for (;;)\n try { await tools.echo() } catch {}', { maxCalls: 5 }, { kind: 'calls', line: 2 }],
    ['for (;;) tools.echo()', {}, { kind: 'calls' }],
    ['return "é".repeat(60_000)', {}, { kind: 'size', message: expect.stringContaining('120002 bytes') }],
    ['await tools.echo("x".repeat(9e6))', {}, { kind: 'size', line: 1 }],
    ['1;', { maxCodeBytes: 1 }, { kind: 'size' }],
  ])('hold against %j', async (code, limits, error) => {
    const outcome = await run(code, { limits });
    expect(outcome.error).toMatchObject(error);
    expect(outcome.calls).toBeLessThanOrEqual(limits.maxCalls ?? 1000);
    expect(await valueOf('return tools.echo(1 as number)')).toBe(1);
  });

  test('hold against source that is nested without end', async () => {
    expect((await run(`return ${'('.repeat(90_000)}1${')'.repeat(90_000)}`)).ok).toBe(false);
    expect(await valueOf('return 1 as number')).toBe(1);
  });

  test('leave room for real work', async () => {
    const code = `
      const depth = (n) => (n ? 1 + depth(n - 1) : 0);
      const kept = new Uint8Array(40 * 2 ** 20).fill(1);
      let read = 0;
      for (let n = 0; n < 1000; n++) read += (await tools.big({ length: 100_000 })).length;
      return [depth(2000), kept.length, read];`;
    expect(await valueOf(code, { limits: { computeMs: 60_000 } })).toEqual([2000, 40 * 2 ** 20, 1e8]);
  });

  test('cut console output, and keep it when the worker has to be ended', async () => {
    const code = 'for (let n = 0; n < 1e4; n++) console.log(n); Array.prototype.indexOf.call({ length: 2 ** 50 }, 1)';
    const { logs } = await run(code, { limits: { maxLogBytes: 10, computeMs: 300 } });
    expect(logs).toEqual(['0', '1', '2… (further output is left out)']);
  });

  test('must be sensible', async () => {
    await expect(run('', { limits: { memoryBytes: 1000 } })).rejects.toThrow('"memoryBytes" must be between');
  });
});

describe('the pool', () => {
  test('cancels a busy script and its calls, while others run', async () => {
    const controller = new AbortController();
    let started;
    const calling = new Promise((resolve) => (started = resolve));
    const hang = (_name, _args, signal) => new Promise(() => started(signal));
    const busy = run('tools.hang(); for (;;);', { call: hang, signal: controller.signal });
    const callSignal = await calling;
    expect(await valueOf('return 2')).toBe(2);
    controller.abort();
    expect([(await busy).error.kind, callSignal.aborted]).toEqual(['aborted', true]);
  });

  test('lets a few runs wait, refuses more, and ends all when it closes', async () => {
    const small = new Sandbox({ concurrentRuns: 1, waitingRuns: 2 });
    const start = (code, signal) => small.reserve((reserved) => reserved({ code, call, signal }), signal);
    const controller = new AbortController();
    const runs = [start('return 1'), start('return 2', controller.signal), start('return 3')];
    await expect(start('return 4')).rejects.toThrow('Too many scripts');
    controller.abort();
    const ends = await Promise.allSettled(runs);
    expect(ends.map(({ value, reason }) => value?.value ?? reason.name)).toEqual([1, 'AbortError', 3]);

    const closing = small.reserve((reserved) =>
      reserved({ code: 'tools.close(); for (;;);', call: () => small.close() }),
    );
    expect((await closing).error.kind).toBe('aborted');
    await expect(start('return 5')).rejects.toThrow('stopping');
  });
});
