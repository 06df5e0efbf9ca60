import { formatFinding } from '../../metadata/findings.js';
import type { Graph, ParameterValue } from '../../metadata/graph.js';
import { loadWorkflow } from '../../metadata/load-workflow.js';
import { loadSamples, type SampleSet } from './samples.js';

/** What to check, and how. This is plain data, because it is passed to the checker process as JSON. */
export interface CheckerConfig {
  descriptor: string;
  set: Record<string, ParameterValue>;
  bus: string;
  timeoutMs: number;
  /** A scratch folder for Storage. */
  home: string;
  /**
   * A random id. It is in the environment of each process that the checker starts, and prefixes each line that it
   * reports.
   */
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
  // The AIM's own deadline is replaced by the timeout, since its speed says more about the machine than about the AIM.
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
