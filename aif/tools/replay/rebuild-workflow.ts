import { pin } from '../../access/pin.js';
import type { Link } from '../../communication/links/link.js';
import type { AimNode, Graph } from '../../metadata/graph.js';
import { type LoadOptions, loadWorkflow } from '../../metadata/load-workflow.js';
import { selectAims } from '../../metadata/select-aims.js';
import { InputError, isInputError, messageOf } from '../../platform/errors.js';
import type { TraceInfo } from '../../storage/trace/trace-info.js';
import { SECRET_HASH } from '../../storage/trace/trace-origin.js';

export interface RebuildOptions extends Pick<LoadOptions, 'set' | 'swap'> {
  /** The workflow, in place of the one that the trace names. */
  workflow?: string;
}

export interface RebuiltWorkflow {
  graph: Graph;
  /** The links of the recorded run. They differ from those of `graph` if a composite has been swapped. */
  recordedLinks: Pick<Link, 'from' | 'to'>[];
}

/** The recorded swaps that no new one overrules. An overruled implementation need not exist any more. */
function survivingSwaps({ origin }: TraceInfo, swap: Record<string, string>): Record<string, string> {
  const aims = Object.keys(origin?.resources ?? {}).map((name) => ({ name }));
  const matchingAims = (pattern: string): object[] => {
    try {
      return selectAims(pattern, aims);
    } catch {
      // The pattern names something inside a composite that the recorded run did not have.
      return [];
    }
  };
  const replaced = new Set(Object.keys(swap).flatMap(matchingAims));
  const swaps = Object.entries(origin?.swap ?? {});
  return Object.fromEntries(
    swaps.filter(([pattern]) => !matchingAims(pattern).every((aim) => replaced.has(aim))),
  );
}

/** Loads the workflow of a trace, with its recorded settings and swaps, and then the user's. */
export function rebuildWorkflow(trace: string, info: TraceInfo, options: RebuildOptions): RebuiltWorkflow {
  const { origin } = info;
  const workflow = options.workflow ?? origin?.workflow;
  if (workflow === undefined)
    throw new InputError(
      `${trace}: does not say where its workflow ${info.workflow} is. Give it with --workflow.`,
    );
  const set = { ...(origin?.set ?? info.params), ...options.set };
  const swap = { ...survivingSwaps(info, options.swap ?? {}), ...options.swap };
  try {
    const { graph } = loadWorkflow(workflow, { set, swap });
    const isAsRecorded = Object.keys(swap).length === 0;
    return {
      graph,
      recordedLinks: origin?.links ?? (isAsRecorded ? graph : loadWorkflow(workflow, { set }).graph).links,
    };
  } catch (error) {
    if (!isInputError(error)) throw error;
    const remedy =
      'Replay starts from the recorded workflow, settings and swaps; --workflow, --set and --swap overrule them.';
    throw new InputError(`${messageOf(error)}\n${remedy}`, { cause: error });
  }
}

/** Returns a note for each resource of these AIMs that has changed since the recorded run. */
export async function changedResources(aims: AimNode[], { origin }: TraceInfo): Promise<string[]> {
  const hashByPath = new Map<string, string>();
  const notes = new Set<string>();
  for (const { name: aim, resources } of aims) {
    const recordedHashes = origin?.resources[aim];
    if (!recordedHashes) continue;
    for (const name of Object.keys({ ...recordedHashes, ...resources })) {
      if (recordedHashes[name] === SECRET_HASH) continue;
      const path = resources[name];
      if (path && !hashByPath.has(path.absolute))
        hashByPath.set(path.absolute, (await pin(path)).pinned.hash);
      const hash = path && hashByPath.get(path.absolute);
      if (hash !== recordedHashes[name])
        notes.add(
          `The resource "${name}" (${path?.given ?? 'now unset'}) is not as it was in the recorded run.`,
        );
    }
  }
  return [...notes];
}
