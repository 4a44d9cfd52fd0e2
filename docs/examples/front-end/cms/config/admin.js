export default ({ env }) => {
  const site = env('SITE_URL', 'http://localhost:3000');
  return {
    preview: {
      config: {
        allowedOrigins: [site],
        handler(uid, { documentId, status, previewKey, changeSetKey = '' }) {
          if (uid !== 'api::article.article') return null;
          return `${site}/articles/${documentId}?${new URLSearchParams({ status, previewKey, changeSetKey })}`;
        },
      },
    },
  };
};
