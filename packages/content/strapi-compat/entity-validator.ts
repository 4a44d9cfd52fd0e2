import { errors, isRecord } from '../../utils/index.ts';
import { itemsOf, modelOfItem, type Model, type Values } from '../schema/model.ts';
import { SCALARS } from '../schema/scalars.ts';
import { defaultsOf } from '../write/items.ts';
import { Problems, type Path } from '../write/problems.ts';
import { validate } from '../write/validate.ts';

type Validate = (schema: { uid: string }, data: Values, options?: { isDraft?: boolean }) => Promise<Values>;

/** Turns data into the values that a row would hold, which is what the schema's rules are tested against. */
function storedValues(model: Model, data: Values, path: Path, problems: Problems): Values {
  const values = { ...defaultsOf(model), ...data };
  for (const field of model.declared) {
    const [value, here] = [data[field.name], [...path, field.name]];
    if (value == null) continue;
    if (field.kind === 'scalar') {
      values[field.name] = SCALARS[field.type].read(value);
      if (values[field.name] === undefined) problems.add(here, `must be ${SCALARS[field.type].expected}`);
    } else if (field.kind === 'component') {
      const items = itemsOf(value).map((item, index) => {
        const [component, place] = [isRecord(item) && modelOfItem(field, item), field.many ? [...here, index] : here];
        if (!component) problems.add(place, 'must be a component of this field');
        return component && storedValues(component, item, place, problems);
      });
      values[field.name] = field.many ? items : items[0];
    }
  }
  return values;
}

/** `strapi.entityValidator` tests data against a schema's types and rules. It reads no table, so it tests no `unique`. */
export function entityValidator(
  modelOf: (uid: string) => Model,
): Record<'validateEntityCreation' | 'validateEntityUpdate', Validate> {
  const validator =
    (isCreation: boolean): Validate =>
    async ({ uid }, data, options) => {
      if (!isRecord(data)) throw new errors.ValidationError(`The data for ${uid} must be an object.`);
      const [model, problems] = [modelOf(uid), new Problems()];
      const values = storedValues(model, data, [], problems);
      problems.throwIfAny();
      const fields = model.declared.filter(({ name }) => isCreation || data[name] !== undefined);
      validate(fields, values, { complete: !options?.isDraft, requireLinks: false, visible: true });
      return isCreation ? { ...defaultsOf(model), ...data } : data;
    };
  return { validateEntityCreation: validator(true), validateEntityUpdate: validator(false) };
}
