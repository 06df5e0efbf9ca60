// npm runs this before it packs, and when it installs from git. It also runs it in an installed copy that another
// package links to, as one from `aif new` does. Such a copy is already built, and lacks build.js.
import { existsSync } from 'node:fs';

if (existsSync(new URL('build.js', import.meta.url))) {
  const { build, COMPILER } = await import('./build.js');
  if (existsSync(COMPILER)) build();
  else if (process.env.npm_command === 'pack') throw new Error('Run "npm run build" before "npm pack".');
}
