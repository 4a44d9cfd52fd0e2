import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { runMortise } from '../support/app.ts';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

/** A folder as an author has it. Its packages are links into this checkout, so nothing is installed. */
export function createProject(files = {}) {
  const dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'mortise project ')));
  const at = (...parts) => path.join(dir, ...parts);
  const node = (...args) =>
    new Promise((resolve) =>
      execFile(process.execPath, args, { cwd: dir }, (error, stdout, stderr) =>
        resolve({ code: error ? error.code : 0, output: stdout + stderr }),
      ),
    );
  const project = {
    dir,
    node,
    async mortise(...args) {
      const run = runMortise(args, { cwd: dir });
      return { code: await run.ended, output: run.stdout + run.stderr };
    },
    tsc: (...args) => node(path.join(CHECKOUT, 'node_modules/typescript/bin/tsc'), '--pretty', 'false', ...args),
    has: (name) => fs.existsSync(at(name)),
    read: (name) => fs.readFileSync(at(name), 'utf8'),
    write(changed) {
      for (const [name, content] of Object.entries(changed)) {
        fs.mkdirSync(path.dirname(at(name)), { recursive: true });
        fs.writeFileSync(at(name), typeof content === 'string' ? content : JSON.stringify(content));
      }
    },
    link() {
      fs.mkdirSync(at('node_modules'));
      fs.symlinkSync(CHECKOUT, at('node_modules/mortise-cms'));
      fs.symlinkSync(path.join(CHECKOUT, 'node_modules/@types'), at('node_modules/@types'));
      return project;
    },
    /** The text of every file that an author would commit. */
    snapshot: (folder = '') =>
      Object.fromEntries(
        fs.readdirSync(at(folder), { withFileTypes: true }).flatMap((entry) => {
          const name = path.join(folder, entry.name);
          if (['node_modules', '.tmp', 'vendor'].includes(name)) return [];
          return entry.isDirectory() ? Object.entries(project.snapshot(name)) : [[name, project.read(name)]];
        }),
      ),
    remove: () => fs.rmSync(dir, { recursive: true, force: true }),
  };
  project.write(files);
  return project;
}

/** What `mortise new` makes. */
export async function newProject() {
  const project = createProject();
  const { code, output } = await project.mortise('new', '.', '--no-install');
  if (code !== 0) throw new Error(output);
  return project.link();
}
