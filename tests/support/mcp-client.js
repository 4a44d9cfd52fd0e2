import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { quickFetch } from './quick-fetch.js';

const ajv = new AjvJsonSchemaValidator();
const validators = new Map();

/** The SDK would compile every output schema again for each list of tools. */
const jsonSchemaValidator = {
  getValidator(schema) {
    const key = JSON.stringify(schema);
    if (!validators.has(key)) validators.set(key, ajv.getValidator(schema));
    return validators.get(key);
  },
};

/** Connects the SDK's client to an app's /mcp. */
export async function connectClient(app, token, info = { name: 'tests', version: '1' }) {
  const client = new Client(info, { jsonSchemaValidator });
  const options = { requestInit: { headers: { authorization: `Bearer ${token}` } }, fetch: quickFetch };
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', app.url), options));
  return client;
}
