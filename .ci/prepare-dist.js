// Empties dist, and copies in the HTML of views, which the compiler leaves behind.
import fs from 'node:fs';
import path from 'node:path';

fs.rmSync('dist', { recursive: true, force: true });
for (const folder of ['packages', 'server'])
  for (const name of fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }))
    if (name.endsWith('.html')) fs.cpSync(path.join(folder, name), path.join('dist', folder, name));
