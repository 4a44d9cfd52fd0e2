export const open = (name) => ({ name, description: `Serves ${name}.`, permissions: [] });
export const tool = (name, handler) => ({ ...open(name), kind: 'read', handler });
export const text = (value) => ({ type: 'text', text: value });
export const said = (...blocks) => ({ messages: blocks.map((content) => ({ role: 'user', content })) });
