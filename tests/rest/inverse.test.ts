import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startSite } from './fixture.ts';

let site;
beforeAll(async () => (site = await startSite('sqlite')));
afterAll(() => site?.stop());

test.each([
  ['may update the owners is live', ['writer.create', 'post.find', 'post.update'], ['post-live-1']],
  ['may not update the owners stays in their drafts', ['writer.create', 'post.find'], []],
])('a link from the inverse side by a caller who %s', async (_, scopes, names) => {
  const request = { token: await site.token(scopes), query: { populate: 'posts', relinksLive: true } };
  const { data } = await site.call('POST', 'writers', { ...request, data: { posts: [site.ids.posts[1]] } });
  expect(data.posts.map(({ name }) => name)).toEqual(names);
});

test('a publish takes the links of earlier drafts only if the caller may update the owners', async () => {
  const limited = await site.token(['topic.create', 'topic.update', 'post.find']);
  const draft = { token: limited, query: { status: 'draft' }, data: { posts: [site.ids.posts[2]] } };
  const { documentId } = (await site.call('POST', 'topics', draft)).data;
  const publish = async (token) =>
    (await site.call('PUT', `topics/${documentId}`, { token, query: { populate: 'posts' }, data: {} })).data.posts;
  expect(await publish(limited)).toEqual([]);
  expect(await publish(site.full)).toMatchObject([{ name: 'post-live-2' }]);
});
