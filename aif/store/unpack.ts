import { createReadStream, existsSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { extract, Parser, type ReadEntry } from 'tar';
import { messageOf } from '../platform/errors.js';
import { PackageBudget } from './limits.js';
import { archiveRoot, isWithin } from './paths.js';

const FILE_TYPES = ['File', 'OldFile', 'ContiguousFile'];

function leadsOut(path: string): boolean {
  return /^(\/|[a-z]:)/i.test(path) || posix.normalize(path).split('/')[0] === '..';
}

function refusal(path: string, fault: string): Error {
  return new Error(`the entry ${JSON.stringify(path)} ${fault}`);
}

function tidy(path: string): string {
  return posix.normalize(path).replace(/\/$/, '');
}

/** Judges an archive's entries by their headers, in order. */
class Inspection {
  /** The target of each symbolic link. */
  readonly links = new Map<string, string>();
  private readonly files = new Set<string>();
  private readonly budget = new PackageBudget();

  add({ path, type, linkpath = '', size }: ReadEntry): void {
    const name = tidy(path);
    if (path.includes('\\')) throw refusal(path, 'has a backslash in its name');
    if (leadsOut(path) || path.split('/').includes('..')) throw refusal(path, 'leads out of its folder');
    this.budget.spend(name, size);
    for (let above = name; above !== '.'; above = posix.dirname(above)) {
      if (this.links.has(above)) throw refusal(path, `would be written through the link "${above}"`);
    }
    if (type === 'SymbolicLink') {
      if (linkpath.includes('\\') || posix.isAbsolute(linkpath) || leadsOut(posix.join(name, '..', linkpath)))
        throw refusal(path, `is a link to "${linkpath}", outside its folder`);
      this.links.set(name, linkpath);
    } else if (type === 'Link' && !this.files.has(tidy(linkpath))) {
      throw refusal(path, `is a hard link to "${linkpath}", which is no earlier file of the archive`);
    } else if (type === 'Link' || FILE_TYPES.includes(type)) {
      this.files.add(name);
    } else if (type !== 'Directory') {
      throw refusal(path, `is a ${type}, and a package holds only files, folders and links`);
    }
  }
}

function inspect(archive: string): Promise<Inspection> {
  return new Promise((resolve, reject) => {
    const inspection = new Inspection();
    const input = createReadStream(archive);
    const parser = new Parser({ strict: true });
    const fail = (error: Error): void => {
      input.destroy();
      reject(error);
    };
    const onEntry = (entry: ReadEntry): void => {
      try {
        inspection.add(entry);
        entry.resume();
      } catch (error) {
        parser.abort(error as Error);
        fail(error as Error);
      }
    };
    parser.on('entry', onEntry).on('ignoredEntry', onEntry);
    parser.on('error', (error: Error & { tarCode?: string }) =>
      fail(
        error.tarCode === 'TAR_ABORT'
          ? error
          : new Error(`it is no tar archive, or a damaged one (${messageOf(error)})`),
      ),
    );
    parser.on('end', () => resolve(inspection));
    input.on('error', fail).pipe(parser);
  });
}

/** Links come last, so that nothing is written through one, whatever the file system makes of letter case. */
function addLinks(folder: string, links: Map<string, string>): void {
  for (const name of links.keys()) mkdirSync(dirname(join(folder, name)), { recursive: true });
  for (const [name, target] of links) {
    try {
      symlinkSync(target, join(folder, name));
    } catch {
      throw refusal(name, 'is a link, and also a file or a folder');
    }
  }
}

/** Unpacks an archive into a new folder, and returns its root. Nothing is written until every entry has passed. */
export async function unpack(archive: string, folder: string): Promise<string> {
  const { links } = await inspect(archive);
  mkdirSync(folder);
  await extract({
    file: archive,
    cwd: folder,
    strict: true,
    preserveOwner: false,
    filter: (_path, entry) => (entry as ReadEntry).type !== 'SymbolicLink',
  });
  addLinks(folder, links);
  const root = realpathSync(archiveRoot(folder));
  // Links that each stay inside by their text can still lead out together.
  for (const [name, target] of links) {
    const path = join(folder, name);
    if (existsSync(path) && !isWithin(root, realpathSync.native(path)))
      throw refusal(name, `is a link to "${target}", outside its folder`);
  }
  return root;
}
