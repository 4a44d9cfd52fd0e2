import { z } from 'zod';

export const retentionDays = z.coerce.number().positive().max(36_500).default(90);

/** Under `mortise start --workers`, this is the number of this process, from 1. Otherwise it is undefined. */
export const workerNumber = process.env.MORTISE_WORKER;
