import { parentPort } from 'node:worker_threads';
import { compareSync, hashSync } from 'bcryptjs';

export type BcryptJob = { password: string } & ({ rounds: number } | { hash: string });

const port = parentPort!;
port.on('message', (job: BcryptJob) =>
  port.postMessage('hash' in job ? compareSync(job.password, job.hash) : hashSync(job.password, job.rounds)),
);
