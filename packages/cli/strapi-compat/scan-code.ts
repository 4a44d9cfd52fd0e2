// Finds differences from Strapi in code that loading does not run, such as bootstrap, controllers and scripts.
import { existsSync, readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import type { Core } from '../../host/index.ts';
import type { McpFinding as Finding } from '../../mcp/index.ts';
import { filesUnder } from '../files.ts';

interface Rule {
  pattern: RegExp;
  /** Gives the problem with a match and its remedy, or nothing if the match is fine. */
  problem(strapi: Core.Strapi, ...groups: string[]): string | false;
}

const SKIPPED = /^(\.|(node_modules|dist|admin|tests?|__tests__)$)|\.(d|test|spec)\.\w+$/;
const STRING_OR_COMMENT = /('(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|`(?:\\.|[^`\\])*`)|\/\/.*|\/\*[^]*?\*\//g;

function missingService(strapi: Core.Strapi, uid: string, method?: string): string | false {
  const plugin = /^plugin::([^.]+)/.exec(uid)?.[1];
  // Code may well test for a plugin that is not installed, and the app's own plugins are as they are in Strapi.
  if (plugin && (!strapi.plugin(plugin) || strapi.plugin(plugin).owner.file)) return false;
  const remedy = 'so this fails when it runs. Use strapi.documents, or a service that the manual lists.';
  if (!strapi.get('services').keys().includes(uid)) return `Mortise has no service "${uid}", ${remedy}`;
  return !!method && strapi.service(uid)[method] === undefined && `The service "${uid}" has no "${method}", ${remedy}`;
}

const SERVICE_RULES: Rule[] = [
  { pattern: /\.service\(\s*['"`]((?:admin|plugin)::[\w.-]+)['"`]\s*\)(?:\s*\.(\w+))?/g, problem: missingService },
  {
    pattern: /\.plugin\(\s*['"`]([\w-]+)['"`]\s*\)\s*\??\.service\(\s*['"`]([\w-]+)['"`]\s*\)(?:\s*\.(\w+))?/g,
    problem: (strapi, plugin, name, method) => missingService(strapi, `plugin::${plugin}.${name}`, method),
  },
  {
    pattern: /\.admin\??\.services\??\.(\w+)(?:\??\.(\w+))?/g,
    problem: (strapi, name, method) => missingService(strapi, `admin::${name}`, method),
  },
];

const APP_RULES: Rule[] = [
  ...SERVICE_RULES,
  {
    pattern: /(?<![\w'"`/@.-])strapi\.(\w+)(?=\(|\.\w+\()/g,
    problem: (strapi, name) =>
      !(name in strapi) && `Mortise has no strapi.${name}. Unless your own code adds it, remove this use.`,
  },
  {
    pattern: /\b(\w+_cmps|files_related_mph|components_[a-z0-9]+_\w+|admin_(?:users|roles|permissions))\b/g,
    problem: (_, table) => `Mortise has no table "${table}". Use strapi.documents or strapi.db.query in place of SQL.`,
  },
  {
    pattern: /\b((?:before|after)Delete(?:Many)?)\b/g,
    problem: (_, hook) =>
      `${hook} does not run when publishing replaces a published version, as it does in Strapi. ` +
      'If you rely on that, use a document middleware for "publish".',
  },
  {
    pattern: /\bcreateStrapi\(/g,
    problem: () => 'Node would start the installed Strapi for this script. Run it with "mortise run FILE".',
  },
];

const codeIn = (dir: string): string[] => filesUnder(dir, SKIPPED).filter((file) => /\.([cm]?[jt]s|sql)$/.test(file));

function scanFile(strapi: Core.Strapi, file: string, rules: readonly Rule[]): Finding[] {
  // A comment keeps its line breaks, so that line numbers stay right.
  const code = readFileSync(file, 'utf8').replace(STRING_OR_COMMENT, (all, text) => text ?? all.replace(/.+/g, ''));
  const firstAt = new Map<string, number>();
  for (const rule of rules)
    for (const match of code.matchAll(rule.pattern)) {
      const problem = rule.problem(strapi, ...match.slice(1));
      if (problem && !firstAt.has(problem)) firstAt.set(problem, match.index);
    }
  return [...firstAt].map(([problem, index]) => ({
    level: 'warning',
    about: `${relative(strapi.dirs.app.root, file)}:${code.slice(0, index).split('\n').length}`,
    problem,
  }));
}

function projectFindings({ config, dirs }: Core.Strapi): Finding[] {
  const scripts = Object.entries(config.get<Record<string, string>>('info.scripts', {}))
    .filter(([, command]) => /(^|\s)strapi (start|develop|dev)\b/.test(command))
    .map(([name]) => `"${name}"`);
  const panelFiles = ['js', 'jsx', 'ts', 'tsx'].map((extension) => `src/admin/app.${extension}`);
  return [
    ...(scripts.length > 0 ? ['package.json'] : []).map((about) => ({
      about,
      problem: `The scripts ${scripts.join(', ')} start Strapi. Write "mortise start" or "mortise develop" in them.`,
    })),
    ...panelFiles
      .filter((file) => existsSync(join(dirs.app.root, file)))
      .map((about) => ({ about, problem: 'Mortise has its own panel, so this has no effect. You can remove it.' })),
  ].map((finding) => ({ level: 'warning', ...finding }));
}

export function scanCode(strapi: Core.Strapi): Finding[] {
  // If loading stopped early, every service would seem to be missing.
  if (strapi.phase === 'load') return projectFindings(strapi);
  const own = ['config', 'database', 'scripts', 'src'].flatMap((name) => codeIn(join(strapi.dirs.app.root, name)));
  const installed = Object.values(strapi.plugins).flatMap(({ owner: { file } }) =>
    file?.includes(`${sep}node_modules${sep}`) ? [file] : [],
  );
  return [
    ...projectFindings(strapi),
    ...own.flatMap((file) => scanFile(strapi, file, APP_RULES)),
    ...installed.flatMap((file) => scanFile(strapi, file, SERVICE_RULES)),
  ];
}
