import { errors, z, type Core } from 'mortise-cms/internal';
import { fillTemplate } from '../../../shared/email-template.ts';
import { route, type PanelRequest } from '../../admin/route.ts';
import { unlessStale, versionOf, withVersion } from '../../admin/stale-saves.ts';
import { PLUGIN, ROLE, serviceOf, storeOf, USER } from '../names.ts';
import { withKnownEndpoints } from '../providers/catalog.ts';
import { OPENID_SCOPE } from '../providers/openid.ts';
import { settingOf, type Settings } from '../settings.ts';

const ACTION = `plugin::${PLUGIN}`;
/** Each template gets its code under this name. */
const CODE_NAMES = { reset_password: 'TOKEN', email_confirmation: 'CODE' };

const line = z.string().trim().max(2000);
const emailOrEmpty = z.union([z.literal(''), z.email()], 'Give an email address, or leave it empty.');

const advancedSchema = z.object({
  default_role: line,
  unique_email: z.boolean(),
  allow_register: z.boolean(),
  email_confirmation: z.boolean(),
  email_reset_password: line.nullable(),
  email_confirmation_redirection: line.nullable(),
});

const templateSchema = z.object({
  name: z.enum(['reset_password', 'email_confirmation']),
  from: z.object({ name: line, email: emailOrEmpty }),
  response_email: emailOrEmpty,
  object: line.min(1),
  message: z.string().min(1).max(100_000),
});

/** An empty secret keeps the stored one. */
const providerSchema = z.object({
  name: line.regex(/^[a-z][\w-]{0,49}$/i, 'Use letters, digits and hyphens, and start with a letter.'),
  isNew: z.boolean().default(false),
  enabled: z.boolean(),
  key: line,
  secret: line,
  callback: line,
  issuer: z.union([z.literal(''), z.url({ protocol: /^https?$/ })], 'Give an address that starts with https://.'),
  subdomain: line,
  jwksurl: line,
});

/** `partOf` picks what one form edits out of a setting. */
function change<Key extends keyof Settings>(
  request: PanelRequest,
  key: Key,
  partOf: (stored: Settings[Key]) => unknown,
  apply: (stored: Settings[Key]) => object,
): Promise<{ version: string }> {
  const { strapi } = request;
  return unlessStale(request, {
    read: async () => partOf(await settingOf(strapi, key)),
    async write() {
      strapi.db.lock(PLUGIN);
      await storeOf(strapi).set({ key, value: apply(await settingOf(strapi, key)) });
    },
  });
}

type ShownProvider = Record<'key' | 'callback' | 'issuer' | 'subdomain' | 'jwksurl', string> &
  Record<'enabled' | 'hasSecret', boolean>;

const shownOf = (provider: Settings['grant'][string]): ShownProvider => ({
  enabled: provider.enabled ?? false,
  key: provider.key ?? '',
  callback: provider.callback ?? '',
  issuer: provider.issuer ?? '',
  subdomain: provider.subdomain ?? '',
  jwksurl: provider.jwksurl ?? '',
  hasSecret: Boolean(provider.secret),
});

/** Fills the template once, so that a mistake shows now and not when a member waits for the mail. */
function checkTemplate(strapi: Core.Strapi, { name, object, message }: z.output<typeof templateSchema>): void {
  const fields = [...strapi.content.model(USER).fields.values()];
  const shown = fields.filter((field) => field.kind === 'scalar' && !field.private);
  const member = Object.fromEntries(shown.map((field) => [field.name, '']));
  try {
    for (const text of [object, message])
      fillTemplate(text, { URL: '', SERVER_URL: '', ADMIN_URL: '', [CODE_NAMES[name]]: '', USER: member });
  } catch (error) {
    throw new errors.ValidationError((error as Error).message);
  }
}

function withProvider(stored: Settings['grant'], input: z.output<typeof providerSchema>): object {
  const { name, isNew, enabled, secret, ...texts } = input;
  // A member with a password has the provider "local".
  if (isNew && (name in stored || name === 'local')) throw new errors.ValidationError('name: This name is taken.');
  if (!isNew && !Object.hasOwn(stored, name)) throw new errors.NotFoundError('There is no such provider.');
  if (name === 'email') return { ...stored, email: { ...stored.email, enabled } };
  const given = Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, text || undefined]));
  const grant = {
    ...(isNew && { scope: OPENID_SCOPE }),
    ...stored[name],
    ...given,
    enabled,
    ...(secret && { secret }),
  };
  const { issuer, authorize_url } = withKnownEndpoints(name, grant);
  if (enabled && !(grant.key && grant.callback))
    throw new errors.ValidationError('A provider that is on needs a client ID and a front-end address.');
  if ((enabled || isNew) && !issuer && !authorize_url)
    throw new errors.ValidationError('issuer: This provider cannot be found without one.');
  return { ...stored, [name]: grant };
}

export const settingRoutes = [
  route({
    method: 'GET',
    path: '/member-settings',
    permission: `${ACTION}.advanced-settings.read`,
    async handle({ strapi }) {
      const roles = await strapi.db.query(ROLE).findMany({ select: ['name', 'type'] });
      const settings = await settingOf(strapi, 'advanced');
      return {
        settings,
        version: versionOf(settings),
        roles: roles.map(({ name, type }) => ({ name: name as string, type: type as string })),
      };
    },
  }),
  route({
    method: 'PUT',
    path: '/member-settings',
    permission: `${ACTION}.advanced-settings.update`,
    audit: 'member-settings.update',
    input: advancedSchema,
    async handle(request) {
      const { strapi, input } = request;
      if ((await strapi.db.query(ROLE).count({ where: { type: input.default_role } })) === 0)
        throw new errors.ValidationError('default_role: There is no such role.');
      return change(
        request,
        'advanced',
        (stored) => stored,
        (stored) => ({ ...stored, ...input }),
      );
    },
  }),
  route({
    method: 'GET',
    path: '/member-templates',
    permission: `${ACTION}.email-templates.read`,
    async handle({ strapi }) {
      const { reset_password, email_confirmation } = await settingOf(strapi, 'email');
      return { reset_password: withVersion(reset_password), email_confirmation: withVersion(email_confirmation) };
    },
  }),
  route({
    method: 'PUT',
    path: '/member-templates',
    permission: `${ACTION}.email-templates.update`,
    audit: 'member-template.update',
    input: templateSchema,
    handle(request) {
      checkTemplate(request.strapi, request.input);
      const { name, ...options } = request.input;
      return change(
        request,
        'email',
        (stored) => stored[name],
        (stored) => ({ ...stored, [name]: { ...stored[name], options } }),
      );
    },
  }),
  route({
    method: 'GET',
    path: '/member-providers',
    permission: `${ACTION}.providers.read`,
    async handle({ strapi }) {
      return Object.entries(await settingOf(strapi, 'grant')).map(([name, provider]) => ({
        id: name,
        ...withVersion(shownOf(provider)),
        redirectUri: serviceOf(strapi, 'providers').buildRedirectUri(name),
      }));
    },
  }),
  route({
    method: 'PUT',
    path: '/member-providers',
    permission: `${ACTION}.providers.update`,
    audit: 'member-provider.update',
    unrecorded: ['secret'],
    input: providerSchema,
    handle(request) {
      const { input } = request;
      const partOf = ({ [input.name]: provider }: Settings['grant']): unknown => provider && shownOf(provider);
      return change(request, 'grant', partOf, (stored) => withProvider(stored, input));
    },
  }),
];
