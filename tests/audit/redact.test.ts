import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { redact } from '../../packages/utils/index.ts';

const SECRET = 'abc123abc123abc123';

test.each([
  { data: { users: [{ Password: SECRET }] } },
  { api_key: SECRET, accessToken: SECRET, headers: { Authorization: SECRET }, clientSecret: { nested: SECRET } },
  { patch: [{ op: 'replace', path: '/password', value: SECRET }] },
  { data: JSON.stringify({ password: SECRET }) },
  { code: `await update({ data: { password: 'a "\\' ${SECRET}', newPassword: "${SECRET}" } })` },
  { url: `https://user:${SECRET}@example.com/?access_token=${SECRET}` },
  { text: `use mrt_${SECRET} or Bearer ${SECRET}` },
])('hides the secret in %j', (value) => {
  expect(JSON.stringify(redact(value))).not.toContain('abc123');
});

test('keeps ordinary arguments as they are', () => {
  const args = { documentId: 'x', maxTokens: 5, tokenId: 2, data: { title: 'A key idea', tags: [1, null, true] } };
  expect(redact(args)).toEqual(args);
});

test('stays small whatever it is given', () => {
  const loop = { name: 'loop' };
  loop.self = [loop, loop, loop];
  const repeated = fc.tuple(fc.jsonValue(), fc.nat(3000)).map(([value, count]) => Array(count).fill(value));
  const large = fc.constantFrom(loop, 'x'.repeat(2_000_000), Array(1e5).fill(1.2345678901234567e300), {
    ['k'.repeat(1e6)]: 1,
  });
  fc.assert(
    fc.property(fc.oneof(repeated, large), (value) => {
      expect(JSON.stringify(redact(value)).length).toBeLessThan(16_000);
    }),
    { seed: 3, numRuns: 60 },
  );
});
