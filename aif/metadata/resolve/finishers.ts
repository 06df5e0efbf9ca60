import { messageOf, suggest } from '../../platform/errors.js';
import { selectAims } from '../select-aims.js';
import { allInstances, type Instance } from './instantiate.js';

function leavesOf(instances: Instance[]): Instance[] {
  return instances.flatMap((instance) => [...allInstances(instance)]).filter(({ node }) => node);
}

/** Marks the AIMs that may not complete the run. What the user has `chosen` overrules every `FinishedBy`. */
export function markFinishers(root: Instance, chosen?: string[]): void {
  const forbid = (leaves: Instance[]): void => leaves.forEach(({ node }) => (node!.mayFinish = false));
  for (const { type, children } of allInstances(root)) {
    const { finishedBy, report } = type;
    finishedBy?.forEach((name, at) => {
      if (!children.has(name))
        report.error(`FinishedBy[${at}]`, `there is no sub-AIM "${name}". ${suggest(name, children.keys())}`);
    });
    if (finishedBy && !chosen)
      forbid(
        leavesOf([...children].flatMap(([name, replicas]) => (finishedBy.includes(name) ? [] : replicas))),
      );
  }
  if (!chosen) return;
  try {
    const leaves = leavesOf([root]);
    const allowed = chosen.flatMap((pattern) => selectAims(pattern, leaves));
    forbid(leaves.filter((leaf) => !allowed.includes(leaf)));
  } catch (error) {
    root.type.report.error('--finished-by', messageOf(error));
  }
}
