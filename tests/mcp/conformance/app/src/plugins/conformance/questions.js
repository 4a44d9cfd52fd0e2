import { ai } from 'mortise-cms';
import { open, said, text, tool } from './shapes.js';

const { askForInput } = ai.mcp;

export const form = (message, field, type = 'string') => ({
  method: 'elicitation/create',
  params: { message, requestedSchema: { type: 'object', properties: { [field]: { type } }, required: [field] } },
});
const name = form('What is your name?', 'name');
const confirm = form('Please confirm', 'ok', 'boolean');
const sample = {
  method: 'sampling/createMessage',
  params: { ...said(text('What is the capital of France?')), maxTokens: 100 },
};
const roots = { method: 'roots/list', params: {} };

/** Asks until every question has an answer. */
const asking =
  (questions, state) =>
  (_args, { inputResponses = {}, requestState }) =>
    Object.keys(questions).every((key) => inputResponses[key]) && requestState === state
      ? `state-ok: ${JSON.stringify(inputResponses)}`
      : askForInput(questions, state);

const TOOLS = {
  test_input_required_result_elicitation: asking({ user_name: name }),
  test_input_required_result_sampling: asking({ capital_question: sample }),
  test_input_required_result_list_roots: asking({ client_roots: roots }),
  test_input_required_result_request_state: asking({ confirm }, 'asked'),
  test_input_required_result_tampered_state: asking({ confirm }, 'asked'),
  test_input_required_result_multiple_inputs: asking(
    { user_name: name, greeting: sample, client_roots: roots },
    'asked',
  ),
  test_missing_capability: asking({ answer: sample }),
  test_streaming_elicitation: (_args, { progress }) => (progress(1, 1), 'Streamed.'),
  test_input_required_result_multi_round(_args, { inputResponses = {}, requestState }) {
    if (requestState === 2 && inputResponses.step2) return 'Both rounds are answered.';
    if (requestState === 1 && inputResponses.step1) return askForInput({ step2: form('Which colour?', 'color') }, 2);
    return askForInput({ step1: name }, 1);
  },
  test_input_required_result_capabilities: (_args, { clientCapabilities: { sampling, elicitation } = {} }) =>
    askForInput({ ...(sampling && { sample }), ...(elicitation && { name }) }),
};

export function registerQuestions(mcp) {
  for (const [toolName, handler] of Object.entries(TOOLS)) mcp.registerTool(tool(toolName, handler));
  mcp.registerPrompt({
    ...open('test_input_required_result_prompt'),
    createHandler:
      () =>
      ({ inputResponses }) =>
        inputResponses?.user_context
          ? said(text(JSON.stringify(inputResponses.user_context)))
          : askForInput({ user_context: form('What context should the prompt use?', 'context') }),
  });
}
