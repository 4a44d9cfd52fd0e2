import type { Subsystem } from '../../kernel/index.ts';
import {
  anonymousStrategy,
  createContentApi,
  createEntityService,
  routeScopes,
  tokenStrategy,
  type ContentApi,
  type EntityService,
} from '../../rest/index.ts';
import { localesRoute } from '../strapi-compat/content-api.ts';
import type { Strapi } from '../strapi.ts';

export interface RestMembers extends Pick<ContentApi, 'sanitizers' | 'validators'> {
  readonly contentAPI: ContentApi;
  readonly entityService: EntityService;
}

export function restSubsystem(strapi: Strapi): Subsystem<RestMembers> {
  strapi.auth.register('content-api', tokenStrategy(strapi));
  strapi.access.contentApi.registerScopes(() => routeScopes(strapi));
  const contentAPI = createContentApi(strapi);
  const { sanitizers, validators } = contentAPI;
  strapi.add('sanitizers', sanitizers).add('validators', validators);
  return {
    members: { contentAPI, sanitizers, validators, entityService: createEntityService(strapi) },
    prepare() {
      strapi.server.routes({ type: 'content-api', routes: [localesRoute(strapi)] });
    },
    start() {
      // This comes last, so that the app's own strategies see a request before it counts as anonymous.
      strapi.auth.register('content-api', anonymousStrategy(strapi));
    },
  };
}
