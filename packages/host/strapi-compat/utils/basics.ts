import type { Policy } from '../../../kernel/index.ts';
import type { Strapi } from '../../strapi.ts';

type Step = (value: never) => unknown;

interface CreatorOptions {
  user: { id: number | string };
  isEdition?: boolean;
}

/** Gives a function that stamps data with who made it, or with `isEdition`, only with who changed it. */
export const setCreatorFields =
  ({ user, isEdition = false }: CreatorOptions) =>
  <Data extends object>(data: Data): Data & { createdBy?: number | string; updatedBy: number | string } => ({
    ...data,
    ...(isEdition ? {} : { createdBy: user.id }),
    updatedBy: user.id,
  });

/** Strapi's project template checks its database setting with this. MySQL is refused later, with a clearer message. */
export const isDatabaseClientKind = (client: unknown): client is 'sqlite' | 'postgres' | 'mysql' =>
  client === 'sqlite' || client === 'postgres' || client === 'mysql';

export const policy = {
  createPolicy: (definition: Policy<Strapi>): Policy<Strapi> => definition,
  createPolicyContext: (type: string, context: object): object => ({
    type,
    is: (other: string) => other === type,
    ...context,
  }),
};

export const async = {
  pipe:
    (...steps: Step[]) =>
    async (value: unknown): Promise<unknown> => {
      for (const step of steps) value = await step(value as never);
      return value;
    },

  async map<Item, Result>(
    items: Iterable<Item>,
    change: (item: Item, index: number) => Result,
    { concurrency = Infinity }: { concurrency?: number } = {},
  ): Promise<Awaited<Result>[]> {
    const all = [...items];
    const queue = all.entries();
    const results: Awaited<Result>[] = [];
    const work = async (): Promise<void> => {
      for (const [index, item] of queue) results[index] = await change(item, index);
    };
    await Promise.all(Array.from({ length: Math.min(concurrency, all.length) }, work));
    return results;
  },

  reduce:
    <Item>(items: readonly Item[]) =>
    async <Total>(add: (total: Total, item: Item, index: number) => Total | Promise<Total>, total: Total) => {
      for (const [index, item] of items.entries()) total = await add(total, item, index);
      return total;
    },
};
