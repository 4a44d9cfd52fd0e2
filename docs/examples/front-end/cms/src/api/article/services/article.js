import { factories } from 'mortise-cms';

export default factories.createCoreService('api::article.article');
