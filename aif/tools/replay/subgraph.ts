import type { InputPortSpec } from '../../communication/links/input-port.js';
import type { Endpoint, Link } from '../../communication/links/link.js';
import type { PortSpec } from '../../communication/links/output-port.js';
import { controllerNode } from '../../control/boundary.js';
import type { AimNode, Graph } from '../../metadata/graph.js';
import { portName } from '../../storage/trace/trace-info.js';
import type { RebuiltWorkflow } from './rebuild-workflow.js';

/** The name of our own AIM, which drives the replay and reads the subgraph's outputs. */
export const REPLAYER = '(replay)';
/** How many messages a link of the replay holds. */
export const REPLAY_WINDOW = 1024;

export interface SubgraphOutput {
  aim: string;
  spec: PortSpec;
}

/** Some AIMs of a workflow, extracted to run alone. The keys of both maps are the names of ports in the trace. */
export interface Subgraph {
  graph: Graph;
  /** The outputs outside the subgraph that feed it. Each of their AIMs is replaced by a stub of the same name. */
  feeds: Map<string, Endpoint>;
  /** The outputs to compare. The replayer has an input for each, which is named by its key. */
  outputs: Map<string, SubgraphOutput>;
}

/**
 * Returns a function that gives an output's name in the trace. An AIM inside a swapped composite was not in the
 * recorded run, so its output takes the name of the replaced output that fed the same reader.
 */
function createTraceNameResolver({
  graph,
  recordedLinks,
}: RebuiltWorkflow): (output: Endpoint) => string | undefined {
  const recordedAims = new Set(recordedLinks.flatMap(({ from, to }) => [from.aim, to.aim]));
  const linkedAims = new Set(graph.links.flatMap(({ from, to }) => [from.aim, to.aim]));
  const replaced = recordedLinks.filter(({ from }) => !linkedAims.has(from.aim));
  return (output) => {
    if (recordedAims.has(output.aim) || !linkedAims.has(output.aim)) return portName(output);
    const readers = graph.links
      .filter(({ from }) => portName(from) === portName(output))
      .map(({ to }) => portName(to));
    const source = replaced.find(({ to }) => readers.includes(portName(to)))?.from;
    return source && portName(source);
  };
}

/** Nothing may be dropped in a replay, since what is dropped would depend on the machine's speed. */
function lossless(spec: PortSpec, producers: number): InputPortSpec {
  const { name, type, typeName, isKeyed } = spec;
  return { name, type, typeName, isKeyed, depth: REPLAY_WINDOW * Math.max(1, producers), overflow: 'Block' };
}

/** The AIM with lossless inputs and no deadline. Any failure of it ends the replay. */
function underTest(aim: AimNode, links: Pick<Link, 'to'>[]): AimNode {
  const producersOf = (port: string): number =>
    links.filter(({ to }) => to.aim === aim.name && to.port === port).length;
  const inputs = aim.inputs.map((spec) => lossless(spec, producersOf(spec.name)));
  return { ...aim, inputs, restartLimit: 0, onDegraded: 'StopModule', deadlineMs: undefined };
}

/** The outputs of these AIMs that the trace can hold, by their names there. */
function comparedOutputs(aims: AimNode[], workflow: RebuiltWorkflow): Subgraph['outputs'] {
  const traceNameOf = createTraceNameResolver(workflow);
  const outputs: Subgraph['outputs'] = new Map();
  for (const { name: aim, outputs: specs } of aims) {
    for (const spec of specs) {
      const name = traceNameOf({ aim, port: spec.name });
      // An auxiliary port may have been added since the trace was recorded.
      const isNew = spec.isAuxiliary && !workflow.recordedLinks.some(({ from }) => portName(from) === name);
      if (name !== undefined && !isNew && !spec.isSecret) outputs.set(name, { aim, spec });
    }
  }
  return outputs;
}

/**
 * Builds a graph of these AIMs and their links on the stepped clock. Stubs feed it, and the replayer reads its
 * outputs.
 */
export function extractSubgraph(workflow: RebuiltWorkflow, aims: AimNode[]): Subgraph {
  const { graph } = workflow;
  const traceNameOf = createTraceNameResolver(workflow);
  const inside = new Set(aims.map(({ name }) => name));
  const incoming = graph.links.filter(({ to }) => inside.has(to.aim));
  const producers = incoming.map(({ from }) => from).filter(({ aim }) => !inside.has(aim));
  const feeds = new Map(producers.map((from) => [traceNameOf(from) ?? portName(from), from]));
  const outputs = comparedOutputs(aims, workflow);
  const outgoing = [...outputs].map(([port, { aim, spec }]) => ({
    from: { aim, port: spec.name },
    to: { aim: REPLAYER, port },
  }));
  const stubs = graph.aims.filter(({ name }) => producers.some(({ aim }) => aim === name));
  const inputs = [...outputs].map(([name, { spec }]) => lossless({ ...spec, name }, 1));
  return {
    feeds,
    outputs,
    graph: {
      ...graph,
      clock: 'stepped',
      outputs: [],
      aims: [
        ...aims.map((aim) => underTest(aim, incoming)),
        ...stubs.map(({ name, outputs: specs }) => controllerNode(name, { outputs: specs })),
        controllerNode(REPLAYER, { inputs }),
      ],
      links: [...incoming, ...outgoing].map(({ from, to }, id) => ({
        id,
        from,
        to,
        isLossless: true,
        window: REPLAY_WINDOW,
      })),
    },
  };
}
