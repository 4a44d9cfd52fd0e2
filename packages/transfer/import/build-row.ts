import {
  isDocumentId,
  modelOfItem,
  SCALARS,
  type ComponentField,
  type Item,
  type Model,
  type ScalarType,
  type StoredRow,
  type Values,
} from '../../content/index.ts';
import { errors, isRecord } from '../../utils/index.ts';
import { quoted } from '../archive/limits.ts';
import { withoutResetCode } from '../members.ts';
import type { Entity, ImportJob } from './job.ts';
import { localeOf, type StagedLinks } from './staged-links.ts';

const LOCALE_CODE = /^[\w-]{1,50}$/;

/** Turns one of the archive's entities into a stored row. */
export class RowBuilder {
  readonly #job: ImportJob;
  readonly #links: StagedLinks;
  readonly #model: Model;
  readonly #entity: Entity;
  readonly #locale: string;

  constructor(job: ImportJob, links: StagedLinks, model: Model, entity: Entity, defaultLocale: string) {
    this.#job = job;
    this.#links = links;
    this.#model = model;
    this.#entity = entity;
    this.#locale = localeOf(model, entity.data.locale, defaultLocale);
  }

  build(): StoredRow {
    const [model, locale, { id, data }] = [this.#model, this.#locale, this.#entity];
    if (!isDocumentId(data.documentId))
      this.#refuse(
        'documentId',
        'letters and digits. An export of Strapi 4 has none: upgrade to 5 first',
        data.documentId,
      );
    if (locale && !LOCALE_CODE.test(locale)) this.#refuse('locale', 'a code such as "pt-BR"', locale);
    const moment = (name: string): string | null => this.#scalar('datetime', data[name], name) as string | null;
    const admin = (name: string): number | null => this.#job.admins?.get(data[name] as number)?.id ?? null;
    const createdAt = moment('createdAt') ?? moment('updatedAt') ?? new Date().toISOString();
    const isDraft = model.draftAndPublish && data.publishedAt == null;
    const row: StoredRow = {
      id,
      documentId: data.documentId,
      locale,
      createdAt,
      updatedAt: moment('updatedAt') ?? createdAt,
      publishedAt: isDraft ? null : (moment('publishedAt') ?? createdAt),
      createdBy: admin('createdBy'),
      updatedBy: admin('updatedBy'),
      _draft: isDraft,
      _version: 0,
    };
    const values = this.#values(model, id, withoutResetCode(model.uid, data), '');
    for (const field of model.declared)
      row[field.name] =
        field.kind === 'relation' && field.owningField
          ? this.#links.draftOrder(field, row)
          : (values[field.name] ?? null);
    return row;
  }

  #values(model: Model, id: number, data: Values, path: string): Values {
    const archived = this.#job.schemas.get(model.uid)?.attributes ?? {};
    for (const key in data)
      if (!model.fields.has(key) && !Object.hasOwn(archived, key) && key !== '__component' && data[key] !== null)
        this.#refuse(path + quoted(key), 'an attribute of its schema', data[key]);
    const values: Values = this.#links.heldBy(this.#model, model, id, this.#locale);
    for (const field of model.declared) {
      if (field.kind === 'relation' || field.kind === 'morph') continue;
      const [given, place] = [data[field.name], path + field.name];
      const value = field.kind === 'scalar' ? this.#scalar(field.type, given, place) : this.#items(field, given, place);
      if (value !== null) values[field.name] = value;
    }
    return values;
  }

  #scalar(type: ScalarType, value: unknown, place: string): unknown {
    const { storage, read, expected } = SCALARS[type];
    // SQLite lets Strapi keep a cleared number or date as empty text.
    if (value == null || (value === '' && storage !== 'text' && type !== 'json')) return null;
    // Milliseconds near 1970 are too short to be told from a year when they are text.
    const given = type === 'timestamp' && typeof value === 'string' && /^-?\d+$/.test(value) ? Number(value) : value;
    return read(given) ?? this.#refuse(place, expected, value);
  }

  #items(field: ComponentField, value: unknown, place: string): Item | Item[] | null {
    if (value == null) return null;
    if (!field.many) return this.#item(field, value, place);
    if (!Array.isArray(value)) this.#refuse(place, 'a list of components', value);
    return value.length > 0 ? value.map((item, index) => this.#item(field, item, `${place}[${index}]`)) : null;
  }

  #item(field: ComponentField, value: unknown, place: string): Item {
    if (!isRecord(value) || !Number.isSafeInteger(value.id)) this.#refuse(place, 'a component with an id', value);
    const component =
      modelOfItem(field, value) ?? this.#refuse(`${place}.__component`, 'a component of this zone', value.__component);
    const id = value.id as number;
    return {
      id,
      ...(field.zone && { __component: component.uid }),
      ...this.#values(component, id, value, `${place}.`),
    };
  }

  #refuse(place: string, expected: string, value: unknown): never {
    throw new errors.ValidationError(
      `${this.#model.uid} with id ${this.#entity.id}: ${place} must be ${expected}, but is ${quoted(value)}. ` +
        'Correct it at the source and try again.',
    );
  }
}
