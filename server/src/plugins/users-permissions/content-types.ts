import type { Attribute, Core } from 'mortise-cms/internal';
import { PERMISSION, ROLE, USER } from './names.ts';

const SECRETS = ['password', 'resetPasswordToken', 'confirmationToken'];

function contentType(
  name: string,
  attributes: Record<string, Attribute>,
  isVisible: boolean,
): NonNullable<Core.PluginDefinition['contentTypes']>[string] {
  const displayName = name[0]!.toUpperCase() + name.slice(1);
  const schema = {
    collectionName: `up_${name}s`,
    info: { name, description: '', singularName: name, pluralName: `${name}s`, displayName },
    pluginOptions: isVisible
      ? {}
      : { 'content-manager': { visible: false }, 'content-type-builder': { visible: false } },
    attributes: Object.fromEntries(
      Object.entries(attributes).map(([key, attribute]) => [key, { ...attribute, configurable: false }]),
    ),
  };
  return { schema };
}

export const contentTypes = (): Core.PluginDefinition['contentTypes'] => ({
  permission: contentType(
    'permission',
    {
      action: { type: 'string', required: true },
      role: { type: 'relation', relation: 'manyToOne', target: ROLE, inversedBy: 'permissions' },
    },
    false,
  ),
  role: contentType(
    'role',
    {
      name: { type: 'string', minLength: 3, required: true },
      description: { type: 'string' },
      type: { type: 'string', unique: true },
      permissions: { type: 'relation', relation: 'oneToMany', target: PERMISSION, mappedBy: 'role' },
      users: { type: 'relation', relation: 'oneToMany', target: USER, mappedBy: 'role' },
    },
    false,
  ),
  user: contentType(
    'user',
    {
      username: { type: 'string', minLength: 3, unique: true, required: true },
      email: { type: 'email', minLength: 6, required: true },
      provider: { type: 'string' },
      password: { type: 'password', minLength: 6 },
      resetPasswordToken: { type: 'string' },
      confirmationToken: { type: 'string' },
      confirmed: { type: 'boolean', default: false },
      blocked: { type: 'boolean', default: false },
      role: { type: 'relation', relation: 'manyToOne', target: ROLE, inversedBy: 'users' },
    },
    true,
  ),
});

/** An app's `schema.json` replaces all the attributes of a type, so what Mortise relies on is added afterwards. */
export function completeSchemas({ contentTypes: schemas }: Core.Strapi): void {
  const user = schemas[USER]!;
  for (const name of SECRETS)
    user.attributes[name] = {
      type: name === 'password' ? 'password' : 'string',
      ...user.attributes[name],
      private: true,
      searchable: false,
      secret: true,
    };
  user.pluginOptions = { ...user.pluginOptions, access: { byNameOnly: true } };
  // Sign-ins and mailed codes find a member by these.
  const indexed = ['email', 'resetPasswordToken', 'confirmationToken'].filter((name) => user.attributes[name]);
  user.indexes = [...((user.indexes as object[] | undefined) ?? []), ...indexed.map((name) => ({ columns: [name] }))];
  schemas[PERMISSION]!.attributes.ownedBy = { type: 'string', private: true, configurable: false };
}
