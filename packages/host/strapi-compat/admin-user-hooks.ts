import type { User } from '../../access/index.ts';
import type { Values } from '../../content/index.ts';
import type { Unchecked } from '../../kernel/index.ts';
import type { Strapi } from '../strapi.ts';

type Operation = 'Create' | 'Update' | 'Delete';

/** Makes the writes of the service `admin::user` run the app's lifecycle hooks, which never see a password. */
export function runAdminUserHooks(strapi: Strapi): void {
  const { users } = strapi.access;

  function withHooks(
    operation: Operation,
    id: number | string | undefined,
    input: Values | undefined,
    write: (input: Unchecked) => Promise<User>,
  ): Promise<User> {
    const { content } = strapi;
    // There are no models during the register phase.
    const model = content.models.size > 0 && content.model('admin::user');
    if (!model || !content.lifecycles.hasHooks(model, operation)) return write(input);
    const { password, ...data } = input ?? {};
    return strapi.db.transaction(async () => {
      const params = { ...(id !== undefined && { where: { id: Number(id) } }), ...(input && { data: { ...data } }) };
      const afterHooks = await content.lifecycles.before(model, operation, params);
      const user = await write({ ...(password !== undefined && { password }), ...params.data });
      await afterHooks(structuredClone(user));
      return user;
    });
  }

  const create = users.create.bind(users);
  const update = users.updateById.bind(users);
  const remove = users.deleteById.bind(users);
  users.create = (input, by) => withHooks('Create', undefined, input, (data) => create(data, by));
  users.updateById = (id, input, by) => withHooks('Update', id, input, (data) => update(id, data, by));
  users.deleteById = (id, by) => withHooks('Delete', id, undefined, () => remove(id, by));
}
