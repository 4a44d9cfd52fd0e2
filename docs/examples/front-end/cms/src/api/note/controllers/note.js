import { factories } from 'mortise-cms';

export default factories.createCoreController('api::note.note');
