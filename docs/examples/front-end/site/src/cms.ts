import { strapi, type StrapiClient } from '@strapi/client';
import type { Entry, Query, TypedClient } from './cms-types.js';

export const CMS_URL = process.env.CMS_URL ?? 'http://127.0.0.1:1337';

export interface Preview {
  status: 'draft' | 'published';
  headers: Record<string, string>;
}

const connect = (headers: Record<string, string> = {}): TypedClient<StrapiClient> =>
  strapi({ baseURL: `${CMS_URL}/api`, headers }) as unknown as TypedClient<StrapiClient>;

/** The keys are signed by Mortise, which checks them, so the site holds no secret for previews. */
export function previewOf({ searchParams }: URL): Preview | undefined {
  const [previewKey, changeSetKey] = [searchParams.get('previewKey'), searchParams.get('changeSetKey')];
  if (!previewKey && !changeSetKey) return undefined;
  return {
    status: searchParams.get('status') === 'draft' ? 'draft' : 'published',
    headers: {
      ...(previewKey && { 'Mortise-Preview': previewKey, 'strapi-encode-source-maps': 'true' }),
      ...(changeSetKey && { 'Mortise-Change-Set': changeSetKey }),
    },
  };
}

const TEASER = {
  fields: ['title'],
  populate: { cover: true, sections: { count: true } },
} as const satisfies Query<'api::article.article'>;

const ARTICLE = {
  populate: { cover: true, sections: { on: { 'parts.paragraph': true, 'parts.picture': { populate: 'image' } } } },
} as const satisfies Query<'api::article.article'>;

// A page may show a draft, in which even a required field can be empty.
export type Teaser = Entry<'api::article.article', typeof TEASER & { status: 'draft' }>;
export type Article = Entry<'api::article.article', typeof ARTICLE & { status: 'draft' }>;
export type Image = NonNullable<Article['cover']>;

export async function listArticles(preview?: Preview): Promise<Teaser[]> {
  const articles = connect(preview?.headers).collection('articles');
  return (await articles.find({ ...TEASER, sort: 'createdAt:desc', status: preview?.status })).data;
}

export async function getArticle(documentId: string, preview?: Preview): Promise<Article> {
  const articles = connect(preview?.headers).collection('articles');
  return (await articles.findOne(documentId, { ...ARTICLE, status: preview?.status })).data;
}

export async function signIn(identifier: string, password: string): Promise<string> {
  const reply = await connect().fetch('/auth/local', {
    method: 'POST',
    headers: { 'Content-Type': 'application/json' },
    body: JSON.stringify({ identifier, password }),
  });
  return ((await reply.json()) as { jwt: string }).jwt;
}

export async function getMembersPage(jwt: string): Promise<{ username: string; note: string }> {
  const cms = connect({ Authorization: `Bearer ${jwt}` });
  const { username } = (await (await cms.fetch('/users/me')).json()) as Entry<'plugin::users-permissions.user'>;
  return { username, note: (await cms.single('note').find()).data.text };
}
