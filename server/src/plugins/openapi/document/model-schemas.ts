import { FILE_UID, FILTER_OPERATORS, storageOf, type Content } from 'mortise-cms/internal';
import { isList } from '../../../shared/content-types.ts';
import { tagOf, type ApiView } from '../view.ts';
import {
  ANY_OBJECT,
  anyOf,
  BOOLEAN,
  choiceOf,
  INTEGER,
  listOf,
  NamedSchemas,
  NULL,
  objectOf,
  orNull,
  TEXT,
  type Schema,
} from './json-schema.ts';

const NUMBER: Schema = { type: 'number' };
const BY_STORAGE: Record<ReturnType<typeof storageOf>, Schema> = {
  text: TEXT,
  integer: INTEGER,
  biginteger: { ...TEXT, pattern: '^-?\\d+$' },
  decimal: NUMBER,
  float: NUMBER,
  boolean: BOOLEAN,
  date: { ...TEXT, format: 'date' },
  time: { ...TEXT, examples: ['14:30:00.000'] },
  datetime: { ...TEXT, format: 'date-time' },
  json: {},
};

const IMAGE_FORMAT = objectOf({ url: TEXT }, { width: INTEGER, height: INTEGER, mime: TEXT, size: NUMBER });
const FILE_JSON: Record<string, Schema> = {
  formats: { type: 'object', additionalProperties: { ...IMAGE_FORMAT, additionalProperties: true } },
  focalPoint: objectOf({ x: NUMBER, y: NUMBER }),
};

const ID = anyOf(TEXT, INTEGER);
const POSITION = objectOf({}, { before: ID, after: ID, start: BOOLEAN, end: BOOLEAN });
const LINK_KEYS = {
  id: ID,
  documentId: TEXT,
  locale: TEXT,
  status: choiceOf(['draft', 'published']),
  position: POSITION,
};

const isAlwaysSet = ({ system, name }: Content.Field): boolean => system && name !== 'publishedAt';

/** A field that its condition hides may be empty although it is required. */
export const isRequired = ({ attribute }: Content.Field): boolean =>
  attribute.required === true && !attribute.conditions?.visible;

const mustBeGiven = (field: Content.Field): boolean =>
  isRequired(field) && field.attribute.default === undefined && !field.attribute.mappedBy;

/** "api::article.article" gives Article, and "plugin::upload.file" gives UploadFile. */
export function nameOf({ uid }: Content.Model): string {
  const words = [...new Set(uid.replace(/^(api|plugin)::/, '').split('.'))].join('.').match(/[a-z\d]+/gi) ?? ['Type'];
  return words.map((word) => word[0]!.toUpperCase() + word.slice(1)).join('');
}

function propertiesOf(fields: Content.Field[], schemaOf: (field: Content.Field) => Schema): Record<string, Schema> {
  const described = (field: Content.Field): Schema => {
    const { description } = field.attribute;
    return { ...schemaOf(field), ...(typeof description === 'string' && { description }) };
  };
  return Object.fromEntries(fields.map((field) => [field.name, described(field)]));
}

function boundsOf({ type, attribute: { min, max, minLength, maxLength } }: Content.ScalarField): Schema {
  const { type: jsonType } = BY_STORAGE[storageOf({ type })];
  const isNumber = jsonType === 'integer' || jsonType === 'number';
  const bounds = Object.entries(isNumber ? { minimum: min, maximum: max } : { minLength, maxLength });
  return Object.fromEntries(bounds.flatMap(([key, value]) => (value == null ? [] : [[key, Number(value)]])));
}

/** Gives the JSON Schemas of what one caller reads, writes and filters by. */
export class ModelSchemas extends NamedSchemas {
  readonly view: ApiView;

  constructor(view: ApiView) {
    super();
    this.view = view;
  }

