import { GraphQLError, Kind, valueFromASTUntyped } from 'graphql';
import { SCALARS } from 'mortise-cms/internal';
import { scalarType } from 'nexus';

type Convert = (value: unknown) => unknown;

function scalar(name: string, description: string, parse: Convert, serialize: Convert = parse): object {
  const orFail =
    (convert: Convert): Convert =>
    (value) => {
      const converted = convert(value);
      if (converted !== undefined) return converted;
      throw new GraphQLError(`${name} cannot represent ${JSON.stringify(value)?.slice(0, 100)}. ${description}`);
    };
  const parseValue = orFail(parse);
  return scalarType({
    name,
    description,
    asNexusMethod:
      name === 'JSON' ? 'json' : name === 'I18NLocaleCode' ? undefined : name[0]!.toLowerCase() + name.slice(1),
    serialize: orFail(serialize),
    parseValue,
    // A long number keeps its digits only as text.
    parseLiteral: (node, variables) =>
      parseValue(name === 'Long' && node.kind === Kind.INT ? node.value : plain(valueFromASTUntyped(node, variables))),
  });
}

/** The objects of a literal have no prototype, which the app's own code would not expect. */
export const plain = <Value>(value: Value): Value => (typeof value === 'object' ? structuredClone(value) : value);

/** As in Strapi, a long number is a JSON number while that is exact, and text beyond. */
function toLong(value: unknown): unknown {
  const digits = SCALARS.biginteger.read(value);
  return Number.isSafeInteger(Number(digits)) ? Number(digits) : digits;
}

function toMoment(value: unknown): Date | undefined {
  const milliseconds = SCALARS.timestamp.read(value);
  return milliseconds === undefined ? undefined : new Date(Number(milliseconds));
}

const isIso = (value: unknown): boolean => typeof value === 'string' && value.length === 24 && value.endsWith('Z');
const isLocale = (value: unknown): boolean => typeof value === 'string' && /^(\*|[\w-]{0,35})$/.test(value);

export const scalars = (): object[] => [
  scalar('JSON', 'Any JSON value.', (value) => value ?? null),
  scalar('Long', 'A whole number of 64 bits, as a number or as text.', toLong),
  scalar('Date', 'A date such as 2025-01-31.', SCALARS.date.read),
  scalar('Time', 'A time of day such as 14:30:00.000.', SCALARS.time.read),
  scalar('DateTime', 'A date and time such as 2025-01-31T14:30:00.000Z.', toMoment, (value) =>
    isIso(value) ? value : toMoment(value)?.toISOString(),
  ),
  scalar('I18NLocaleCode', 'The code of a locale, such as "fr-CA".', (value) => (isLocale(value) ? value : undefined)),
];
