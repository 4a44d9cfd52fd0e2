import { setTimeout as sleep } from 'node:timers/promises';
import { ai, errors, z } from 'mortise-cms';
import { form } from './questions.js';
import { open, tool } from './shapes.js';

const job = (name, handler, more = {}) => ({ ...tool(name, handler), background: true, ...more });
const answerOf = ({ inputResponses }) => inputResponses?.user_name?.content?.name;

const TOOLS = [
  {
    ...open('greet'),
    kind: 'read',
    inputSchema: { name: z.string().optional() },
    handler: ({ name }) => `Hello, ${name}!`,
  },
  job('slow_compute', ({ seconds }, { signal }) => sleep(seconds * 1000, 'Computed.', { signal }), {
    inputSchema: { seconds: z.number(), label: z.string().optional() },
  }),
  job('failing_job', () => {
    throw new errors.ValidationError('This job always fails.');
  }),
  job('protocol_error_job', () => {
    throw new Error('This job always crashes.');
  }),
  // A job cannot wait for an answer, so this one ends with an error that says so.
  job('confirm_delete', () => ai.mcp.askForInput({ confirm: form('Delete it?', 'ok', 'boolean') }), {
    inputSchema: { filename: z.string().optional() },
  }),
  job(
    'test_tool_with_task',
    (_args, context) =>
      answerOf(context)
        ? `Hello, ${answerOf(context)}!`
        : ai.mcp.askForInput({ user_name: form('What is your name?', 'name') }),
    { isQuick: (_args, context) => !answerOf(context) },
  ),
];

export function registerTasks(mcp) {
  for (const one of TOOLS) mcp.registerTool(one);
}
