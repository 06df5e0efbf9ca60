// Works out from an operator's request what each AIM is to be replaced with.
import { resolve } from 'node:path';
import type { AimNode } from '../../metadata/graph.js';
import { hasParameter, replaceNode } from '../../metadata/overrides/replace-node.js';
import { isSecretParameter } from '../../metadata/secrets.js';
import { selectAims } from '../../metadata/select-aims.js';
import { InputError, suggest } from '../../platform/errors.js';
import type { Replacement } from '../operations.js';
import type { WorkerRegistry } from '../supervision/worker-registry.js';
import type { AimRecord } from '../supervision/worker-slot.js';

function parameterNameOf(key: string): string {
  return key.slice(key.lastIndexOf('.') + 1);
}

function nameWithoutReplica({ node }: AimRecord): string {
  return node.name.replace(/\[\d+\]/g, '');
}

type Values = NonNullable<Replacement['set']>;

/**
 * Splits a key of `set`. `NAME` is for every AIM, and `AIM.NAME` for those that match. A parameter's name
 * contains no dot.
 */
function splitKey(key: string, aims: AimNode[]): { name: string; targets: AimNode[] } {
  const dot = key.lastIndexOf('.');
  return { name: parameterNameOf(key), targets: dot < 0 ? aims : selectAims(key.slice(0, dot), aims) };
}

/** Distributes the values of `set` to the AIMs that accept them. Throws if no AIM accepts one of them. */
function distributeValues(
  set: Values,
  aims: AimNode[],
  accepts: (node: AimNode, name: string) => boolean,
): Map<AimNode, Values> {
  const valuesByAim = new Map<AimNode, Values>();
  for (const [key, value] of Object.entries(set)) {
    const { name, targets } = splitKey(key, aims);
    const receivers = targets.filter((node) => accepts(node, name));
    if (receivers.length === 0) {
      const known = new Set(
        targets.flatMap(({ declared }) => declared?.parameters.map(({ Name }) => Name) ?? []),
      );
      throw new InputError(
        `there is no AIM with a parameter "${name}" among those selected. ${suggest(name, known)}`,
      );
    }
    for (const node of receivers) valuesByAim.set(node, { ...valuesByAim.get(node), [name]: value });
  }
  return valuesByAim;
}

function replaceAll(
  aims: AimRecord[],
  { aim, implementation, set = {}, cwd = process.cwd() }: Replacement,
): Map<AimRecord, AimNode> {
  const distinctNames = new Set(aims.map(nameWithoutReplica));
  if (implementation !== undefined && distinctNames.size > 1) {
    throw new InputError(
      `an implementation replaces one AIM while it runs, and ${aim ?? 'the workflow'} has several. Name one of: ${[...distinctNames].join(', ')}.`,
    );
  }
  // A new implementation's parameters are not known until it is read.
  const valuesByAim = distributeValues(
    set,
    aims.map(({ node }) => node),
    implementation === undefined ? hasParameter : () => true,
  );
  const changed = aims.filter(({ node }) => implementation !== undefined || valuesByAim.has(node));
  if (changed.length === 0) throw new InputError('give an implementation, a model or a parameter to swap.');
  return new Map(
    changed.map((record) => [
      record,
      replaceNode(record.node, { implementation, set: valuesByAim.get(record.node), cwd }),
    ]),
  );
}

/**
 * The new node for each AIM that changes, with its resources pinned. A resource that the request neither sets nor
 * names as the implementation keeps its earlier pin.
 */
export async function planReplacements(
  aims: AimRecord[],
  replacement: Replacement,
  { options: { access, deployment } }: WorkerRegistry,
): Promise<Map<AimRecord, AimNode>> {
  const replacements = replaceAll(aims, replacement);
  const assigned = Object.keys(replacement.set ?? {}).map(parameterNameOf);
  const previousOf = new Map([...replacements].map(([{ node }, next]) => [next, node]));
  // Both the old and the new node are checked, since each must implement the swap protocol.
  const customWorker = [...previousOf]
    .flat()
    .find(({ program, image }) => program?.protocol === 'worker' || image);
  if (customWorker) {
    throw new InputError(
      `${customWorker.implementation} is a worker of its own, which can be swapped only at launch, with --swap, and takes no part in a shadow.`,
    );
  }
  await access.pin([...previousOf.keys()], (next, name) => {
    const old = previousOf.get(next)!;
    const isSame = old.resources[name]?.absolute === next.resources[name]!.absolute;
    const isNamed = replacement.implementation !== undefined && next.slot!.given[name]?.isImplementation;
    return isSame && !isNamed && !assigned.includes(name) ? access.resourcesOf(old)[name] : undefined;
  });
  await deployment?.uploadReplacements([...previousOf.keys()]);
  return replacements;
}

/**
 * Remembers a value that is set while the running implementation lacks that parameter. The next
 * implementation that has it gets the value, so that an AIM that is swapped back in does not have an older
 * model than its neighbours.
 */
export function rememberUnusedValues(
  aims: AimRecord[],
  { set = {}, cwd = process.cwd() }: Replacement,
): void {
  const nodes = aims.map(({ node }) => node);
  for (const [key, value] of Object.entries(set)) {
    const { name, targets } = splitKey(key, nodes);
    for (const node of targets) {
      const { slot } = node;
      if (hasParameter(node, name) || !slot?.parameters.some(({ Name }) => Name === name)) continue;
      node.slot = { ...slot, given: { ...slot.given, [name]: { value, folder: resolve(cwd) } } };
    }
  }
}

/** A line for the log about each value that is set. A value that is secret for any of `nodes` is not shown. */
export function describeSettings({ set = {} }: Replacement, nodes: AimNode[] = []): string[] {
  const isSecret = (key: string): boolean =>
    nodes.some((node) => isSecretParameter(node, parameterNameOf(key)));
  return Object.entries(set).map(([key, value]) => `Set ${key} to ${isSecret(key) ? 'a secret' : value}.`);
}
