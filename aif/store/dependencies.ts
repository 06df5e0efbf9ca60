import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { parseDocument } from '../platform/json/parse.js';
import type { PackageCopier } from './copy.js';
import { fetchDependencies, isPackageName, RUNTIME_PACKAGE } from './npm.js';
import { isWithin } from './paths.js';
import { unpack } from './unpack.js';

/** A package on disk. Both paths are real ones. */
export interface PackageOrigin {
  folder: string;
  /** Nothing outside this is taken for it, so a stranger's package cannot draw the user's files in. */
  boundary: string;
}

type Specs = Record<string, string>;

interface PackageJson {
  dependencies?: Specs;
  optionalDependencies?: Specs;
  peerDependencies?: Specs;
  peerDependenciesMeta?: Record<string, { optional?: boolean } | null>;
}

const SPECS = { type: 'object', additionalProperties: { type: 'string' } };
const PACKAGE_SCHEMA = {
  type: 'object',
  properties: { dependencies: SPECS, optionalDependencies: SPECS, peerDependencies: SPECS },
};

/** Where Node.js looks for a package from `folder`, nearest first. */
function placesFor(name: string, folder: string): string[] {
  const above = dirname(folder);
  return [join(folder, 'node_modules', name), ...(above === folder ? [] : placesFor(name, above))];
}

function findInstalledByNpm(name: string, { folder, boundary }: PackageOrigin): PackageOrigin | undefined {
  const place = placesFor(name, folder).find((path) => isWithin(boundary, path) && existsSync(path));
  const real = place && realpathSync(place);
  return real && isWithin(boundary, real) ? { folder: real, boundary } : undefined;
}

/** The folder or the tarball that a `file:` dependency names. */
async function findLinked(
  name: string,
  spec: string,
  owner: PackageOrigin,
  scratch: string,
): Promise<PackageOrigin | undefined> {
  const written = /^(?:file:|link:|(?=[./]))(.+)/.exec(spec)?.[1];
  if (written === undefined) return undefined;
  const path = resolve(owner.folder, written);
  if (!existsSync(path) || !isWithin(owner.boundary, realpathSync(path)))
    throw new Error(
      `its dependency ${name} is "${spec}", which does not come with it. Bundle or publish that`,
    );
  if (statSync(path).isDirectory()) return { folder: realpathSync(path), boundary: owner.boundary };
  return unpackOrigin(path, scratch);
}

export async function unpackOrigin(archive: string, scratch: string): Promise<PackageOrigin> {
  const folder = await unpack(archive, join(await mkdtemp(join(scratch, 'archive-')), 'files'));
  return { folder, boundary: folder };
}

/** What a package needs at run time: the copies that it would load where it is, or else npm's. */
async function dependenciesOf(owner: PackageOrigin, scratch: string): Promise<Map<string, PackageOrigin>> {
  const found = new Map<string, PackageOrigin>();
  const file = join(owner.folder, 'package.json');
  if (!existsSync(file)) return found;
  const json = parseDocument<PackageJson>(file, readFileSync(file), PACKAGE_SCHEMA);
  const { dependencies = {}, optionalDependencies = {}, peerDependencies = {} } = json;
  // Where npm has been, it left out peers and optional packages on purpose.
  const hasNpmBeenHere =
    owner.folder.includes('/node_modules/') || existsSync(join(owner.folder, 'node_modules'));
  const missing = { dependencies: {} as Specs, optionalDependencies: {} as Specs };
  for (const [name, spec] of Object.entries({
    ...peerDependencies,
    ...dependencies,
    ...optionalDependencies,
  }).sort()) {
    if (name === RUNTIME_PACKAGE) continue;
    if (!isPackageName(name)) throw new Error(`its dependency "${name}" is no package's name`);
    const origin = findInstalledByNpm(name, owner) ?? (await findLinked(name, spec, owner, scratch));
    if (origin) found.set(name, origin);
    else if (Object.hasOwn(optionalDependencies, name)) {
      if (!hasNpmBeenHere) missing.optionalDependencies[name] = spec;
    } else if (
      Object.hasOwn(dependencies, name) ||
      !(hasNpmBeenHere || json.peerDependenciesMeta?.[name]?.optional)
    )
      missing.dependencies[name] = spec;
  }
  const names = Object.keys({ ...missing.dependencies, ...missing.optionalDependencies });
  if (names.length === 0) return found;
  const project = realpathSync(await fetchDependencies(missing, owner.folder, scratch));
  for (const name of names) {
    const origin = findInstalledByNpm(name, { folder: project, boundary: project });
    if (origin) found.set(name, origin);
  }
  return found;
}

/**
 * Copies a package with all that it depends on, laid out as npm would: each at the top, unless another of its
 * name is in the way. The order is breadth first, so nothing is placed in the way of one that has been resolved.
 */
export async function copyWithDependencies(
  root: PackageOrigin,
  copier: PackageCopier,
  scratch: string,
): Promise<void> {
  const placed = new Map([['.', root]]);
  for (const [place, origin] of placed) {
    await copier.folder(origin.folder, place);
    for (const [name, dependency] of await dependenciesOf(origin, scratch)) {
      const places = placesFor(name, place);
      const visible = places.map((path) => placed.get(path)).find(Boolean);
      if (visible?.folder !== dependency.folder) placed.set(places.at(visible ? 0 : -1)!, dependency);
    }
  }
}
