import { z } from 'mortise-cms/internal';

const name = z.string().max(500);

export const importOptions = z.object({
  type: name,
  key: name.optional().describe('Field that finds the document to update. Default: a documentId column'),
  columns: z.record(z.string(), name).optional().describe('Overrides: {header: field, or "" to ignore}'),
  locale: name.optional(),
  dryRun: z.boolean().optional(),
  skipBadRows: z.boolean().optional(),
  keepIfEmpty: z.boolean().optional().describe('Empty cells erase nothing'),
  dateOrder: z.enum(['dmy', 'mdy', 'ymd']).optional(),
  decimal: z.enum(['point', 'comma']).optional(),
  timeZone: name.optional(),
  encoding: name.optional().describe("If not Unicode. Excel's plain CSV is windows-1252 in Western Europe"),
  delimiter: name.optional(),
  sheet: name.optional(),
  headerRow: z.int().min(1).optional(),
});

export const exportOptions = z.object({
  type: name,
  format: z.enum(['csv', 'xlsx']).optional(),
  fields: z.array(name).max(1000).optional(),
  filters: z.looseObject({}).optional(),
  locale: name.optional().describe('"*" for all'),
  status: z.enum(['draft', 'published']).optional(),
  decimal: z.enum(['point', 'comma']).optional().describe('comma also puts ; between cells'),
});

export type ImportOptions = z.output<typeof importOptions>;
export type ExportOptions = z.output<typeof exportOptions>;
