export default ({ env }) => {
  const site = env('SITE_URL', 'http://127.0.0.1:3000');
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
