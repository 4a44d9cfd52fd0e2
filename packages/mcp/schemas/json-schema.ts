import type { Ajv, ErrorObject, Options } from 'ajv';
import { errors, remember } from '../../utils/index.ts';
import type { McpJsonSchema } from '../types/index.ts';
import { formatPath, MAX_SHOWN, quoted } from './issues.ts';

type Compiler = Pick<Ajv, 'compile'>;

const OPTIONS: Options = { strict: false, logger: false, useDefaults: true, addUsedSchema: false };
const compilers = new Map<boolean, Promise<Compiler>>();

async function loadCompiler(isDraft7: boolean): Promise<Compiler> {
  const ajv = isDraft7
    ? new (await import('ajv')).Ajv(OPTIONS)
    : new (await import('ajv/dist/2020.js')).Ajv2020(OPTIONS);
  return (await import('ajv-formats')).default.default(ajv);
}

function describe({ instancePath, params, message, keyword }: ErrorObject): string {
  const path = instancePath
    .split('/')
    .slice(1)
    .map((step) => (/^\d+$/.test(step) ? Number(step) : step));
  if (keyword === 'required') return `${quoted(formatPath([...path, params.missingProperty]))} is required.`;
  if (keyword === 'additionalProperties')
    return `${quoted(formatPath([...path, params.additionalProperty]))} is unknown.`;
  const problem = keyword === 'enum' ? `must be one of ${JSON.stringify(params.allowedValues)}` : message;
  return `${path.length > 0 ? quoted(formatPath(path)) : 'The value'} ${problem}.`;
}

/** Checks a value as the JSON that it would be sent as, and fills in defaults. It throws for a schema that is not valid. */
export async function compileJsonSchema<Value>(jsonSchema: McpJsonSchema): Promise<(value: unknown) => Value> {
  const { $schema, ...rules } = jsonSchema;
  const isDraft7 = typeof $schema === 'string' && $schema.includes('draft-0');
  const validate = (await remember(compilers, isDraft7, () => loadCompiler(isDraft7))).compile<Value>(rules);
  return (given) => {
    const value: unknown = JSON.parse(JSON.stringify(given) ?? 'null');
    if (validate(value)) return value;
    throw new errors.ValidationError([...new Set(validate.errors?.map(describe))].slice(0, MAX_SHOWN).join(' '));
  };
}
