import { z } from 'zod';
import { errors } from '../utils/index.ts';
import type { ContentApiTokenType } from './content-api-caller.ts';
import { isReadScope, type ContentApiScopes } from './content-api-scopes.ts';
import type { GrantChecker, Granter } from './grant-checker.ts';
import { parse } from './input.ts';
import type { Store } from './store.ts';
import { Tokens, type Issued, type Token, type TokenDetails } from './tokens.ts';

interface Rights {
  type: ContentApiTokenType;
  /** Only a custom token has these scopes. */
  permissions: string[];
}

const rightsSchema = z.object({
  type: z.enum(['read-only', 'full-access', 'custom']).optional(),
  permissions: z.array(z.string()).nullish(),
});

type RightsInput = z.input<typeof rightsSchema>;

export type ContentApiToken = Token & Rights;
export type ContentApiTokenInput = TokenDetails & RightsInput;

/** The service `admin::api-token-content-api`. */
export class ContentApiTokens extends Tokens<Rights, RightsInput> {
  readonly #scopes: ContentApiScopes;
  readonly #grantChecker: GrantChecker;

  constructor(store: Store, scopes: ContentApiScopes, grantChecker: GrantChecker) {
    super(store, 'content-api');
    this.#scopes = scopes;
    this.#grantChecker = grantChecker;
  }

  create(input: ContentApiTokenInput, by?: Granter): Promise<Issued<ContentApiToken>> {
    return this.issue(input, null, by);
  }

  async list(): Promise<ContentApiToken[]> {
    return (await this.all()).filter(({ revokedAt }) => !revokedAt);
  }

  protected async checkRights(input: RightsInput, _ownerId: number | null, current?: Rights): Promise<Rights> {
    const { type = current?.type ?? 'read-only', permissions } = parse('token', rightsSchema, input);
    if (type === 'custom')
      return { type, permissions: permissions ? this.#scopes.check(permissions) : (current?.permissions ?? []) };
    if (permissions?.length)
      throw new errors.ValidationError(`A ${type} token takes no permissions. Set its type to "custom".`);
    return { type, permissions: [] };
  }

  protected assertManages(by: Granter, { type, permissions }: Rights): Promise<void> {
    const onlyReads = type !== 'full-access' && permissions.every(isReadScope);
    return this.#grantChecker.assertHoldsContent(by, onlyReads ? 'read' : 'write');
  }
}
