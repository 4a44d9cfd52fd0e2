import type { Core } from 'mortise-cms';
import { PAGE, REDIRECT, type Block } from 'mortise-cms/plugin-pages';

interface Version {
  title: string;
  slug: string;
  blocks: Block[];
}

interface DemoPage {
  en: Version;
  fr?: Version;
  isDraft?: boolean;
  children?: DemoPage[];
}

const page = (title: string, slug: string, ...blocks: Block[]): Version => ({ title, slug, blocks });
const hero = (heading: string, text: string): Block => ({ __component: 'pages.hero', heading, text });
const prose = (heading: string, body: string): Block => ({ __component: 'pages.text', heading, body });
const button = (label: string, url: string): Block => ({ __component: 'pages.call-to-action', label, url });

const SITE: DemoPage[] = [
  {
    en: page(
      'Home',
      'index',
      hero('Learn to work wood by hand', 'Small classes at six benches, and the tools to carry on at home.'),
      button('See the courses', '/courses'),
    ),
    fr: page(
      'Accueil',
      'index',
      hero(
        'Apprenez à travailler le bois à la main',
        'De petits groupes, six établis, et les outils pour continuer chez vous.',
      ),
      button('Voir les stages', '/fr/stages'),
    ),
  },
  {
    en: page(
      'Courses',
      'courses',
      hero('Courses', 'From a first sharp edge to a finished piece of furniture.'),
      prose('What is included', '- Timber and the use of every tool\n- Lunch\n- Whatever you make'),
    ),
    fr: page(
      'Stages',
      'stages',
      hero('Stages', 'Du premier affûtage au meuble terminé.'),
      prose('Ce qui est compris', '- Le bois et le prêt des outils\n- Le déjeuner\n- Tout ce que vous fabriquez'),
    ),
    children: [
      {
        en: page(
          'Joinery weekend',
          'joinery-weekend',
          hero('A stool in two days', 'Eight mortise and tenon joints in ash. No experience needed.'),
          prose('The plan', 'On **Saturday** you mark out and chop. On **Sunday** you fit, peg and oil.'),
          button('Ask for a place', '/visit'),
        ),
        fr: page(
          'Week-end assemblages',
          'week-end-assemblages',
          hero('Un tabouret en deux jours', 'Huit assemblages à tenon et mortaise, en frêne. Débutants bienvenus.'),
          prose('Le programme', 'Le **samedi**, traçage et mortaises. Le **dimanche**, ajustage, chevilles et huile.'),
          button('Demander une place', '/fr/nous-trouver'),
        ),
      },
      {
        en: page(
          'Sharpening evening',
          'sharpening',
          hero('Bring a blunt chisel', 'Three hours, two stones and a strop.'),
        ),
      },
      {
        isDraft: true,
        en: page('Chair week', 'chair-week', hero('A stick chair in five days', 'New this autumn. Dates to follow.')),
      },
    ],
  },
  {
    en: page(
      'Visit the workshop',
      'visit',
      prose('Opening hours', 'Tuesday to Saturday, 9:00 to 18:00. Come in by the timber yard.'),
    ),
    fr: page(
      'Nous trouver',
      'nous-trouver',
      prose('Horaires', 'Du mardi au samedi, de 9 h à 18 h. Entrée par le parc à bois.'),
    ),
  },
];

async function plant(strapi: Core.Strapi, pages: DemoPage[], parent: string | null): Promise<void> {
  for (const { en, fr, isDraft, children = [] } of pages) {
    const status = isDraft ? 'draft' : 'published';
    const { documentId } = await strapi.documents(PAGE).create({ data: { ...en, parent }, status });
    if (fr) await strapi.documents(PAGE).update({ documentId, locale: 'fr', data: { ...fr, parent }, status });
    await plant(strapi, children, documentId);
  }
}

/** Seeds the workshop's website in English and French. One course is not translated, and one is a draft. */
export async function seedSite(strapi: Core.Strapi): Promise<void> {
  const locales = strapi.plugin('i18n').service('locales');
  if (!(await locales.findByCode('fr'))) await locales.create({ code: 'fr', name: 'French (fr)' });
  await plant(strapi, SITE, null);
  await strapi.documents(REDIRECT).create({ data: { from: '/classes', to: '/courses' } });
}
