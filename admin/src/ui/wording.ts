// The server words its errors for programs and agents. This says the same to a person.

/** "metaTitle" and "meta_title" become "Meta title". */
export function labelOf(path: string): string {
  const words = path
    .replace(/([a-z\d])([A-Z])(?=[a-z])/g, (_all, last: string, first: string) => `${last} ${first.toLowerCase()}`)
    .replaceAll(/[_-]+/g, ' ')
    .replaceAll('.', ' › ');
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** "api::tag.tag" becomes "Tag", and "plugin::upload.content-api" becomes "Upload › Content api". */
export const nameOfUid = (uid: string): string =>
  [...new Set(uid.replace(/^\w+::/, '').split('.'))].map(labelOf).join(' › ');

const MCP_PERMISSIONS: Record<string, string> = {
  use: 'Connect an AI client',
  approve: 'Approve or reject held calls',
  'propose-only': 'Only proposes',
};

const typeIn = (uid: string): string => (uid === '*' ? 'Every type' : labelOf(uid.split(/[.:]/).at(-1)!));

const SAMPLES: Record<string, string> = { '\\d': '1', '\\w': 'a', '\\s': ' ', '\\S': 'a', '.': 'a' };

/** Builds a text that a simple pattern accepts. It gives nothing for a pattern that it cannot satisfy. */
function exampleOf(pattern: string): string | undefined {
  const example = pattern
    .replace(/(?<!\\)\((?:\?:)?([^()|]*)(?:\|[^()]*)?\)[*+?]?/g, '$1')
    .replace(/^\^|\$$/g, '')
    .replace(
      /(\[(?:\\.|[^\]])+\]|\\.|.)(?:\{(\d+),?\d*\}|([*+?]))?/g,
      (_all, atom: string, count?: string, sign?: string) => {
        const first = /^\[(\\.|.)/.exec(atom)?.[1] ?? atom;
        const times = Number(count ?? (sign && sign !== '?' ? 3 : 1));
        return (SAMPLES[first] ?? first.at(-1)!).repeat(Math.min(times, 100));
      },
    );
  return new RegExp(pattern).test(example) ? example : undefined;
}

function formatAdvice(_all: string, pattern: string): string {
  const example = exampleOf(pattern);
  return example ? `must have the format of “${example}”.` : 'does not have the format that this field needs.';
}

const REWORDINGS: [RegExp, (all: string, ...groups: string[]) => string][] = [
  [
    /plugin::content-manager\.explorer\.(\w+)(?: on (\*|\w+::[\w-]+(?:\.[\w-]+)?))?/g,
    (_all, verb, uid) => `“${labelOf(verb)}${uid ? `: ${typeIn(uid)}` : ' content'}”`,
  ],
  [/\bmcp:(use|approve|propose-only)\b/g, (_all, name) => `“${MCP_PERMISSIONS[name]}”`],
  [/\badmin::super-admin\b/g, () => '“Super Admin”'],
  [
    /\b(?:admin|plugin)::(?:[\w-]+\.)*([\w-]+)\.(create|read|update|delete|regenerate|manage|merge|erase)\b/g,
    (_all, area, verb) => `“${labelOf(area)}: ${verb}”`,
  ],
  [/Too small: expected string to have >=1 characters/, () => 'must be filled in'],
  [/Invalid URL/, () => 'must be a web address, such as https://example.com'],
  [/Unrecognized keys?: .*/, () => 'has a setting that is not known. Reload the page.'],
  [/must not hold a NUL character/, () => 'has a character that cannot be stored. Type it again.'],
  [/(?:Invalid string: )?must match (?:pattern |the following: ")?\/(.*)\/\w*"?\.?$/s, formatAdvice],
  [/must be defined|Invalid input: expected \w+, received (?:undefined|null)/, () => 'must be filled in'],
  [/Invalid email address/, () => 'must be an email address'],
  [
    /Too (small|big): expected \w+ to (have|be) [<>]=?(\d+)/,
    (_all, size, verb, n) => `must ${verb} at ${size === 'big' ? 'most' : 'least'} ${n}`,
  ],
  [/Invalid (?:input|option|string|number|key|ISO)\b.*/, () => 'is not valid.'],
  [/must be a 64-bit whole number.*/, () => 'must be a whole number of at most 18 digits.'],
  [/must be (?:a date and time such as|milliseconds since).*/, () => 'must be a date and time.'],
  [/must be text, without NUL.*/, () => 'has a character that cannot be stored. Type it again.'],
  [/must be blocks such as.*/, () => 'has content that cannot be stored. Remove what was added last.'],
  [/is too long for the index.*/, () => 'is too long.'],
  [
    /links to .*, but there is no such (\S+?)(?: in the locale.*|\.?)$/,
    (_all, uid) => `links to a ${uid} that is not there any more. Remove that link.`,
  ],
  [/, and file \d+ is \S+$/, () => '. Choose another file.'],
  [/change (\S+)\. Leave it out.*/, (_all, path) => `change ${labelOf(path.replace(/\[\d+\]/g, ''))}.`],
  [/(?<=All locales share |together with )\w+/, (name) => labelOf(name)],
  [/\b(?:api|plugin|admin)::(?:[\w-]+\.)?([\w-]+)/g, (_all, name) => labelOf(name).toLowerCase()],
  [/"at" is in the past.*/, () => 'that time has passed.'],
  [/ Give "\d{4}-.*/, () => ' Choose another time.'],
  [/^Internal Server Error$/, () => 'Something went wrong on the server. Try again, or tell an administrator.'],
];

export function plainly(message: string): string {
  const plain = REWORDINGS.reduce((text, [pattern, reword]) => text.replace(pattern, reword), message);
  // An email address, a URL or an action's name keeps its spelling.
  if (/^\S+[@:]\S/.test(plain)) return plain;
  return plain.charAt(0).toUpperCase() + plain.slice(1);
}
