import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { text } from 'node:stream/consumers';

/** Asks for the value of a missing option, which is an error where nobody can be asked. */
export async function ask(
  option: string,
  question: string,
  { hidden = false }: { hidden?: boolean } = {},
): Promise<string> {
  if (!process.stdin.isTTY) throw new Error(`Give ${option}, or run this in a terminal to be asked for it.`);
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = createInterface({ input: process.stdin, output: hidden ? nowhere : process.stderr, terminal: true });
  if (hidden) process.stderr.write(question);
  try {
    return await terminal.question(question);
  } finally {
    terminal.close();
    if (hidden) process.stderr.write('\n');
  }
}

export const passwordFromStdin = async (): Promise<string> => (await text(process.stdin)).replace(/\r?\n$/, '');

export async function askNewPassword(): Promise<string> {
  const password = await ask('--password', 'Password: ', { hidden: true });
  if (password !== (await ask('--password', 'Password again: ', { hidden: true })))
    throw new Error('The two passwords differ. Nothing was changed.');
  return password;
}

/** Throws unless the person agrees. */
export async function confirm(question: string): Promise<void> {
  if (!process.stdin.isTTY) throw new Error(`${question} Give --force to agree, or run this in a terminal.`);
  const answer = await ask('--force', `${question} (y/N) `);
  if (!/^y(es)?$/i.test(answer.trim())) throw new Error('Cancelled. Nothing was changed.');
}
