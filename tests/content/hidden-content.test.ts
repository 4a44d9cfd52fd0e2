// If nothing hidden leaks, then changing everything hidden changes no answer: not a result, its order, a count or an error.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { dialects, openScratch } from '../support/databases.ts';
import { guardOf, loadContent, own, relation, type, uid } from './support.ts';

const USER = 7;
const FIELDS = ['a', 'b', 'c', 'd'];
const KINDS = ['string', 'private', 'password', 'part', 'parts', 'zone', 'one', 'many'];
const PATHS = [...FIELDS, ...FIELDS.flatMap((name) => [`${name}.a`, `${name}.b`, `${name}.c`])];

const name = fc.constantFrom(...FIELDS);
const word = fc.constantFrom('x', 'y', null);
const grant = fc.record({
  fields: fc.option(fc.subarray(PATHS, { minLength: 6 }), { nil: undefined }),
  deniedFields: fc.subarray(PATHS, { maxLength: 2 }),
  locales: fc.constantFrom(undefined, undefined, ['en'], ['fr']),
  ownOnly: fc.boolean(),
});
const typeSpec = fc.record({
  kinds: fc.tuple(...FIELDS.map(() => fc.constantFrom(...KINDS))),
  grants: fc.array(grant, { maxLength: 3, size: 'max' }),
});
const world = fc.record({
  types: fc.tuple(typeSpec, typeSpec),
  hidesPrivate: fc.boolean(),
  dice: fc.infiniteStream(fc.nat()),
});

const keyed = (keys, value) => fc.tuple(keys, value).map(([key, inner]) => ({ [key]: inner }));
const { query } = fc.letrec((tie) => ({
  filter: fc.oneof(
    { maxDepth: 3 },
    keyed(name, keyed(fc.constantFrom('$eq', '$ne', '$null'), word)),
    keyed(fc.constantFrom(...FIELDS, '$not', 'localizations'), tie('filter')),
    keyed(fc.constant('$or'), fc.tuple(tie('filter'), tie('filter'))),
  ),
  sort: fc.array(name, { minLength: 1, maxLength: 3 }).map((path) => `${path.join('.')}:desc`),
  populate: fc.oneof(
    { maxDepth: 2 },
    fc.constant('*'),
    keyed(fc.constantFrom(...FIELDS, 'localizations'), tie('query')),
    keyed(name, fc.constant({ count: true })),
  ),
  query: fc.oneof(
    fc.record({ populate: tie('populate') }),
    fc.record({ filters: tie('filter') }),
    fc.record({ sort: tie('sort') }),
  ),
}));

function schemasOf({ types }, names) {
  const attribute = (kind, other) =>
    ({
      string: { type: 'string' },
      private: { type: 'string', private: true },
      password: { type: 'password' },
      part: { type: 'component', component: `${other}.part` },
      parts: { type: 'component', component: `${other}.part`, repeatable: true },
      zone: { type: 'dynamiczone', components: [`${other}.part`] },
      one: relation('oneToOne', other),
      many: relation('oneToMany', other),
    })[kind];
  const attributes = (kinds, other) =>
    Object.fromEntries(kinds.map((kind, index) => [FIELDS[index], own(attribute(kind, other))]));
  return {
    components: names.map((other) => ({
      uid: `${other}.part`,
      attributes: attributes(['string', 'private', 'many'], other),
    })),
    contentTypes: types.map(({ kinds }, index) =>
      type(names[index], attributes(kinds, names[1 - index]), { localized: true }),
    ),
  };
}

const covers = (paths, path) => paths.some((listed) => path === listed || path.startsWith(`${listed}.`));
const applies = ({ locales, ownOnly }, row) =>
  (!locales || locales.includes(row.locale)) && (!ownOnly || row.createdBy === USER);
const allows = ({ fields, deniedFields }, path) =>
  !covers(deniedFields, path) &&
  (!fields || covers(fields, path) || fields.some((listed) => listed.startsWith(`${path}.`)));

let lastItemId = 0;

/** Fills a row's fields, but for those that `keeps` says to leave. Hidden text is marked, to be looked for in the answers. */
function fill(model, values, roll, keeps, isHidden, prefix = '') {
  const pick = (...choices) => choices[roll() % choices.length];
  const result = { ...values };
  for (const field of model.declared) {
    const path = prefix + field.name;
    if (field.kind === 'component') {
      const fresh = Array.from({ length: field.many ? pick(0, 1, 2) : pick(0, 1, 1) }, () => ({
        id: ++lastItemId,
        ...(field.zone && { __component: field.components[0].uid }),
      }));
      const items = (keeps(field, path) ? [values[field.name] ?? []].flat() : fresh).map((item) =>
        fill(field.components[0], item, roll, keeps, isHidden, `${path}.`),
      );
      result[field.name] = field.many && items.length > 0 ? items : items[0];
    } else if (!keeps(field, path))
      result[field.name] =
        field.kind === 'scalar'
          ? pick('x', 'y', undefined, isHidden(field, path) ? 'SECRET' : 'x')
          : pick(undefined, ['d0'], ['d1'], field.many ? ['d2', 'd0'] : ['d2']);
  }
  return result;
}

