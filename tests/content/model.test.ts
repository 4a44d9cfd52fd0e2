// Holds the document service to a model that is too simple to be wrong: a map of versions, and filters in JavaScript.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { dialects } from '../support/databases.ts';
import { openContent, own, relation, type } from './support.ts';

const schemas = {
  components: [{ uid: 'test.item', attributes: { n: { type: 'integer' } } }],
  contentTypes: [
    type(
      'node',
      {
        title: own({ type: 'string' }),
        rank: { type: 'integer' },
        items: own({ type: 'component', component: 'test.item', repeatable: true }),
        links: relation('manyToMany', 'node', { inversedBy: 'backlinks' }),
        backlinks: relation('manyToMany', 'node', { mappedBy: 'links' }),
      },
      { drafts: true, localized: true },
    ),
  ],
};

const documentId = fc.constantFrom('a', 'b', 'c');
const locale = fc.constantFrom('en', 'en', 'fr');
const word = fc.constantFrom('oak', 'Oak', 'Ärm', 'ärmel', '木', '');
const number = fc.integer({ min: -1, max: 2 });
const data = fc.record(
  {
    title: fc.option(word),
    rank: fc.option(number),
    items: fc.array(fc.record({ n: fc.option(number) }), { maxLength: 2 }),
    links: fc.uniqueArray(documentId),
  },
  { requiredKeys: [] },
);
const action = fc.constantFrom(
  'write',
  'write',
  'write',
  'publish',
  'publish',
  'unpublish',
  'discardDraft',
  'delete',
  'backlink',
);
const steps = fc.array(fc.record({ action, documentId, locale, data, other: documentId }), {
  minLength: 10,
  maxLength: 30,
});

class Reference {
  rows = [];
  find = (documentId, locale, status) =>
    this.rows.find((row) => row.documentId === documentId && row.locale === locale && row.status === status);
  others = ({ documentId, status }) =>
    this.rows.filter((row) => row.documentId === documentId && row.status === status);
  links = (row) => (row.links ?? []).flatMap((id) => this.find(id, row.locale, row.status) ?? []);
  backlinks = (row) => this.rows.filter((other) => this.links(other).includes(row));

  put(row, values) {
    const { documentId, locale, status } = row;
    if (!this.find(documentId, locale, status)) this.rows.push(row);
    Object.assign(this.find(documentId, locale, status), structuredClone(values), { status });
    for (const other of this.others(row)) other.rank = this.find(documentId, locale, status).rank;
  }

  /** Returns whether the step is valid. */
  apply({ action, documentId, locale, data, other }) {
    const [draft, live] = ['draft', 'published'].map((status) => this.find(documentId, locale, status));
    const drop = (...rows) => (this.rows = this.rows.filter((row) => !rows.includes(row)));
    if (action === 'write') {
      if (data.links?.some((id) => !this.find(id, locale, 'draft'))) return false;
      const rank = this.others({ documentId, status: 'draft' })[0]?.rank ?? null;
      this.put(draft ?? { documentId, locale, status: 'draft', title: null, rank, items: [], links: [] }, data);
    }
    if (action === 'backlink' && draft) {
      const owner = this.find(other, locale, 'draft');
      if (!owner) return false;
      if (!owner.links.includes(documentId)) owner.links.push(documentId);
    }
    if (action === 'publish' && draft) this.put({ documentId, locale, status: 'published' }, draft);
    if (action === 'discardDraft' && live) this.put(draft, live);
    if (action === 'unpublish') drop(live);
    if (action === 'delete') drop(live, draft);
    return true;
  }

  /** SQL's logic, where a test on null is neither true nor false. */
  matches(row, filter) {
    const [[key, inner]] = Object.entries(filter);
    if (key === '$not') return not(this.matches(row, inner));
    if (key === '$or') return or(inner.map((term) => this.matches(row, term)));
    if (key === '$and') return not(or(inner.map((term) => not(this.matches(row, term)))));
    if (['items', 'links', 'backlinks'].includes(key)) {
      const list = key === 'items' ? (row.items ?? []) : this[key](row);
      return (list.length > 0 ? list : [{}]).some((entry) => this.matches(entry, inner) === true);
    }
    const [[operator, operand]] = Object.entries(inner);
    const value = row[key] ?? null;
    if (operator === '$null') return (value === null) === operand;
    return value === null ? null : TESTS[operator](value, operand);
  }
}

