// The panel's JSON editor and the import of tables both read JSON that people type.

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/gi;

const significantDigits = (number: string): string => number.replace(/e.*|\D/gi, '').replace(/^0+|(?<!0)0+$/g, '');

function isRounded(number: string): boolean {
  const read = Number(number);
  if (/^-?\d+$/.test(number) && Number.isFinite(read))
    return significantDigits(number) !== significantDigits(String(read));
  return !number.startsWith('"') && !Number.isFinite(read);
}

/** Finds a whole number in valid JSON that would be stored as another, as a long id would, or one that is too large to store. */
export const roundedNumberIn = (json: string): string | undefined => json.match(STRING_OR_NUMBER)?.find(isRounded);
