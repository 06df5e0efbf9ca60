import { resolve } from 'node:path';
import type { AimNode } from '../../metadata/graph.js';
import { hasParameter, replaceNode } from '../../metadata/overrides/replace-node.js';
import { isSecretParameter } from '../../metadata/secrets.js';
import { selectAims } from '../../metadata/select-aims.js';
import { InputError, suggest } from '../../platform/errors.js';
import type { Replacement } from '../operations.js';
import type { WorkerRegistry } from '../supervision/worker-registry.js';
import type { AimRecord } from '../supervision/worker-slot.js';

function withoutIndex({ node }: AimRecord): string {
  return node.name.replace(/\[\d+\]/g, '');
}

type Values = NonNullable<Replacement['set']>;

/** `NAME` is for every AIM, and `AIM.NAME` for those that it names. A parameter's name holds no dot. */
function splitKey(key: string, aims: AimNode[]): { name: string; meant: AimNode[] } {
  const dot = key.lastIndexOf('.');
  return { name: key.slice(dot + 1), meant: dot < 0 ? aims : selectAims(key.slice(0, dot), aims) };
}

/** The values for each AIM that gets any. With `declares`, an AIM gets only those that it passes. */
function shareOut(
  set: Values,
  aims: AimNode[],
  declares: (node: AimNode, name: string) => boolean,
): Map<AimNode, Values> {
  const shares = new Map<AimNode, Values>();
  for (const [key, value] of Object.entries(set)) {
    const { name, meant } = splitKey(key, aims);
    const takers = meant.filter((node) => declares(node, name));
    if (takers.length === 0) {
      const known = new Set(
        meant.flatMap(({ declared }) => declared?.parameters.map(({ Name }) => Name) ?? []),
      );
      throw new InputError(
        `there is no AIM with a parameter "${name}" among those meant. ${suggest(name, known)}`,
      );
    }
    for (const node of takers) shares.set(node, { ...shares.get(node), [name]: value });
  }
  return shares;
}

function replaceAll(
  aims: AimRecord[],
  { aim, implementation, set = {}, cwd = process.cwd() }: Replacement,
): Map<AimRecord, AimNode> {
  const kinds = new Set(aims.map(withoutIndex));
  if (implementation !== undefined && kinds.size > 1) {
    throw new InputError(
      `an implementation replaces one AIM while it runs, and ${aim ?? 'the workflow'} has several. Name one of: ${[...kinds].join(', ')}.`,
    );
  }
  // A new implementation's parameters are not known until it is read.
  const shares = shareOut(
    set,
    aims.map(({ node }) => node),
    implementation === undefined ? hasParameter : () => true,
  );
  const changed = aims.filter(({ node }) => implementation !== undefined || shares.has(node));
  if (changed.length === 0) throw new InputError('give an implementation, a model or a parameter to swap.');
  return new Map(
    changed.map((each) => [
      each,
      replaceNode(each.node, { implementation, set: shares.get(each.node), cwd }),
    ]),
  );
}

/** What each of these AIMs is to become, with its files pinned. A file that was not named stays as it was pinned. */
export async function planReplacements(
  aims: AimRecord[],
  replacement: Replacement,
  { options: { access, deployment } }: WorkerRegistry,
): Promise<Map<AimRecord, AimNode>> {
  const replacements = replaceAll(aims, replacement);
  const named = Object.keys(replacement.set ?? {}).map((key) => key.split('.').at(-1));
  const earlier = new Map([...replacements].map(([{ node }, next]) => [next, node]));
  const foreign = [...earlier].flat().find(({ program, image }) => program?.protocol === 'worker' || image);
  if (foreign) {
    throw new InputError(
      `${foreign.implementation} is a worker of its own, which can be swapped only at launch, with --swap, and takes no part in a shadow.`,
    );
  }
  await access.pin([...earlier.keys()], (next, name) => {
    const old = earlier.get(next)!;
    const isSame = old.resources[name]?.absolute === next.resources[name]!.absolute;
    return isSame && !named.includes(name) ? access.resourcesOf(old)[name] : undefined;
  });
  await deployment?.supply([...earlier.keys()]);
  return replacements;
}

/**
 * A stranger may stand in for an AIM while a parameter of that AIM's is changed. The value is kept in its place, so
 * that the AIM does not come back with an older model than its neighbours'.
 */
export function keepForLater(aims: AimRecord[], { set = {}, cwd = process.cwd() }: Replacement): void {
  const nodes = aims.map(({ node }) => node);
  for (const [key, value] of Object.entries(set)) {
    const { name, meant } = splitKey(key, nodes);
    for (const node of meant) {
      const { slot } = node;
      if (hasParameter(node, name) || !slot?.parameters.some(({ Name }) => Name === name)) continue;
      node.slot = { ...slot, given: { ...slot.given, [name]: { value, folder: resolve(cwd) } } };
    }
  }
}

/** It leaves out the values that are secret for one of these AIMs. */
export function describeSettings({ set = {} }: Replacement, nodes: AimNode[] = []): string[] {
  const isSecret = (key: string): boolean =>
    nodes.some((node) => isSecretParameter(node, key.split('.').at(-1)!));
  return Object.entries(set).map(([key, value]) => `Set ${key} to ${isSecret(key) ? 'a secret' : value}.`);
}
