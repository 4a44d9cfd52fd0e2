// These describe the actions of the built-in plugins, by their uids.
import { FILE_UID, type Core } from 'mortise-cms/internal';
import { json, listParameters, pageOf, query, selectionParameters, type Operation } from './content-operations.ts';
import { ANY_OBJECT, anyOf, BOOLEAN, choiceOf, INTEGER, listOf, objectOf, orNull, TEXT } from './json-schema.ts';
import type { Schema } from './json-schema.ts';
import type { ModelSchemas } from './model-schemas.ts';

/** Each is a function, so that only the actions that a caller may use add schemas to the document. */
type Operations = Record<string, () => Operation>;

const OK = objectOf({ ok: BOOLEAN });
const texts = (...names: string[]): Record<string, Schema> => Object.fromEntries(names.map((name) => [name, TEXT]));

const answers = (summary: string, reply: Schema, body?: Schema): Operation => ({
  summary,
  body: body && json(body),
  replies: { 200: reply },
});

function uploadOperations(strapi: Core.Strapi, schemas: ModelSchemas): Operations {
  const model = strapi.content.model(FILE_UID);
  const file = (): Schema => schemas.output(model);
  const listing = (): Operation['parameters'] => [
    ...listParameters(schemas, model),
    ...selectionParameters(schemas, model),
  ];
  const form = {
    files: listOf({ ...TEXT, format: 'binary', contentMediaType: 'application/octet-stream' }),
    fileInfo: {
      ...TEXT,
      description: 'JSON with name, alternativeText and caption, or a list with one for each file.',
    },
    ...texts('ref', 'refId', 'field'),
  };
  return {
    'content-api.upload': () => ({
      summary: 'Upload files, or change one',
      parameters: [query('id', INTEGER, 'The file to replace, or whose fileInfo to change.')],
      body: { 'multipart/form-data': objectOf({}, form) },
      replies: { 200: file(), 201: listOf(file()) },
    }),
    'content-api.find': () => ({ ...answers('List files', listOf(file())), parameters: listing() }),
    'content-api.findPage': () => ({
      ...answers('List a page of files', pageOf(schemas, model)),
      parameters: listing(),
    }),
    'content-api.findOne': () => answers('Get one file', file()),
    'content-api.destroy': () => answers('Delete one file', file()),
  };
}

