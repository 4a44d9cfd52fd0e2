import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { CHECKOUT, newProject } from '../kit/project.ts';
import { runMortise, spawnMortise, until } from '../support/app.ts';

const blocksOf = (page) =>
  [...fs.readFileSync(path.join(CHECKOUT, page), 'utf8').matchAll(/^```(\w*)\n([^]*?)^```/gm)].map(
    ([, language, code]) => ({ language, code }),
  );

const wordsOf = (line) => [...line.matchAll(/'([^']*)'|\S+/g)].map(([word, quoted]) => quoted ?? word);

test('the tutorial works when it is followed', async () => {
  const project = await newProject();
  const env = { ...process.env, PORT: '0' };
  let server;
  let printed = '';

  async function mortise(args) {
    const run = runMortise(args, { cwd: project.dir, env });
    await run.ended;
    if (run.code !== 0) throw new Error(`mortise ${args.join(' ')}\n${run.output}`);
    printed = run.stdout;
  }

  async function follow(line) {
    if (/^(mortise new|cd) /.test(line)) return;
    if (line === 'npm test') return mortise(['test']);
    if (line === 'npm run typecheck') {
      await mortise(['generate', 'types']);
      const { code, output } = await project.tsc();
      if (code !== 0) throw new Error(output);
      return;
    }
    if (line === 'npm run develop') {
      server = spawnMortise(['develop'], { cwd: project.dir, env });
      return ([, env.PORT] = await until(
        () => /listening on http:\/\/[\w.]+:(\d+)/.exec(server.output),
        () => server.output,
      ));
    }
    if (line.startsWith('export MORTISE_TOKEN=')) return ([, env.MORTISE_TOKEN] = /Bearer ([\w-]+)/.exec(printed));
    expect(line).toMatch(/^npm run mortise -- /);
    return mortise(
      wordsOf(line.replace('the-id-that-it-printed', () => /"documentId": ?"(\w+)"/.exec(printed)[1])).slice(4),
    );
  }

  try {
    for (const { language, code } of blocksOf('docs/tutorial.md')) {
      if (language === 'sh') for (const line of code.trim().split('\n')) await follow(line);
      else {
        const [, file] = /^\/\/ (\S+)/.exec(code);
        if (!project.has(file)) throw new Error(`${file} was not generated, so it cannot be replaced.`);
        project.write({ [file]: code });
      }
    }
    expect(JSON.parse(printed)).toEqual({ recipes: [{ title: 'Omelette', minutes: 10 }] });
  } finally {
    server?.child.kill();
    await server?.ended;
    project.remove();
  }
}, 300_000);

// An example is complete if it has its imports, and they are all of packages that a new app has.
test('the complete TypeScript examples of the other pages compile, and those that are tests pass', async () => {
  const pages = ['README.md', ...fs.readdirSync(path.join(CHECKOUT, 'docs')).map((name) => `docs/${name}`)];
  const examples = pages
    .filter((page) => page.endsWith('.md') && page !== 'docs/tutorial.md')
    .flatMap((page) =>
      blocksOf(page)
        .filter(
          ({ language, code }) =>
            language === 'ts' && /^import /m.test(code) && !/ from '(?!mortise-cms|node:)/.test(code),
        )
        .map(({ code }, index) => [
          `tests/${path.parse(page).name}-${index + 1}${code.includes("'node:test'") ? '.test' : ''}.ts`,
          code,
        ]),
    );
  const tests = examples.map(([file]) => file).filter((file) => file.endsWith('.test.ts'));
  expect(tests).not.toEqual([]);
  const project = await newProject();
  try {
    project.write(Object.fromEntries(examples));
    await project.mortise('generate', 'types');
    expect(await project.tsc()).toEqual({ code: 0, output: '' });
    expect(await project.mortise('test', ...tests)).toEqual({ code: 0, output: expect.stringContaining('fail 0') });
  } finally {
    project.remove();
  }
});
