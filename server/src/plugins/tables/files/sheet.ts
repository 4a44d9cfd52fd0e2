/** A workbook keeps a date as a number, and only its format says that it is one. */
export interface NumberCell {
  number: number;
  format?: 'date' | 'time' | 'duration';
  /** The format shows at least this many digits, with leading zeros. */
  digits?: number;
}

export type Cell = string | NumberCell | { error: string };

export interface Row {
  /** This is the number that a spreadsheet shows beside the row. */
  number: number;
  cells: Cell[];
}

/** One way to read a file: a sheet of a workbook, or text with one of the delimiters. */
export interface Sheet {
  readAs: { format: 'csv' | 'xlsx'; sheet?: string; delimiter?: string; encoding?: string };
  /** Dates count their days from 1904, as in old workbooks from a Mac. */
  is1904?: boolean;
  /** This has each column's last range of cells that is merged across rows, once all rows have been read. */
  mergedByColumn?: Map<number, { range: string; firstRow: number }>;
  /** Each call starts from the top. Empty rows are left out. */
  rows(): AsyncGenerator<Row>;
}

export const isEmpty = (cell: Cell | undefined): boolean =>
  cell === undefined || (typeof cell === 'string' && cell.trim() === '');
