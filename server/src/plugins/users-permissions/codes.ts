// Makes and checks the codes that are mailed to reset a password or to confirm an address.
import { hash, randomBytes } from 'node:crypto';
import { isRecord, SECOND_MS, type Core } from 'mortise-cms/internal';
import { configOf } from './config.ts';
import { serviceOf, USER, type Member } from './names.ts';

const FIELDS = ['resetPasswordToken', 'confirmationToken'] as const;
type CodeField = (typeof FIELDS)[number];

const HASHED = 'sha256:';
/** A code ends with the time at which it expires. The stored hash covers that time, so it cannot be altered. */
const CODE = /^[\da-f]{64}([\da-f]{12})$/;

const BINDING_LENGTH = 16;

const hashOf = (code: string): string => HASHED + hash('sha256', code);

/** A code starts with this, so that it stops working when the address that it went to, or the password, changes. */
const bindingOf = ({ email, password }: Member, field: CodeField, nonce: string): string =>
  hash('sha256', JSON.stringify([nonce, email, field === 'resetPasswordToken' && password])).slice(0, BINDING_LENGTH);

export async function issueCode(strapi: Core.Strapi, member: Member, field: CodeField): Promise<string> {
  const { resetCodeLifespan, confirmationLifespan } = configOf(strapi);
  const lifespan = field === 'resetPasswordToken' ? resetCodeLifespan : confirmationLifespan;
  const expiresAt = Math.round(Date.now() + lifespan * SECOND_MS);
  const nonce = randomBytes(24).toString('hex') + expiresAt.toString(16).padStart(12, '0');
  const code = bindingOf(member, field, nonce) + nonce;
  await serviceOf(strapi, 'user').edit(member.id, { [field]: hashOf(code) });
  return code;
}

/** Lists what may be stored for a code. The app's own code may have stored one as it is. */
function storedForms(code: string): string[] {
  if (code.startsWith(HASHED)) return [];
  const isCurrent = parseInt(CODE.exec(code)?.[1] ?? '0', 16) > Date.now();
  return isCurrent ? [code, hashOf(code)] : [code];
}

/** A code that the app stored has no time in it, so it expires some time after the member's last change. */
export async function findByCode(strapi: Core.Strapi, field: CodeField, code: string): Promise<Member | undefined> {
  const member = await strapi.db.query(USER).findOne({ where: { [field]: { $in: storedForms(code) } } });
  if (!member) return undefined;
  if (member[field] !== code)
    return code.startsWith(bindingOf(member, field, code.slice(BINDING_LENGTH))) ? member : undefined;
  const age = Date.now() - Date.parse(member.updatedAt);
  return age < configOf(strapi).confirmationLifespan * SECOND_MS ? member : undefined;
}

function withStoredForms(where: unknown): unknown {
  if (Array.isArray(where)) return where.map(withStoredForms);
  if (!isRecord(where)) return where;
  const changed = { ...where };
  for (const key of ['$and', '$or']) if (where[key]) changed[key] = withStoredForms(where[key]);
  for (const field of FIELDS) {
    const test = where[field];
    const code = isRecord(test) && Object.keys(test).length === 1 ? test.$eq : test;
    if (typeof code === 'string') changed[field] = { $in: storedForms(code) };
  }
  return changed;
}

function translateLookup({ params }: { params: Record<string, unknown> }): void {
  for (const key of ['where', 'filters']) if (params[key]) params[key] = withStoredForms(params[key]);
}

/** Lets an app's own controller find a member by a mailed code, although only its hash is stored. */
export const codeLookups = { models: [USER], beforeFindOne: translateLookup, beforeFindMany: translateLookup };
