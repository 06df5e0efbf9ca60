// npm runs this before it packs clients/js, and when it installs that folder. In a fresh clone, it builds the project.
import { build, installDependencies } from './build.js';

// These describe the project that npm is installing into, and would send the clone's dependencies there.
for (const name of Object.keys(process.env))
  if (/^npm_config_(.*prefix|global|location|omit|install_links|workspaces?|dry_run)$/i.test(name))
    delete process.env[name];

installDependencies();
build();