  #named(model: Content.Model, suffix: string, build: () => Schema): Schema {
    return this.ref(nameOf(model) + suffix, build, `${model.uid} ${suffix}`);
  }

  #block(): Schema {
    return this.ref('Block', () => ({
      ...objectOf({ type: TEXT }, { text: TEXT, children: listOf(this.#block()) }),
      additionalProperties: true,
    }));
  }

  scalar(field: Content.ScalarField): Schema {
    if (field.type === 'blocks') return listOf(this.#block());
    if (field.type === 'enumeration') return choiceOf(field.attribute.enum!);
    return (field.parent.uid === FILE_UID && FILE_JSON[field.name]) || BY_STORAGE[storageOf(field)];
  }

  creator(): Schema {
    const name = orNull(TEXT);
    return this.ref('Creator', () =>
      objectOf({ id: INTEGER }, { documentId: TEXT, firstname: name, lastname: name, username: name }),
    );
  }

  #itemOf(field: Content.Field, schemaOf: (model: Content.Model) => Schema): Schema {
    const tag = tagOf(field);
    const tagged = (model: Content.Model): Schema =>
      tag ? { allOf: [objectOf({ [tag]: choiceOf([model.uid]) }), schemaOf(model)] } : schemaOf(model);
    return anyOf(...this.view.targetsOf(field).map(tagged));
  }

  #outputOf(field: Content.Field): Schema {
    if (field.kind === 'scalar') return isAlwaysSet(field) ? this.scalar(field) : orNull(this.scalar(field));
    if (field.kind === 'creator') return orNull(this.creator());
    const item = this.#itemOf(field, (model) => this.output(model));
    const count = this.ref('Count', () => objectOf({ count: INTEGER }));
    return isList(field) ? anyOf(listOf(item), count) : anyOf(item, count, NULL);
  }

  /** Only the ids are required, since `fields` and `populate` choose the rest. A draft may lack any value. */
  output(model: Content.Model): Schema {
    return this.#named(model, '', () => {
      const properties = propertiesOf(this.view.readable(model), (field) => this.#outputOf(field));
      if (model.uid === FILE_UID) properties.isUrlSigned = BOOLEAN;
      const ids = model.kind === 'component' ? ['id'] : ['id', 'documentId'];
      return { type: 'object', properties, required: ids.filter((name) => properties[name]) };
    });
  }

  #links(name: string, link: Schema): Schema {
    const links = anyOf(link, listOf(link));
    const changes = objectOf({}, { connect: links, disconnect: links, set: links });
    return this.ref(name, () => anyOf(link, listOf(link), changes, NULL));
  }

  #inputOf(field: Content.Field): Schema {
    if (field.kind === 'scalar') {
      const schema = { ...this.scalar(field), ...boundsOf(field), ...(field.type === 'email' && { format: 'email' }) };
      return field.system || isRequired(field) ? schema : orNull(schema);
    }
    if (field.kind === 'morph') {
      const link = this.ref('TypedLink', () => objectOf({ __type: TEXT }, LINK_KEYS));
      return this.#links('TypedLinks', link);
    }
    if (field.kind !== 'component') {
      const link = this.ref('Link', () => anyOf(TEXT, INTEGER, objectOf({}, LINK_KEYS)));
      return this.#links('Links', link);
    }
    const item = this.#itemOf(field, (model) => this.input(model));
    return field.many ? listOf(item) : anyOf(item, NULL);
  }

  /** No field is required, since an update names only what it changes. */
  input(model: Content.Model): Schema {
    return this.#named(model, 'Input', () =>
      objectOf(
        {},
        propertiesOf(this.view.writable(model), (field) => this.#inputOf(field)),
      ),
    );
  }

  requiredNames(model: Content.Model): string[] {
    return this.view.writable(model).flatMap((field) => (mustBeGiven(field) ? field.name : []));
  }

  #comparison(value: Schema): Schema {
    const name = { boolean: 'Boolean', string: 'Text' }[String(value.type)] ?? 'Number';
    const operand = (operator: string): Schema => {
      if (operator === '$null' || operator === '$notNull') return BOOLEAN;
      return ['$in', '$notIn', '$between'].includes(operator) ? listOf(value) : orNull(value);
    };
    return this.ref(`${name}Filter`, () => {
      const self = this.#comparison(value);
      const operators = Object.fromEntries(FILTER_OPERATORS.map((operator) => [operator, operand(operator)]));
      const logic = { $and: listOf(self), $or: listOf(self), $not: self };
      return anyOf(orNull(value), listOf(value), objectOf({}, { ...operators, ...logic }));
    });
  }

  #filterOf(field: Content.Field): Schema {
    if (field.kind === 'scalar') {
      const { type } = BY_STORAGE[storageOf(field)];
      return this.#comparison(type === 'boolean' ? BOOLEAN : type === 'integer' || type === 'number' ? NUMBER : TEXT);
    }
    if (field.kind === 'creator' || tagOf(field)) return ANY_OBJECT;
    const presence = objectOf({}, { $null: BOOLEAN, $notNull: BOOLEAN });
    return anyOf(this.filters(this.view.targetsOf(field)[0]!), presence);
  }

  filters(model: Content.Model): Schema {
    return this.#named(model, 'Filters', () => {
      const self = this.filters(model);
      const fields = this.view.readable(model).map((field) => [field.name, this.#filterOf(field)]);
      return objectOf({}, { ...Object.fromEntries(fields), $and: listOf(self), $or: listOf(self), $not: self });
    });
  }
}
