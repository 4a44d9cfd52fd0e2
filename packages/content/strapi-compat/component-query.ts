import { errors } from '../../utils/index.ts';
import type { Model, Values } from '../schema/model.ts';
import { EntityQuery, translate, type EntityParams } from './entity-query.ts';
import { changeItem, findItems } from './hooked-items.ts';

/** `strapi.db.query(uid)` for a component. Strapi's hooks get only the ids of items, so apps look the items up. */
export class ComponentQuery {
  readonly #component: Model;

  constructor(component: Model) {
    this.#component = component;
  }

  findMany(params: EntityParams = {}): Promise<Values[]> {
    const query = Object.entries(translate(params, this.#component)).filter(([, value]) => value !== undefined);
    return findItems(this.#component, Object.fromEntries(query));
  }

  async findOne(params?: EntityParams): Promise<Values | null> {
    return (await this.findMany(params))[0] ?? null;
  }

  async count({ where }: EntityParams = {}): Promise<number> {
    return (await this.findMany({ where })).length;
  }

  async create(): Promise<never> {
    throw new errors.ApplicationError(
      `An item of ${this.#component.uid} cannot be added or removed on its own. Change the data of its document.`,
    );
  }

  delete(): Promise<never> {
    return this.create();
  }

  async update({ where, data = {}, ...selection }: EntityParams): Promise<Values | null> {
    const item = where && (await this.findOne({ where }));
    if (!item) return null;
    await changeItem(this.#component, item.id, data, ({ call, row }, change) =>
      new EntityQuery({ ...call, isSilent: true }).updateRelations(row.id, change),
    );
    return this.findOne({ ...selection, where: { id: item.id } });
  }
}
