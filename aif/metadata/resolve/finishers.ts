import { messageOf, suggest } from '../../platform/errors.js';
import { selectAims } from '../select-aims.js';
import { allInstances, type Instance, leavesOf } from './instantiate.js';

/** Marks the AIMs that may not complete the run. `chosen` is `--finished-by`, which overrides every `FinishedBy`. */
export function markFinishers(root: Instance, chosen?: string[]): void {
  const forbid = (leaves: Instance[]): void => leaves.forEach(({ node }) => (node!.mayFinish = false));
  for (const { type, children } of allInstances(root)) {
    const { finishedBy, report } = type;
    finishedBy?.forEach((name, at) => {
      if (!children.has(name))
        report.error(`FinishedBy[${at}]`, `there is no sub-AIM "${name}". ${suggest(name, children.keys())}`);
    });
    if (!finishedBy || chosen) continue;
    for (const [name, replicas] of children)
      if (!finishedBy.includes(name)) forbid(replicas.flatMap(leavesOf));
  }
  if (!chosen) return;
  try {
    const leaves = leavesOf(root);
    const allowed = chosen.flatMap((pattern) => selectAims(pattern, leaves));
    forbid(leaves.filter((leaf) => !allowed.includes(leaf)));
  } catch (error) {
    root.type.report.error('--finished-by', messageOf(error));
  }
}
