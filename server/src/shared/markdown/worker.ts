import { parentPort } from 'node:worker_threads';
import { runJob, type Job } from './jobs.ts';

const port = parentPort!;
port.on('message', (job: Job) => port.postMessage(runJob(job)));
