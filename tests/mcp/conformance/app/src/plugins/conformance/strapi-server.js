import { registerContent } from './content.js';
import { registerQuestions } from './questions.js';
import { registerTasks } from './tasks.js';

export default {
  register({ strapi }) {
    registerContent(strapi.ai.mcp);
    registerQuestions(strapi.ai.mcp);
    registerTasks(strapi.ai.mcp);
  },
  bootstrap: ({ strapi }) =>
    strapi.access.users.create({ email: 'suite@example.com', isActive: true, roles: ['super-admin'] }),
};