const not = (truth) => (truth === null ? null : !truth);
const or = (truths) => truths.includes(true) || (truths.includes(null) ? null : false);
const dictionary = new Intl.Collator('en');
const order = (a, b) => (typeof a === 'string' ? dictionary.compare(a, b) : a - b);
const TESTS = {
  $eq: (a, b) => a === b,
  $ne: (a, b) => a !== b,
  $lt: (a, b) => order(a, b) < 0,
  $gte: (a, b) => order(a, b) >= 0,
  $in: (a, list) => list.includes(a),
  $notIn: (a, list) => !list.includes(a),
  $between: (a, [low, high]) => order(a, low) >= 0 && order(a, high) <= 0,
  $eqi: (a, b) => a.toLowerCase() === b.toLowerCase(),
  $contains: (a, b) => a.includes(b),
  $notContainsi: (a, b) => !a.toLowerCase().includes(b.toLowerCase()),
  $startsWithi: (a, b) => a.toLowerCase().startsWith(b.toLowerCase()),
  $endsWith: (a, b) => a.endsWith(b),
};

const keyed = (keys, value) => fc.tuple(fc.constantFrom(...keys), value).map(([key, inner]) => ({ [key]: inner }));
const testOn = (value, ...more) =>
  fc.oneof(
    keyed(['$eq', '$ne', '$lt', '$gte', ...more], value),
    keyed(['$in', '$notIn', '$between'], fc.tuple(value, value)),
    keyed(['$null'], fc.boolean()),
  );
const { filter } = fc.letrec((tie) => ({
  filter: fc.oneof(
    { maxDepth: 3 },
    keyed(['title'], testOn(word, '$eqi', '$contains', '$notContainsi', '$startsWithi', '$endsWith')),
    keyed(['rank'], testOn(number)),
    keyed(['items'], keyed(['n'], testOn(number))),
    keyed(['$not', 'links', 'backlinks'], tie('filter')),
    keyed(['$and', '$or'], fc.array(tie('filter'), { minLength: 1, maxLength: 3 })),
  ),
}));
const queries = fc.array(
  fc.record({
    filters: filter,
    status: fc.constantFrom('draft', 'published'),
    sort: fc.constantFrom('title', 'rank'),
    descending: fc.boolean(),
  }),
  { minLength: 15, maxLength: 15 },
);

const compare = (a, b) => (a === b ? 0 : a === null || (b !== null && order(a, b) < 0) ? -1 : 1);

describe.each(dialects)('the document service on %s', (dialect) => {
  let site, nodes;
  beforeAll(async () => (nodes = (site = await openContent(dialect, schemas)).docs('node')));
  afterAll(() => site.close());

  async function perform({ action, documentId, locale, data, other }) {
    if (action === 'backlink')
      return (
        (await nodes.findOne({ documentId, locale })) &&
        nodes.update({ documentId, locale, data: { backlinks: { connect: [other] } } })
      );
    if (action !== 'write') return nodes[action]({ documentId, locale });
    return (
      (await nodes.update({ documentId, locale, data })) ?? nodes.create({ locale, data: { ...data, documentId } })
    );
  }

  const summary = ({ documentId, locale, title, rank, items }, links, backlinks) => ({
    key: documentId + locale,
    title,
    rank,
    items: items.map(({ n }) => n),
    links: links.map((row) => row.documentId),
    backlinks: backlinks.map((row) => row.documentId).sort(compare),
  });

  test('agrees with the model after any steps, for any query', async () => {
    const property = fc.asyncProperty(steps, queries, async (steps, queries) => {
      await site.clear();
      const model = new Reference();
      for (const step of steps) {
        const refusal = await perform(step).then(
          () => undefined,
          (error) => error.name,
        );
        expect(refusal).toBe(model.apply(step) ? undefined : 'ValidationError');
      }
      for (const { filters, status, sort, descending } of queries) {
        const params = {
          filters,
          status,
          locale: '*',
          sort: [`${sort}:${descending ? 'desc' : 'asc'}`, 'documentId', 'locale'],
        };
        const expected = model.rows
          .filter((row) => row.status === status && model.matches(row, filters) === true)
          .sort(
            (a, b) =>
              compare(a[sort], b[sort]) * (descending ? -1 : 1) ||
              compare(a.documentId + a.locale, b.documentId + b.locale),
          )
          .map((row) => summary(row, model.links(row), model.backlinks(row)));
        const found = await nodes.findMany({ ...params, populate: '*' });
        expect(found.map((row) => summary(row, row.links, row.backlinks))).toEqual(expected);
        expect(await nodes.count(params)).toBe(expected.length);

        const backlinks = async (window) => {
          const populate = { backlinks: { ...(descending && { filters, sort }), ...window } };
          return (await nodes.findMany({ status, locale: '*', populate })).map((row) => row.backlinks);
        };
        expect(await backlinks({ limit: 1 })).toEqual((await backlinks()).map((list) => list.slice(0, 1)));
      }
    });
    await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 60) });
  });
});
