import { hash, randomBytes } from 'node:crypto';
import { z } from 'zod';
import { DAY_MS, errors, isId, suggest, toId } from '../utils/index.ts';
import type { Granter } from './grant-checker.ts';
import { description, label, parse, type Id } from './input.ts';
import { TIMESTAMPS } from './records.ts';
import type { Store } from './store.ts';

const SECRET = /^mrt_[\da-f]{64}$/;
const CENTURY_MS = 100 * 365 * DAY_MS;

export const isSecret = (text: string): boolean => SECRET.test(text);
/** 256 random bits cannot be guessed from their hash, so a slow or salted one would add nothing. */
export const hashSecret = (secret: string): string => hash('sha256', secret);
const newSecret = (): string => `mrt_${randomBytes(32).toString('hex')}`;

const detailsSchema = z.object({
  name: label
    .regex(/\D/, 'must not be a number')
    .refine((name) => !name.startsWith('mrt_'), 'must not start as a secret does'),
  description: description.nullish(),
  /** Milliseconds until the token expires. Null or absent means never. */
  lifespan: z.coerce.number<number | string>().int().positive().max(CENTURY_MS).nullish(),
  oauthClient: z.string().optional(),
});

export type TokenDetails = z.input<typeof detailsSchema>;

export interface Token {
  id: number;
  kind: 'admin' | 'content-api';
  name: string;
  description: string | null;
  ownerId: number | null;
  /** An OAuth grant has its client's id here. Nobody is given the secret of such a token. */
  oauthClient: string | null;
  lifespan: number | null;
  expiresAt: string | null;
  revokedAt: string | null;
  lastUsedAt: string | null;
  createdAt: string;
  updatedAt: string;
}

/** `accessKey` is the secret. This is the only time that it can be seen. */
export type Issued<Kind> = Kind & { accessKey: string };

export function inactiveReason({ revokedAt, expiresAt }: Token): 'revoked' | 'expired' | undefined {
  if (revokedAt) return 'revoked';
  return expiresAt && Date.parse(expiresAt) <= Date.now() ? 'expired' : undefined;
}

/** Both kinds of token extend this. `Rights` is what a kind allows, and is stored as JSON. */
export abstract class Tokens<Rights extends object, RightsInput> {
  protected readonly store: Store;
  readonly #kind: Token['kind'];

  constructor(store: Store, kind: Token['kind']) {
    this.store = store;
    this.#kind = kind;
  }

  /** Checks the rights asked for. `current` is the token being changed. */
  protected abstract checkRights(input: RightsInput, ownerId: number | null, current?: Rights): Promise<Rights>;
  protected abstract assertManages(by: Granter, token: Rights & Pick<Token, 'ownerId'>): Promise<void>;

  /** The list includes revoked tokens, which are kept so that the audit trail can name them. */
  all(): Promise<(Token & Rights)[]> {
    return this.#read('1 = 1', []);
  }

  async getById(id: Id): Promise<(Token & Rights) | null> {
    return (await this.#read('id = ? and revoked_at is null', [toId(id)]))[0] ?? null;
  }

  async getByName(name: string): Promise<(Token & Rights) | null> {
    return (await this.#read('name = ? and revoked_at is null', [name]))[0] ?? null;
  }

  async exists(where: { id: Id } | { name: string }): Promise<boolean> {
    return (await ('id' in where ? this.getById(where.id) : this.getByName(where.name))) !== null;
  }

  /** Finds a token by id, secret or name, and prefers one that is not revoked. */
  async find(reference: Id): Promise<(Token & Rights) | undefined> {
    const text = String(reference).trim();
    if (isId(text)) return (await this.#read('id = ?', [toId(text)]))[0];
    if (isSecret(text)) return (await this.#read('secret_hash = ?', [hashSecret(text)]))[0];
    const imported = await this.store.strapiSecrets.tokenIdOf(text);
    if (imported !== undefined) return this.find(imported);
    const named = await this.#read('name = ?', [text]);
    return named.find(({ revokedAt }) => !revokedAt) ?? named.at(-1);
  }

  async get(reference: Id): Promise<Token & Rights> {
    const token = await this.find(reference);
    if (!token) throw unknownToken(reference, await this.all());
    return token;
  }

  /** Changes the name, description or rights. The secret and the expiry stay. */
  async update(id: Id, input: Partial<TokenDetails> & RightsInput, by?: Granter): Promise<Token & Rights> {
    const details = parse('token', detailsSchema.omit({ lifespan: true, oauthClient: true }).partial(), input);
    return this.#change(id, by, async (token) => {
      if (details.name && details.name !== token.name) await this.#assertNameFree(details.name);
      const rights = await this.checkRights(input, token.ownerId, token);
      await this.assertManages(by, { ...rights, ownerId: token.ownerId });
      await this.store.update('mortise_tokens', token.id, { ...details, rights: JSON.stringify(rights) });
    });
  }

  /** Replaces the secret, and starts the lifespan again. */
  async regenerate(id: Id, by?: Granter): Promise<Issued<Token & Rights>> {
    const accessKey = newSecret();
    const token = await this.#change(id, by, (found) => {
      if (found.oauthClient)
        throw new errors.ValidationError(
          `"${found.name}" is an OAuth grant, with no secret to rotate. Revoke it instead.`,
        );
      return this.store.update('mortise_tokens', found.id, secretColumns(accessKey, found.lifespan));
    });
    return { ...token, accessKey };
  }

