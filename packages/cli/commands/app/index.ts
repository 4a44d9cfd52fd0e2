import cluster from 'node:cluster';
import type { Command } from 'commander';
import { countUpTo } from '../../options.ts';
import { serve } from '../../serve.ts';

const MOST_WORKERS = 64;

export function addAppCommands(program: Command): void {
  program
    .command('new <folder>')
    .description('Make an app with one content type and one tool')
    .option('--no-install', 'do not run npm install')
    .action(async (folder: string, options: { install: boolean }) =>
      (await import('./new.ts')).createApp(folder, options),
    );

  program
    .command('start')
    .description('Start the app in this folder')
    .option('--workers <count>', 'run this many processes on one port', countUpTo(MOST_WORKERS))
    .action(async ({ workers }: { workers?: number }) =>
      workers && cluster.isPrimary ? (await import('./workers.ts')).superviseWorkers(workers) : serve(false),
    );

  program
    .command('develop')
    .alias('dev')
    .description('Start the app in development mode, and restart it when a file changes')
    .action(async () => (await import('./develop.ts')).develop());

  program
    .command('run <file> [arguments...]')
    .description('Run a script that was written for Strapi, such as a seed script. Put -- before its own options')
    .action(async (file: string, args: string[]) => (await import('./run-script.ts')).runScript(file, args));
}
