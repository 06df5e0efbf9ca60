import { formatFinding } from '../../metadata/findings.js';
import type { Graph, ParameterValue } from '../../metadata/graph.js';
import { loadWorkflow } from '../../metadata/load-workflow.js';
import { type Samples, samplesFor } from './samples.js';

/** What to check, and how. It is plain data, since it travels to the checker's process. */
export interface Assignment {
  descriptor: string;
  set: Record<string, ParameterValue>;
  bus: string;
  timeoutMs: number;
  /** A scratch folder for Storage. */
  home: string;
  /** In the environment of every process that the checker starts, and before each line that it reports. */
  mark: string;
}

export interface Subject {
  /** The implementation as a workflow of its own, on the stepped clock, in which any failure is final. */
  graph: Graph;
  samples: Samples;
  warnings: string[];
}

export function loadSubject({ descriptor, set, timeoutMs }: Assignment): Subject {
  const { graph, warnings } = loadWorkflow(descriptor, { set: { ...set, clock: 'stepped' } });
  // Speed is not checked, since it says more of the machine than of the AIM.
  const policy = { restartLimit: 0, onDegraded: 'StopModule', deadlineMs: timeoutMs } as const;
  const aims = graph.aims.map(({ slot, ...aim }) => ({
    ...aim,
    ...policy,
    slot: slot && { ...slot, supervision: { ...slot.supervision, ...policy } },
  }));
  return {
    graph: { ...graph, aims },
    samples: samplesFor(descriptor, graph.inputs),
    warnings: warnings.map(formatFinding),
  };
}
