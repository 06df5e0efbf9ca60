import { InputError, suggest } from '../errors.js';
import type { AimNode } from '../metadata/graph.js';
import { hasParameter, replaceNode } from '../metadata/replace-node.js';
import type { Replacement } from './operations.js';
import type { Roster } from './roster.js';
import type { AimRecord } from './worker-slot.js';

function withoutIndex({ node }: AimRecord): string {
  return node.name.replace(/\[\d+\]/g, '');
}

function valuesFor(node: AimNode, set: NonNullable<Replacement['set']>): typeof set {
  return Object.fromEntries(Object.entries(set).filter(([name]) => hasParameter(node, name)));
}

function replaceAll(
  aims: AimRecord[],
  { aim, implementation, set = {}, cwd = process.cwd() }: Replacement,
): Map<AimRecord, AimNode> {
  if (implementation !== undefined) {
    const kinds = new Set(aims.map(withoutIndex));
    if (kinds.size === 1)
      return new Map(aims.map((each) => [each, replaceNode(each.node, { implementation, set, cwd })]));
    throw new InputError(
      `an implementation replaces one AIM while it runs, and ${aim ?? 'the workflow'} has several. Name one of: ${[...kinds].join(', ')}.`,
    );
  }
  if (Object.keys(set).length === 0)
    throw new InputError('give an implementation, a model or a parameter to swap.');
  const unknown = Object.keys(set).find((name) => !aims.some(({ node }) => hasParameter(node, name)));
  if (unknown !== undefined) {
    const known = new Set(
      aims.flatMap(({ node }) => node.declared?.parameters.map(({ Name }) => Name) ?? []),
    );
    throw new InputError(
      `${aim ?? 'the workflow'} has no AIM with a parameter "${unknown}". ${suggest(unknown, known)}`,
    );
  }
  const changed = aims.filter(({ node }) => Object.keys(valuesFor(node, set)).length > 0);
  return new Map(
    changed.map((each) => [each, replaceNode(each.node, { set: valuesFor(each.node, set), cwd })]),
  );
}

/** What each of these AIMs is to become, with its files pinned. A file that was not named stays as it was pinned. */
export async function planReplacements(
  aims: AimRecord[],
  replacement: Replacement,
  { options: { access } }: Roster,
): Promise<Map<AimRecord, AimNode>> {
  const replacements = replaceAll(aims, replacement);
  const earlier = new Map([...replacements].map(([{ node }, next]) => [next, node]));
  const foreign = [...earlier].flat().find(({ program }) => program?.protocol === 'worker');
  if (foreign) {
    throw new InputError(
      `${foreign.implementation} is a worker of its own, which can be swapped only at launch, with --swap.`,
    );
  }
  await access.pin([...earlier.keys()], (next, name) => {
    const old = earlier.get(next)!;
    const isSame = old.resources[name]?.absolute === next.resources[name]!.absolute;
    return isSame && !Object.hasOwn(replacement.set ?? {}, name) ? access.resourcesOf(old)[name] : undefined;
  });
  return replacements;
}
