export const CHANGE_WORDS: Record<string, string> = {
  create: 'Created',
  update: 'Edited',
  delete: 'Deleted',
  publish: 'Published',
  unpublish: 'Unpublished',
  discard: 'Draft discarded',
  restore: 'Restored',
  erase: 'Erased',
  import: 'Imported',
};