/** As in history, a review may say that a readable document changed, but nothing of how its hidden fields did. */
function expectBlankReview({ documents, conflicts, problems, counts }, rows) {
  const readable = rows
    .filter(({ visible }) => visible)
    .map(({ model, row }) => [model.uid, row.documentId, row.locale]);
  const changes = documents.flatMap((document) => document.changes);
  for (const { type, documentId, locale, ...change } of changes) {
    expect(readable).toContainEqual([type, documentId, locale]);
    // A reviewer is told that a password was set or removed, in words that do not depend on it.
    const passwords = change.difference.filter(({ after }) => ['(a new password)', '(no password)'].includes(after));
    const only = (side) => Object.fromEntries(passwords.map((each) => [each.path, each[side]]));
    expect([change.action, change.before, change.after]).toEqual(['update', only('before'), only('after')]);
    expect(change.difference).toEqual(passwords.map((each) => ({ ...each, before: null })));
  }
  // A readable relation may have a conflict between links to hidden documents, whose three values then look alike.
  for (const { base, mine, theirs } of conflicts) expect([mine, theirs]).toEqual([base, base]);
  expect(problems).toEqual([]);
  expect(counts).toMatchObject({ documents: documents.length, changes: changes.length, conflicts: conflicts.length });
}

describe.each(dialects)('hidden content does not leak on %s', (dialect) => {
  let scratch;
  let serial = 0;
  beforeAll(async () => (scratch = await openScratch(dialect)));
  afterAll(() => scratch.close());

  test('for random schemas, permissions and queries', async () => {
    const seen = { answers: 0, documents: 0 };
    const property = fc.asyncProperty(
      world,
      fc.array(query, { minLength: 40, maxLength: 40 }),
      async (world, queries) => {
        const names = [`left${++serial}`, `right${serial}`];
        const content = await loadContent(scratch.db, schemasOf(world, names));
        const roll = () => world.dice.next().value;
        const toGrant = ({ ownOnly, ...rest }) => ({
          ...rest,
          filters: ownOnly ? { createdBy: { id: USER } } : undefined,
        });
        const grants = Object.fromEntries(
          names.map((name, index) => [name, { read: world.types[index].grants.map(toGrant) }]),
        );
        const guard = guardOf(grants, { hidesPrivate: world.hidesPrivate });

        const rows = names.flatMap((name, index) =>
          [0, 1, 2, 3, 4, 5].map((number) => {
            const [createdAt, locale] = ['2024-01-01T00:00:00.000Z', number % 2 ? 'fr' : 'en'];
            const system = {
              id: number + 1,
              documentId: `d${number >> 1}`,
              locale,
              createdAt,
              updatedAt: createdAt,
              publishedAt: createdAt,
            };
            const row = { ...system, createdBy: [USER, 8, null][roll() % 3], _draft: false, _version: 1 };
            const granted = world.types[index].grants.filter((grant) => applies(grant, row));
            const isHidden = (field, path) =>
              field.type === 'password' ||
              (field.private && world.hidesPrivate) ||
              !granted.some((grant) => allows(grant, path));
            return { model: content.model(uid(name)), row, isHidden, visible: granted.length > 0 };
          }),
        );
        await scratch.db.transaction(async () => {
          for (const entry of rows)
            entry.row = await content.storage.save(
              entry.model,
              'create',
              undefined,
              fill(entry.model, entry.row, roll, () => false, entry.isHidden),
            );
        });

        const ask = async () => {
          const answers = [];
          for (const name of names) {
            const service = content.documents.as(guard)(uid(name));
            for (const params of [...queries, { _q: 'x' }, { _q: 'SECR' }])
              answers.push(
                params,
                await service
                  .findPage({ ...params, locale: '*', withState: true })
                  .catch((error) => (error.status ? error.message : Promise.reject(error))),
              );
            const scans = [
              content.brokenLinks(uid(name), {}, guard),
              content.documentIds(uid(name), {}, guard),
              content.translations.unfinished(uid(name), {}, guard),
              content.revisions.during({ types: [uid(name)], since: 0, until: Infinity }, guard),
              ...names.map((other) => content.linksTo(uid(name), { uid: uid(other), documentId: 'd0' }, {}, guard)),
            ];
            for (const scan of scans) {
              const found = [];
              for await (const part of scan) found.push(part);
              answers.push(found.flat());
            }
            for (const { revisionId } of await content.revisions.list({ type: uid(name) }, guard))
              answers.push(await content.revisions.get(revisionId, { populate: '*' }, guard));
          }
          return answers;
        };
        const before = await ask();
        const scramble = () =>
          scratch.db.transaction(async () => {
            for (const { model, row, isHidden, visible } of rows) {
              const scrambled = fill(model, row, roll, (field, path) => !isHidden(field, path), isHidden);
              await content.storage.lock(model, row.documentId);
              await content.storage.save(model, 'import', row, visible || roll() % 2 ? scrambled : undefined);
            }
          });
        const expectUnchanged = (after) => {
          for (const [index, answer] of after.entries())
            expect([after[index - 1], answer]).toEqual([before[index - 1], before[index]]);
        };

        // Every other world scrambles inside a change set, and then outside it too, which makes hidden conflicts.
        const set = serial % 2 ? await content.changeSets.create({ title: 'Hidden' }) : undefined;
        if (set) await content.changeSets.run(set.id, scramble);
        await scramble();
        // Scrambling is no change that the caller should hear of.
        await scratch.db.write(`delete from mortise_revisions where action <> 'create'`);
        if (set) await scratch.db.write('delete from mortise_change_set_revisions');
        expectUnchanged(await content.changeSets.run(set?.id ?? null, ask));
        if (set) {
          expectBlankReview(await content.changeSets.review(set.id, { guard }), rows);
          await content.changeSets.discard(set.id);
        }
        expect(JSON.stringify(before)).not.toContain('SECRET');
        seen.answers += before.length;
        seen.documents += before.filter(({ results }) => results?.length > 0).length;
      },
    );
    await fc.assert(property, {
      seed: Number(process.env.SEED ?? 1),
      numRuns: Number(process.env.RUNS ?? 40),
      endOnFailure: true,
    });
    // Refusing everything would pass too.
    expect(seen.documents / seen.answers).toBeGreaterThan(0.1);
  });
});
