import type { Command } from 'commander';

export function addTestCommand(program: Command): void {
  program
    .command('test [files...]')
    .description("Run the app's *.test files, TypeScript included, with Node's test runner")
    .action(async (files: string[]) => (await import('./run-tests.ts')).runTests(files));
}
