import type { InputPortSpec } from '../../communication/links/input-port.js';
import type { Endpoint } from '../../communication/links/link.js';
import type { PortSpec } from '../../communication/links/output-port.js';
import { InputError } from '../../platform/errors.js';
import type { LinkEntry, PortEntry } from '../descriptor.generated.js';
import type { Reporter } from '../findings.js';
import { WORKFLOW_INPUT, WORKFLOW_OUTPUT } from '../graph.js';
import { allInstances, type Instance } from './instantiate.js';

const MAX_LINKS = 100_000;

export type QueuePolicy = Pick<PortEntry, 'Depth' | 'Overflow' | 'MaxAge'> & Pick<LinkEntry, 'InFlight'>;

export interface PortEdge {
  to: PortVertex;
  policy: QueuePolicy;
  path: string;
  report: Reporter;
}

/** A port of a leaf or of a composite. */
export interface PortVertex {
  title: string;
  spec: PortSpec;
  edges: PortEdge[];
  /** Set where messages really start or end. */
  source?: Endpoint;
  sink?: Endpoint & { queue?: InputPortSpec };
}

export function checkLinkCount(count: number): void {
  if (count > MAX_LINKS)
    throw new InputError(`the workflow has over ${MAX_LINKS} links. Use fewer replicas.`);
}

/** The first value given for each setting. Callers pass the outermost first, so a workflow can overrule an AIM. */
export function mergePolicies(outer: QueuePolicy, inner: QueuePolicy = {}): QueuePolicy {
  return {
    Depth: outer.Depth ?? inner.Depth,
    Overflow: outer.Overflow ?? inner.Overflow,
    MaxAge: outer.MaxAge ?? inner.MaxAge,
    InFlight: outer.InFlight ?? inner.InFlight,
  };
}

/** The ports of every instance, each with the rows of a topology that leave it. */
export function buildPortGraph(root: Instance): PortVertex[] {
  const vertices = new Map<string, PortVertex>();
  const id = ({ name }: Instance, side: 'in' | 'out', port: string): string =>
    JSON.stringify([name, side, port]);
  const vertex = (...port: Parameters<typeof id>): PortVertex => vertices.get(id(...port))!;
  const instances = [...allInstances(root)];
  for (const instance of instances) {
    const { name: aim, node, inputs, outputs } = instance;
    const plain = (spec: PortSpec): PortVertex => ({
      title: `${aim || root.type.name}.${spec.name}`,
      spec,
      edges: [],
    });
    for (const spec of outputs)
      vertices.set(id(instance, 'out', spec.name), {
        ...plain(spec),
        source: node && { aim, port: spec.name },
      });
    for (const spec of inputs)
      vertices.set(id(instance, 'in', spec.name), {
        ...plain(spec),
        sink: node && { aim, port: spec.name, queue: spec },
      });
  }
  let edges = 0;
  for (const instance of instances) {
    const { type, children } = instance;
    for (const { path, entry } of type.links) {
      const { Output, Input, InFlight } = entry;
      for (const producer of children.get(Output.AIMName) ?? [instance]) {
        const from = vertex(producer, producer === instance ? 'in' : 'out', Output.PortName);
        for (const reader of children.get(Input.AIMName) ?? [instance]) {
          checkLinkCount(++edges);
          const isInner = reader !== instance;
          const passed = isInner && !reader.node ? reader.type.inputs.get(Input.PortName)?.entry : undefined;
          const to = vertex(reader, isInner ? 'in' : 'out', Input.PortName);
          from.edges.push({
            to,
            policy: mergePolicies({ ...Input, InFlight }, passed),
            path,
            report: type.report,
          });
        }
      }
    }
  }
  // The workflow's own ports. A leaf that is run alone is wired up the same way.
  const { report } = root.type;
  const boundary: PortVertex[] = [];
  for (const [port, declared] of root.type.inputs) {
    const to = vertex(root, 'in', port);
    const edge = { to, policy: mergePolicies(declared!.entry), path: declared!.path, report };
    boundary.push({ title: to.title, spec: to.spec, source: { aim: WORKFLOW_INPUT, port }, edges: [edge] });
  }
  for (const [port, declared] of root.type.outputs) {
    const from = vertex(root, 'out', port);
    const to = { title: from.title, spec: from.spec, sink: { aim: WORKFLOW_OUTPUT, port }, edges: [] };
    from.edges.push({ to, policy: {}, path: declared!.path, report });
    boundary.push(to);
  }
  return [...boundary, ...vertices.values()];
}
