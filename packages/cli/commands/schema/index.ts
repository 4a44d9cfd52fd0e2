import type { Command } from 'commander';
import type { Core } from '../../../host/index.ts';
import { withApp } from '../../with-app.ts';
import { confirm } from '../../prompt.ts';

type Evolution = Core.Strapi['content']['evolution'];

/** Loads the schemas without applying them to the database. */
const withEvolution = (work: (evolution: Evolution) => Promise<void>): Promise<void> =>
  withApp(
    async (strapi) => {
      (await import('../../../host/index.ts')).defineContent(strapi);
      await work(strapi.content.evolution);
    },
    { prepare: false },
  );

function show({ changes, obstacles }: Awaited<ReturnType<Evolution['plan']>>): void {
  console.log(changes.length > 0 ? changes.join('\n') : 'The database matches the schemas.');
  if (obstacles.length > 0)
    throw new Error(`These changes would lose data, so they are refused.\n${obstacles.join('\n')}`);
}

async function prune(evolution: Evolution, force: boolean): Promise<void> {
  const plan = await evolution.plan(true);
  const { changes: atStart } = await evolution.plan(false);
  if (plan.changes.every((change) => atStart.includes(change))) return console.log('There is nothing to prune.');
  show(plan);
  if (!force) await confirm('This cannot be undone. Go on?');
  await evolution.apply(true);
  console.log('Pruned.');
}

export function addSchemaCommands(program: Command): void {
  const schema = program.command('schema').description('Compare the schemas with the database');
  schema
    .command('plan')
    .description('Show what the next start would change, and fail if it would refuse')
    .action(() => withEvolution(async (evolution) => show(await evolution.plan(false))));
  schema
    .command('prune')
    .description('Delete the data of types and attributes that have left the schemas')
    .option('--force', 'do not ask first', false)
    .action(({ force }: { force: boolean }) => withEvolution((evolution) => prune(evolution, force)));
}
