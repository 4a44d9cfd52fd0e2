export default { 'users-permissions': { enabled: true } };
