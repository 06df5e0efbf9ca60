import { existsSync } from 'node:fs';
import { chmod, copyFile, mkdir, readdir, realpath, stat, symlink } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { aifHome } from '../platform/paths.js';
import { PackageBudget } from './limits.js';
import { hasExecuteBit } from './listing.js';
import { isWithin } from './paths.js';

const LEFT_OUT = new Set(['.git', '.aif', '.npmrc', '__pycache__']);

/** Fills one package of the store, so that it needs nothing outside itself. */
export class PackageCopier {
  private readonly budget = new PackageBudget();

  constructor(private readonly target: string) {}

  async file(from: string, to: string): Promise<void> {
    const { size, mode } = await stat(from);
    this.budget.spend(to, size);
    const path = join(this.target, to);
    await mkdir(dirname(path), { recursive: true });
    await copyFile(from, path);
    await chmod(path, hasExecuteBit(mode) ? 0o755 : 0o644);
  }

  /** A link within the folder stays a link. What any other leads to is copied, and one to nothing is left out. */
  async folder(root: string, to: string, outer: string[] = []): Promise<void> {
    const home = existsSync(aifHome()) ? await realpath(aifHome()) : '';
    // Beside a package.json, node_modules is made anew from what that declares.
    const isLeftOut = (path: string): boolean =>
      path === home ||
      (isWithin(join(root, 'node_modules'), path) && existsSync(join(root, 'package.json'))) ||
      relative(root, path)
        .split('/')
        .some((name) => LEFT_OUT.has(name));

    const walk = async (folder: string): Promise<void> => {
      for (const name of await readdir(folder)) {
        const path = join(folder, name);
        if (isLeftOut(path) || path.endsWith('/node_modules/aif-runtime') || !existsSync(path)) continue;
        const [real, place] = [await realpath(path), join(to, relative(root, path))];
        const info = await stat(real);
        if (real !== path && isWithin(root, real) && !isLeftOut(real)) {
          await this.link(relative(folder, real) || '.', place);
        } else if (info.isFile()) {
          await this.file(real, place);
        } else if (info.isDirectory()) {
          this.budget.spend(place, 0);
          if (real === path) await walk(path);
          else if ([root, ...outer].some((open) => isWithin(real, open)))
            throw new Error(`the link "${place}" leads to a folder that holds it. Remove the link`);
          else await this.folder(real, place, [root, ...outer]);
        }
      }
    };
    await walk(root);
  }

  private async link(target: string, to: string): Promise<void> {
    this.budget.spend(to, 0);
    await mkdir(dirname(join(this.target, to)), { recursive: true });
    await symlink(target, join(this.target, to));
  }
}
