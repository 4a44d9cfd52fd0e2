import type { Command } from 'commander';
import { confirm } from '../../prompt.ts';
import { withApp } from '../../with-app.ts';

function erase(type: string, documentId: string, { force }: { force?: boolean }): Promise<void> {
  return withApp(async ({ content }) => {
    const { completeName } = await import('../../../access/index.ts');
    const uids = content.contentTypes().map((model) => model.uid);
    const uid = completeName('content type', type, uids);
    if (!force) await confirm(`Erase ${uid} ${documentId} in every locale, with its history? This cannot be undone.`);
    await content.erase(uid, documentId);
    console.log(`Erased ${uid} ${documentId}. Earlier backups and exports still hold it.`);
  });
}

export function addEraseCommand(program: Command): void {
  program
    .command('erase')
    .description('Erase a document, member or file for good, with all that is kept of it')
    .argument('<type>', 'such as article, user or file')
    .argument('<documentId>', 'it may be live or deleted')
    .option('--force', 'do not ask')
    .action(erase);
}
