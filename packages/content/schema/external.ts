import { quoteName } from '../../database/index.ts';
import { errors } from '../../utils/index.ts';
import type { Model } from './model.ts';

/** An external type gives a SELECT in place of a table. */
export const tableSource = (model: Model): string =>
  model.external ? `(${model.external.rows})` : quoteName(model.table);

export function refuseExternal({ uid, external }: Model): void {
  if (external)
    throw new errors.ApplicationError(`${uid} can only be read here. Change it with strapi.service('${uid}').`);
}