function memberOperations(strapi: Core.Strapi, schemas: ModelSchemas): Operations {
  const model = strapi.content.model('plugin::users-permissions.user');
  const user = (): Schema => schemas.output(model);
  const session = (): Schema => objectOf({ jwt: TEXT, user: user() }, texts('refreshToken'));
  const selection = (): NonNullable<Operation['parameters']> => selectionParameters(schemas, model);
  const credentials = texts('username', 'email', 'password');
  const passwords = texts('password', 'passwordConfirmation');
  const allowed = [strapi.config.get('plugin::users-permissions.register.allowedFields', [])].flat() as string[];
  const extras = schemas.view.writable(model).filter(({ name }) => allowed.includes(name) && !credentials[name]);
  const role = { ...objectOf({ id: INTEGER, name: TEXT }), additionalProperties: true };
  const roleInput = objectOf({}, { ...texts('name', 'description', 'type'), permissions: ANY_OBJECT });
  const device = objectOf({ id: TEXT, current: BOOLEAN }, texts('deviceId', 'deviceName', 'loginAt', 'lastActiveAt'));
  return {
    'auth.connect': () => ({ summary: 'Go to a sign-in provider', replies: { 302: null } }),
    'auth.callback': () => answers('Sign in', session(), objectOf(texts('identifier', 'password'))),
    'auth.register': () =>
      answers(
        'Register. There is no jwt while the address awaits confirmation',
        objectOf({ user: user() }, texts('jwt', 'refreshToken')),
        objectOf(credentials, Object.fromEntries(extras.map(({ name }) => [name, {}]))),
      ),
    'auth.forgotPassword': () => answers('Mail a code to reset a password', OK, objectOf(texts('email'))),
    'auth.resetPassword': () => answers('Reset a password', session(), objectOf({ code: TEXT, ...passwords })),
    'auth.changePassword': () =>
      answers('Change your password', session(), objectOf({ currentPassword: TEXT, ...passwords })),
    'auth.emailConfirmation': () => ({
      summary: 'Confirm an address',
      parameters: [query('confirmation', TEXT, 'The code from the email.', { required: true })],
      replies: { 302: null },
    }),
    'auth.sendEmailConfirmation': () =>
      answers('Mail the confirmation again', objectOf({ email: TEXT, sent: BOOLEAN }), objectOf(texts('email'))),
    'auth.refresh': () =>
      answers('Renew a session', objectOf({ jwt: TEXT }, texts('refreshToken')), objectOf({}, texts('refreshToken'))),
    'auth.logout': () =>
      answers('Sign out', OK, objectOf({}, { scope: choiceOf(['all']), ...texts('refreshToken', 'deviceId') })),
    'auth.getSessions': () => answers('List your sessions', objectOf({ data: listOf(device) })),
    'auth.revokeSession': () => answers('End one of your sessions', objectOf({ data: ANY_OBJECT })),
    'user.count': () => ({
      ...answers('Count members', INTEGER),
      parameters: listParameters(schemas, model).slice(0, 1),
    }),
    'user.find': () => ({
      ...answers('List members', listOf(user())),
      parameters: [...listParameters(schemas, model), ...selection()],
    }),
    'user.me': () => ({ ...answers('Get the signed-in member', user()), parameters: selection() }),
    'user.findOne': () => ({ summary: 'Get one member', parameters: selection(), replies: { 200: user(), 204: null } }),
    'user.create': () => ({
      summary: 'Create a member',
      body: json({ allOf: [schemas.input(model), objectOf(credentials)] }),
      replies: { 201: user() },
    }),
    'user.update': () =>
      answers('Update a member', user(), { allOf: [schemas.input(model), objectOf({}, credentials)] }),
    'user.destroy': () => ({ summary: 'Delete a member', replies: { 200: user(), 204: null } }),
    'role.find': () => answers('List roles', objectOf({ roles: listOf(role) })),
    'role.findOne': () => answers('Get one role', objectOf({ role })),
    'role.createRole': () => answers('Create a role', OK, roleInput),
    'role.updateRole': () => answers('Update a role', OK, roleInput),
    'role.deleteRole': () => answers('Delete a role', OK),
    'permissions.getPermissions': () => answers('List the actions to grant', objectOf({ permissions: ANY_OBJECT })),
  };
}

function otherOperations(): Record<string, Operations> {
  const addresses = anyOf(TEXT, listOf(TEXT));
  const parts = { cc: addresses, bcc: addresses, attachments: listOf(ANY_OBJECT) };
  const message = objectOf({ to: addresses }, { ...texts('from', 'replyTo', 'subject', 'text', 'html'), ...parts });
  const locale = { ...objectOf({ code: TEXT, name: orNull(TEXT), isDefault: BOOLEAN }), additionalProperties: true };
  const [one, all] = [objectOf({ data: ANY_OBJECT }), objectOf({ data: listOf(ANY_OBJECT) })];
  return {
    email: { 'email.send': () => answers('Send an email', ANY_OBJECT, message) },
    i18n: { 'locales.listLocales': () => answers('List locales', listOf(locale)) },
    'content-type-builder': {
      'content-types.getContentTypes': () => answers('List the schemas of content types', all),
      'content-types.getContentType': () => answers("Get one content type's schema", one),
      'components.getComponents': () => answers('List the schemas of components', all),
      'components.getComponent': () => answers("Get one component's schema", one),
    },
  };
}

export function pluginOperations(strapi: Core.Strapi, schemas: ModelSchemas): Map<string, () => Operation> {
  const byPlugin: Record<string, Operations> = { ...otherOperations(), upload: uploadOperations(strapi, schemas) };
  if (strapi.plugin('users-permissions')) byPlugin['users-permissions'] = memberOperations(strapi, schemas);
  return new Map(
    Object.entries(byPlugin).flatMap(([plugin, operations]) =>
      Object.entries(operations).map(([action, describe]) => [`plugin::${plugin}.${action}`, describe] as const),
    ),
  );
}
