import { z } from 'mortise-cms/internal';

const name = z.string().max(500);

export const importOptions = z.object({
  type: name.describe('Content type'),
  key: name.optional().describe('Field that finds the document to update. Default: a documentId column'),
  columns: z.record(z.string(), name).optional().describe('Overrides: {header: field, or "" to ignore}'),
  locale: name.optional().describe('For rows without one'),
  dryRun: z.boolean().optional().describe('Only report'),
  skipBadRows: z.boolean().optional().describe('Import the rest'),
  keepIfEmpty: z.boolean().optional().describe('Empty cells erase nothing'),
  dateOrder: z.enum(['dmy', 'mdy', 'ymd']).optional().describe('If unclear'),
  decimal: z.enum(['point', 'comma']).optional().describe('If unclear'),
  timeZone: name.optional().describe('Such as Europe/Paris'),
  encoding: name.optional().describe("If not Unicode. Excel's plain CSV is windows-1252 in Western Europe"),
  delimiter: name.optional().describe('Between CSV cells'),
  sheet: name.optional().describe('XLSX sheet name'),
  headerRow: z.int().min(1).optional().describe('Row of the headers'),
});

export const exportOptions = z.object({
  type: name.describe('Content type'),
  format: z.enum(['csv', 'xlsx']).optional().describe('Default: csv'),
  fields: z.array(name).max(1000).optional().describe('Default: all'),
  filters: z.looseObject({}).optional().describe('As in a list'),
  locale: name.optional().describe('"*" for all'),
  status: z.enum(['draft', 'published']).optional().describe('Default: draft'),
  decimal: z.enum(['point', 'comma']).optional().describe('comma also puts ; between cells'),
});

export type ImportOptions = z.output<typeof importOptions>;
export type ExportOptions = z.output<typeof exportOptions>;
