/** Stored text must not be able to move the cursor or forge a line. */
export const printable = (text: string): string => text.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, ' ');

/** Prints rows under their keys in aligned columns, or `whenEmpty`. */
export function printTable(rows: readonly Record<string, string | number>[], whenEmpty: string = ''): void {
  if (!rows[0]) return console.log(whenEmpty);
  const lines = [Object.keys(rows[0]), ...rows.map((row) => Object.values(row).map((cell) => printable(String(cell))))];
  const widths = lines[0]!.map((_, column) => lines.reduce((most, cells) => Math.max(most, cells[column]!.length), 0));
  for (const cells of lines)
    console.log(
      cells
        .map((cell, column) => cell.padEnd(widths[column]!))
        .join('  ')
        .trimEnd(),
    );
}

export const printJson = (value: unknown): void => console.log(JSON.stringify(value, null, 2));

/** Works like `printable`, but keeps line breaks. */
export const printableLines = (text: string): string => text.split('\n').map(printable).join('\n');

export const shortTime = (iso: string): string => `${iso.slice(0, 10)} ${iso.slice(11, 16)}Z`;
