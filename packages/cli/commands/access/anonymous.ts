import type { Command } from 'commander';
import type { Access } from '../../../access/index.ts';
import { collect } from '../../options.ts';
import { printTable } from '../../output.ts';
import { withApp } from '../../with-app.ts';
import { completeScopes } from './permission-options.ts';

/** Does `work`, then prints what anonymous callers may do. */
const printGrantsAfter = (work?: (contentApi: Access['contentApi']) => Promise<void>): Promise<void> =>
  withApp(async ({ access: { contentApi } }) => {
    await work?.(contentApi);
    const rows = (await contentApi.anonymousGrants()).map((scope) => ({ 'Anonymous callers may': scope }));
    printTable(rows, 'Anonymous callers may do nothing.');
  });

export function addAnonymousCommands(program: Command): void {
  const anonymous = program.command('anonymous').description('Say what the Content API allows without a token');
  const actions = ['<actions...>', 'such as article.find, article.findOne or article.readDrafts', collect] as const;
  anonymous
    .command('list')
    .description('List the grants')
    .action(() => printGrantsAfter());
  anonymous
    .command('grant')
    .description('Open actions to everyone')
    .argument(...actions)
    .action((given: string[]) =>
      printGrantsAfter(async (api) => api.grantAnonymous(await completeScopes(given, api.scopes.list()))),
    );
  anonymous
    .command('revoke')
    .description('Close actions again')
    .argument(...actions)
    .action((given: string[]) =>
      printGrantsAfter(async (api) => {
        const known = new Set([...api.scopes.list(), ...(await api.anonymousGrants())]);
        await api.revokeAnonymous(await completeScopes(given, [...known]));
      }),
    );
}
