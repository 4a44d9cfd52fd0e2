import { library, openContent, own, relation, type } from '../content/support.ts';

const text = { type: 'string' };

const schemas = {
  components: library.components,
  contentTypes: [
    type(
      'article',
      {
        title: own({ ...text, required: true }),
        slug: own({ type: 'uid' }),
        notes: own({ type: 'richtext' }),
        price: { type: 'integer', min: 0 },
        author: relation('manyToOne', 'author', { inversedBy: 'articles' }),
        tags: relation('manyToMany', 'tag', { inversedBy: 'articles' }),
        seo: { type: 'component', component: 'shared.seo' },
        links: own({ type: 'component', component: 'shared.link', repeatable: true }),
        body: own({ type: 'dynamiczone', components: ['blocks.quote', 'blocks.menu'] }),
      },
      { drafts: true, localized: true },
    ),
    type(
      'author',
      {
        name: text,
        articles: relation('oneToMany', 'article', { mappedBy: 'author' }),
        desk: relation('oneToOne', 'desk', { inversedBy: 'author' }),
      },
      { drafts: true },
    ),
    type('tag', {
      name: { ...text, unique: true },
      note: text,
      articles: relation('manyToMany', 'article', { mappedBy: 'tags' }),
    }),
    type('desk', { name: text, author: relation('oneToOne', 'author', { mappedBy: 'desk' }) }),
    { ...type('home', { title: text }), kind: 'singleType' },
  ],
};

export async function openSite(dialect) {
  const site = await openContent(dialect, schemas);
  await site.content.images.prepare(() => 'http://localhost');
  const sets = site.content.changeSets;
  return {
    ...site,
    sets,
    /** Opens a set, does the work in it, and gives the set's id. */
    stage: async (work) => {
      const { id } = await sets.create({ title: 'Set' });
      await sets.run(id, work);
      return id;
    },
    edit: (name, documentId, data, more?) => site.docs(name).update({ documentId, data, ...more }),
    read: (name, documentId, more?) => site.docs(name).findOne({ documentId, ...more }),
    async clear() {
      await site.clear();
      await site.db.write('delete from mortise_former_links');
    },
  };
}
