// The app that both servers run. Its secrets are fixed, since it listens on loopback and its data is thrown away.
import fs from 'node:fs';
import { comments, coreApis, exporting, magazine } from '../app-files.js';

export const STRAPI_PACKAGES = {
  '@strapi/strapi': '5.61.0',
  '@strapi/plugin-users-permissions': '5.61.0',
  '@strapi/plugin-graphql': '5.54.0',
};

/** These are the defaults without the request logger, which would slow Strapi down. */
const MIDDLEWARES = ['errors', 'security', 'cors', 'poweredBy', 'query', 'body', 'session', 'favicon', 'public'];

const PLUGINS = {
  echo: { enabled: true, resolve: './src/plugins/echo' },
  // Mortise would otherwise shorten a list of 25, which Strapi sends whole.
  'content-manager': { config: { maxResultBytes: 200_000 } },
};

const MEMBER_PLUGINS = {
  'users-permissions': { config: { jwtSecret: 'benchmark-jwt-secret', ratelimit: { enabled: false } } },
  graphql: { config: { defaultLimit: 25, maxLimit: 100, landingPage: false } },
};

const source = (name) => fs.readFileSync(new URL(`app/${name}.cjs`, import.meta.url));

const memberFiles = () => ({
  ...comments({ inversedBy: 'comments' }),
  'src/api/comment/controllers/comment.js': source('comment-controller'),
  'src/extensions/users-permissions/strapi-server.js': source('member-extension'),
});

/** Gives the files of an app with five types, and with `hasMembers` also members, their comments and GraphQL. */
export const appFiles = (hasMembers) => ({
  ...magazine(),
  ...coreApis('article', 'author', 'tag', 'guide', 'homepage'),
  ...(hasMembers && memberFiles()),
  'package.json': {
    name: 'benchmark',
    version: '1.0.0',
    private: true,
    dependencies: hasMembers ? STRAPI_PACKAGES : { '@strapi/strapi': STRAPI_PACKAGES['@strapi/strapi'] },
    strapi: { telemetryDisabled: true },
  },
  'config/admin.js': exporting({
    serveAdminPanel: false,
    auth: { secret: 'benchmark-admin-secret' },
    apiToken: { salt: 'benchmark-token-salt' },
    transfer: { token: { salt: 'benchmark-transfer-salt' } },
    secrets: { encryptionKey: 'benchmark-encryption-key' },
  }),
  'config/database.js': `module.exports = ({ env }) => ({
    connection: { ...env.json('DATABASE'), ...(env.json('DATABASE').client === 'sqlite' && { useNullAsDefault: true }) },
  });`,
  'config/middlewares.js': exporting(MIDDLEWARES.map((name) => `strapi::${name}`)),
  'config/plugins.js': exporting({ ...PLUGINS, ...(hasMembers && MEMBER_PLUGINS) }),
  'config/server.js': `module.exports = ({ env }) => ({
    host: '127.0.0.1',
    port: env.int('PORT'),
    app: { keys: ['benchmark-key'] },
    mcp: { enabled: true },
    logger: { updates: { enabled: false }, startup: { enabled: false } },
  });`,
  'public/uploads/.gitkeep': '',
  'src/index.js': source('index'),
  'src/plugins/echo/package.json': { name: 'echo', version: '1.0.0', strapi: { kind: 'plugin', name: 'echo' } },
  'src/plugins/echo/strapi-server.js': source('echo-plugin'),
});
