module.exports = (plugin) => {
  const { attributes } = plugin.contentTypes.user.schema;
  attributes.comments = { type: 'relation', relation: 'oneToMany', target: 'api::comment.comment', mappedBy: 'writer' };
  return plugin;
};
