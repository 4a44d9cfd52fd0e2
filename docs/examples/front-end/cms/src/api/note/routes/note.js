import { factories } from 'mortise-cms';

export default factories.createCoreRouter('api::note.note');
