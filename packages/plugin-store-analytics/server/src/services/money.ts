export interface Money {
  minorUnits: number;
  formatted: string;
}

export interface Currency {
  /** This is 2 for EUR, whose minor unit is a hundredth, and 0 for JPY. */
  decimals: number;
  money: (minorUnits: number) => Money;
}

export function currencyOf(code: string): Currency {
  const format = new Intl.NumberFormat('en', { style: 'currency', currency: code });
  const decimals = format.resolvedOptions().maximumFractionDigits ?? 0;
  // The point is moved in text, since dividing would make a fraction that a float cannot hold.
  const formatted = (minorUnits: number): string => format.format(`${minorUnits}e-${decimals}` as `${number}`);
  return { decimals, money: (minorUnits) => ({ minorUnits, formatted: formatted(minorUnits) }) };
}
