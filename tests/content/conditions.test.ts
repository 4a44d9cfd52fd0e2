import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { openContent, type } from './support.ts';

const isPaid = { type: 'boolean' };
const ifPaid = { required: true, conditions: { visible: { '==': [{ var: 'isPaid' }, true] } } };
const offer = { type: 'component', component: 'shop.offer' };
const schemas = {
  components: [{ uid: 'shop.offer', attributes: { isPaid, price: { type: 'integer', ...ifPaid } } }],
  contentTypes: [
    type(
      'event',
      {
        isPaid,
        terms: { type: 'string', minLength: 3, ...ifPaid },
        main: { ...offer, ...ifPaid },
        extras: { ...offer, repeatable: true },
      },
      { drafts: true },
    ),
  ],
};

describe.each(dialects)('a required field with a condition on %s', (dialect) => {
  let site;
  beforeAll(async () => (site = await openContent(dialect, schemas)));
  afterAll(() => site.close());

  const publish = async (data) => site.docs('event').publish({ documentId: await site.add('event', data) });

  test.each([[{}], [{ isPaid: false, terms: 'x', main: { isPaid: true } }], [{ extras: [{ isPaid: false }] }]])(
    'does not stop publishing while it is hidden: %j',
    async (data) => expect((await publish(data)).entries).toHaveLength(1),
  );

  test.each([
    [{ isPaid: true, main: {} }, 'terms must be defined'],
    [{ isPaid: true, terms: 'None' }, 'main must be defined'],
    [{ extras: [{}, { isPaid: true }] }, 'price must be defined'],
  ])('does while it shows: %j', (data, message) => expect(publish(data)).rejects.toThrow(message));
});
