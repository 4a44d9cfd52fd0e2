import { isRecord, toArray } from '../../utils/index.ts';
import type { Config } from '../config.ts';
import { StartError } from '../start-error.ts';

const PLACEHOLDER =
  /^(to-?be-?modified|change[-_ ]?(me|this|it)|replace[-_ ]?me|(my|your)[-_ ]?(key|secret).*|secret|password|x+)\d*$/i;

/** Mortise uses only the first, for sessions, but a plugin may sign with any secret that the config names. */
const REQUIRED_IF_NAMED = ['server.app.keys', 'admin.auth.secret', 'admin.apiToken.salt'];
/** Strapi's template names these, and Strapi starts without them. */
const OPTIONAL = ['admin.transfer.token.salt', 'admin.secrets.encryptionKey'];

export const isPlaceholderSecret = (value: string): boolean => PLACEHOLDER.test(value);

function isNamed(config: Config, path: string): boolean {
  const dot = path.lastIndexOf('.');
  const parent: unknown = config.get(path.slice(0, dot));
  return isRecord(parent) && Object.hasOwn(parent, path.slice(dot + 1));
}

function problemOf(config: Config, path: string): string[] {
  const values = toArray<string>(config.get(path) ?? []).map((value) => String(value ?? '').trim());
  if (values.some(isPlaceholderSecret)) return [`${path} is a placeholder`];
  const hasSessions =
    path === 'server.app.keys' && JSON.stringify(config.get('middlewares', [])).includes('strapi::session');
  const isNeeded = hasSessions || (REQUIRED_IF_NAMED.includes(path) && isNamed(config, path));
  return isNeeded && (values.length === 0 || values.includes('')) ? [`${path} is missing`] : [];
}

export function assertSecrets(config: Config): void {
  if (config.get('environment') !== 'production') return;
  const problems = [...REQUIRED_IF_NAMED, ...OPTIONAL].flatMap((path) => problemOf(config, path));
  if (problems.length > 0)
    throw new StartError(
      `Production needs real secrets, and ${problems.join(', ')}. Set the variables that config/ reads for them; ` +
        '"openssl rand -base64 32" makes a value.',
    );
}
