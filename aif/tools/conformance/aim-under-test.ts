import { formatFinding } from '../../metadata/findings.js';
import type { Graph, ParameterValue } from '../../metadata/graph.js';
import { loadWorkflow } from '../../metadata/load-workflow.js';
import { loadSamples, type SampleSet } from './samples.js';

/** What to check, and how. It is plain data, since it travels to the checker's process. */
export interface CheckerConfig {
  descriptor: string;
  set: Record<string, ParameterValue>;
  bus: string;
  timeoutMs: number;
  /** A scratch folder for Storage. */
  home: string;
  /** In the environment of every process that the checker starts, and before each line that it reports. */
  mark: string;
}

export interface AimUnderTest {
  /** The implementation as a workflow of its own, on the stepped clock, in which any failure is final. */
  graph: Graph;
  samples: SampleSet;
  warnings: string[];
}

export function loadAimUnderTest({ descriptor, set, timeoutMs }: CheckerConfig): AimUnderTest {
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
    samples: loadSamples(descriptor, graph.inputs),
    warnings: warnings.map(formatFinding),
  };
}
