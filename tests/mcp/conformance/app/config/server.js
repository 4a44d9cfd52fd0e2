// The suite cannot send a token, and only a caller who is signed in can start a task.
const authenticate = async (_request, { strapi }) => ({
  userId: (await strapi.access.users.findOneByEmail('suite@example.com')).id,
});

export default { mcp: { enabled: true, authenticate } };
