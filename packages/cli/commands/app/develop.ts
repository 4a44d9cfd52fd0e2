import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, type Stats } from 'node:fs';
import { basename, join, relative, sep } from 'node:path';
import { watch } from 'chokidar';

const DEBOUNCE_MS = 100;
const LONGEST_STOP_MS = 5000;
const CODE = /\.([cm]?[jt]s|json)$/;
const WATCHED = ['config', 'src', 'mcp', '.env', 'package.json'];
const NO_SOURCE = ['public', 'dist', 'build'];

/** Only code is watched, so that a file which the app writes does not restart it. */
function isIgnored(pluginDirs: ReadonlySet<string>, path: string, stats?: Stats): boolean {
  const steps = relative('.', path).split(sep);
  const [top = ''] = steps;
  const name = basename(path);
  if (top === '' || name === '.env') return false;
  if (name === 'node_modules' || name.startsWith('.') || (stats?.isFile() && !CODE.test(name))) return true;
  // Strapi's Documentation plugin writes its JSON there at every start.
  if (steps.slice(0, 4).join('/') === 'src/extensions/documentation/documentation') return true;
  const leadsToPlugin = (dir: string): boolean => path.startsWith(dir) || dir.startsWith(path);
  if (WATCHED.includes(top) || steps.includes('@mcp') || [...pluginDirs].some(leadsToPlugin)) return false;
  // Any other folder may hold an @mcp folder, unless it is another project.
  return stats?.isFile() === true || NO_SOURCE.includes(name) || existsSync(join(path, 'package.json'));
}

async function stop(worker: ChildProcess): Promise<void> {
  if (worker.exitCode !== null || worker.signalCode !== null) return;
  const timer = setTimeout(() => worker.kill('SIGKILL'), LONGEST_STOP_MS);
  if (worker.connected) worker.disconnect();
  await once(worker, 'exit');
  clearTimeout(timer);
}

/** Runs the app in a child process, and replaces that process after each change. */
export async function develop(): Promise<void> {
  const pluginDirs = new Set<string>();
  const watcher = watch(process.cwd(), {
    ignoreInitial: true,
    ignorePermissionErrors: true,
    ignored: (path, stats) => isIgnored(pluginDirs, path, stats),
  });
  await once(watcher, 'ready');

  const start = (): ChildProcess => {
    const child = fork(new URL('./develop-worker.js', import.meta.url));
    child.on('message', (dirs: string[]) => {
      const added = dirs.filter((dir) => !pluginDirs.has(dir) && !dir.includes('node_modules'));
      for (const dir of added) pluginDirs.add(dir);
      watcher.add(added);
    });
    child.on('exit', (code) => {
      if (code && child === worker) console.error('The app is not running. Save a file to try again.');
    });
    return child;
  };

  let worker: ChildProcess | undefined = start();
  let changes = Promise.resolve();
  const replace = (next?: () => ChildProcess): Promise<void> =>
    (changes = changes.then(async () => {
      const previous = worker;
      worker = undefined;
      if (previous) await stop(previous);
      worker = next?.();
    }));

  let timer: NodeJS.Timeout | undefined;
  watcher.on('all', (event, path) => {
    if (event.endsWith('Dir')) return;
    clearTimeout(timer);
    timer = setTimeout(() => {
      console.log(`${relative('.', path)} changed. Restarting.`);
      void replace(start);
    }, DEBOUNCE_MS);
  });

  await new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
  await watcher.close();
  clearTimeout(timer);
  await replace();
}
