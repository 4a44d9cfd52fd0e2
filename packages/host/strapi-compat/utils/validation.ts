import type * as Yup from 'yup';
import { z } from 'zod';
import type { Unchecked } from '../../../kernel/index.ts';
import { errors } from '../../../utils/index.ts';
import { lodash, require } from './libraries.ts';
import { strings } from './values.ts';

const isFunction = (value: unknown): boolean => typeof value === 'function';

/** Each of Strapi's additions to yup is a kind of schema, a method, its default message and its test. */
const METHODS: ['mixed' | 'string' | 'object', string, string, (value: Unchecked) => boolean][] = [
  ['mixed', 'notNil', 'must be defined.', (value) => value != null],
  ['mixed', 'notNull', 'cannot be null.', (value) => value !== null],
  ['mixed', 'isFunction', 'is not a function', (value) => value === undefined || isFunction(value)],
  ['string', 'isCamelCase', 'is not in camel case', (value) => !value || strings.isCamelCase(value)],
  ['string', 'isKebabCase', 'is not in kebab case', (value) => !value || strings.isKebabCase(value)],
  [
    'object',
    'onlyContainsFunctions',
    'contains values that are not functions',
    (value) => value === undefined || (value !== null && Object.values(value).every(isFunction)),
  ],
];

function extendedYup(): object {
  const library: Unchecked = require('yup');
  for (const [kind, name, problem, test] of METHODS)
    library.addMethod(library[kind], name, function (this: Yup.AnySchema, message = `\${path} ${problem}`) {
      return this.test(name, message, test);
    });
  library.addMethod(library.array, 'uniqueProperty', function (this: Yup.AnySchema, name: string, message: string) {
    return this.test('unique', message, (list: unknown[] | undefined, { path, createError }) => {
      const values = (list ?? []).map((item) => lodash().get(item, name));
      const counts = new Map<unknown, number>();
      for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
      const repeats = values.flatMap((value, index) =>
        counts.get(value)! > 1 ? createError({ path: `${path}[${index}].${name}`, message }) : [],
      );
      if (repeats.length > 0) throw new library.ValidationError(repeats);
      return true;
    });
  });
  class StrapiIDSchema extends library.MixedSchema {
    constructor() {
      super({ type: 'strapiID' });
    }

    _typeCheck(value: unknown): boolean {
      return typeof value === 'string' || (Number.isInteger(value) && Number(value) >= 0);
    }
  }
  return { ...library, StrapiIDSchema, strapiID: () => new StrapiIDSchema() };
}

let loaded: object | undefined;
const loadYup = (): object => (loaded ??= extendedYup());

/** Stands in for the library, which loads when one of its members is first read. */
export const yup = new Proxy({} as typeof Yup, {
  get: (_, name) => Reflect.get(loadYup(), name),
  has: (_, name) => name in loadYup(),
  ownKeys: () => Reflect.ownKeys(loadYup()),
  getOwnPropertyDescriptor: (_, name) => Reflect.getOwnPropertyDescriptor(loadYup(), name),
});

const YUP_OPTIONS = { strict: true, abortEarly: false };

const translated = (error: unknown, message?: string): unknown =>
  yup.ValidationError.isError(error) ? new errors.YupValidationError(error, message) : error;

export const validateYupSchema =
  (schema: Yup.AnySchema, options?: object) =>
  (body: unknown, message?: string): Promise<unknown> =>
    schema.validate(body, { ...YUP_OPTIONS, ...options }).catch((error) => Promise.reject(translated(error, message)));

export const validateYupSchemaSync =
  (schema: Yup.AnySchema, options?: object) =>
  (body: unknown, message?: string): unknown => {
    try {
      return schema.validateSync(body, { ...YUP_OPTIONS, ...options });
    } catch (error) {
      throw translated(error, message);
    }
  };

export function formatYupErrors(error: Yup.ValidationError): object {
  const { message, details } = new errors.YupValidationError(error);
  return { errors: details.errors, message };
}

export const validateZodSchema =
  (schema: z.ZodType) =>
  (body: unknown, message?: string): unknown => {
    const { success, data, error } = z.safeParse(schema, body);
    if (success) return data;
    const problems = error.issues.map((issue) => ({
      path: issue.path.map(String),
      message: issue.message,
      name: 'ValidationError',
    }));
    throw new errors.ValidationError(message || problems[0]?.message, { errors: problems });
  };

/** Gives the first message for each path. */
export const getZodValidationErrors = ({ issues }: z.ZodError): Record<string, string> =>
  Object.fromEntries(issues.toReversed().map(({ path, message }) => [path.join('.'), message]));
