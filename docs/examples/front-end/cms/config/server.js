export default ({ env }) => ({ host: env('HOST', '127.0.0.1'), port: env.int('PORT', 1337), mcp: { enabled: true } });
