// The graph of every port of every instance, composites included. Its edges are the rows of their topologies.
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
  /**
   * `source` is set on a port where messages start, and `sink` on one where they end. A composite's ports only
   * relay.
   */
  source?: Endpoint;
  sink?: Endpoint & { queue?: InputPortSpec };
}

export function checkLinkCount(count: number): void {
  if (count > MAX_LINKS)
    throw new InputError(`the workflow has over ${MAX_LINKS} links. Use fewer replicas.`);
}

/** Merges two queue policies. The outer one wins, so that a workflow can override an AIM. */
export function mergePolicies(outer: QueuePolicy, inner: QueuePolicy = {}): QueuePolicy {
  return {
    Depth: outer.Depth ?? inner.Depth,
    Overflow: outer.Overflow ?? inner.Overflow,
    MaxAge: outer.MaxAge ?? inner.MaxAge,
    InFlight: outer.InFlight ?? inner.InFlight,
  };
}

/** The vertices of a workflow's ports, by instance, direction and name. */
class VertexTable {
  readonly vertices = new Map<string, PortVertex>();

  get(instance: Instance, side: 'in' | 'out', port: string): PortVertex {
    return this.vertices.get(JSON.stringify([instance.name, side, port]))!;
  }

  add(instance: Instance, side: 'in' | 'out', vertex: PortVertex): void {
    this.vertices.set(JSON.stringify([instance.name, side, vertex.spec.name]), vertex);
  }
}

export function buildPortGraph(root: Instance): PortVertex[] {
  const table = createVertices(root);
  addTopologyEdges(root, table);
  return [...createBoundary(root, table), ...table.vertices.values()];
}

function createVertices(root: Instance): VertexTable {
  const table = new VertexTable();
  for (const instance of allInstances(root)) {
    const { name: aim, node, inputs, outputs } = instance;
    const plain = (spec: PortSpec): PortVertex => ({
      title: `${aim || root.type.name}.${spec.name}`,
      spec,
      edges: [],
    });
    for (const spec of outputs)
      table.add(instance, 'out', { ...plain(spec), source: node && { aim, port: spec.name } });
    for (const spec of inputs)
      table.add(instance, 'in', { ...plain(spec), sink: node && { aim, port: spec.name, queue: spec } });
  }
  return table;
}

/** A row that names a replicated sub-AIM gives an edge for each pair of a producer and a reader. */
function addTopologyEdges(root: Instance, table: VertexTable): void {
  let edgeCount = 0;
  for (const instance of allInstances(root)) {
    const { type, children } = instance;
    for (const { path, entry } of type.links) {
      const { Output, Input, InFlight } = entry;
      for (const producer of children.get(Output.AIMName) ?? [instance]) {
        const from = table.get(producer, producer === instance ? 'in' : 'out', Output.PortName);
        for (const reader of children.get(Input.AIMName) ?? [instance]) {
          checkLinkCount(++edgeCount);
          const isInner = reader !== instance;
          // The queue settings on a composite's input apply to the leaves behind it.
          const compositePolicy =
            isInner && !reader.node ? reader.type.inputs.get(Input.PortName)?.entry : undefined;
          const to = table.get(reader, isInner ? 'in' : 'out', Input.PortName);
          from.edges.push({
            to,
            policy: mergePolicies({ ...Input, InFlight }, compositePolicy),
            path,
            report: type.report,
          });
        }
      }
    }
  }
}

/** Links the workflow's own ports to the controller. A leaf that is run alone is connected in the same way. */
function createBoundary(root: Instance, table: VertexTable): PortVertex[] {
  const { report } = root.type;
  const boundary: PortVertex[] = [];
  for (const [port, declared] of root.type.inputs) {
    const to = table.get(root, 'in', port);
    const edge = { to, policy: mergePolicies(declared!.entry), path: declared!.path, report };
    boundary.push({ title: to.title, spec: to.spec, source: { aim: WORKFLOW_INPUT, port }, edges: [edge] });
  }
  for (const [port, declared] of root.type.outputs) {
    const from = table.get(root, 'out', port);
    const to = { title: from.title, spec: from.spec, sink: { aim: WORKFLOW_OUTPUT, port }, edges: [] };
    from.edges.push({ to, policy: {}, path: declared!.path, report });
    boundary.push(to);
  }
  return boundary;
}