  revoke(id: Id, by?: Granter): Promise<Token & Rights> {
    return this.#change(id, by, (token) =>
      this.store.update('mortise_tokens', token.id, { revoked_at: new Date().toISOString() }),
    );
  }

  protected async issue(
    input: TokenDetails & RightsInput,
    ownerId: number | null,
    by: Granter,
  ): Promise<Issued<Token & Rights>> {
    const { oauthClient, ...details } = parse('token', detailsSchema, input);
    const accessKey = newSecret();
    return this.store.change(async () => {
      const rights = await this.checkRights(input, ownerId);
      await this.assertManages(by, { ...rights, ownerId });
      await this.#assertNameFree(details.name);
      const id = await this.store.insert('mortise_tokens', {
        ...details,
        ...secretColumns(accessKey, details.lifespan),
        kind: this.#kind,
        owner_id: ownerId,
        oauth_client: oauthClient,
        rights: JSON.stringify(rights),
      });
      return { ...(await this.get(id)), accessKey };
    });
  }

  #change(id: Id, by: Granter, work: (token: Token & Rights) => Promise<void>): Promise<Token & Rights> {
    return this.store.change(async () => {
      const token = await this.get(id);
      await this.assertManages(by, token);
      if (token.revokedAt) throw new errors.ValidationError(`The token "${token.name}" is already revoked.`);
      await work(token);
      return this.get(token.id);
    });
  }

  async #assertNameFree(name: string): Promise<void> {
    const taken = await this.store.db.select('select 1 from mortise_tokens where name = ? and revoked_at is null', [
      name,
    ]);
    if (taken.length > 0)
      throw new errors.ValidationError(`A token named "${name}" already exists. Choose another name, or revoke it.`);
  }

  async #read(condition: string, params: readonly Id[]): Promise<(Token & Rights)[]> {
    const rows = await this.store.db.select<Token & { rights: string }>(
      `select id, kind, name, description, owner_id as "ownerId", rights, lifespan, expires_at as "expiresAt",
         revoked_at as "revokedAt", last_used_at as "lastUsedAt", oauth_client as "oauthClient", ${TIMESTAMPS}
       from mortise_tokens where kind = ? and ${condition} order by id`,
      [this.#kind, ...params],
    );
    return rows.map(({ rights, ...token }) => ({ ...token, ...(JSON.parse(rights) as Rights) }));
  }
}

const secretColumns = (secret: string, lifespan: number | null | undefined): Record<string, string | null> => ({
  secret_hash: hashSecret(secret),
  expires_at: lifespan ? new Date(Date.now() + lifespan).toISOString() : null,
});

/** The message never repeats what may be a secret. */
export function unknownToken(reference: Id, tokens: readonly Token[]): Error {
  const text = String(reference).trim();
  if (/^mrt_|^[\da-f]{64}/.test(text)) return new errors.NotFoundError('No token has this secret.');
  const names = tokens.filter(({ revokedAt }) => !revokedAt).map(({ name }) => name);
  return new errors.NotFoundError(
    `Unknown token "${text}". ${names.length > 0 ? suggest(text, names) : 'There are none.'}`,
  );
}
