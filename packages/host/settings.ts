import { z } from 'zod';

export const retentionDays = z.coerce.number().positive().max(36_500).default(90);
