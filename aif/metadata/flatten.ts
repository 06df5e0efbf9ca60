import type { InputSpec } from '../communication/input-port.js';
import type { Endpoint, Link } from '../communication/link.js';
import { InputError } from '../errors.js';
import type { LinkEntry, PortEntry } from './descriptor.generated.js';
import type { Reporter } from './findings.js';
import { WORKFLOW_INPUT, WORKFLOW_OUTPUT } from './graph.js';
import { allInstances, DEFAULT_DEPTH, type Instance } from './instantiate.js';

const MAX_LINKS = 100_000;

type Policy = Pick<PortEntry, 'Depth' | 'Overflow' | 'MaxAge'> & Pick<LinkEntry, 'InFlight'>;

/** A link between two leaves, and the outermost row of a topology that makes it. */
export interface FlatLink extends Link {
  inFlight: number | undefined;
  path: string;
  report: Reporter;
}

interface Hop {
  to: Vertex;
  policy: Policy;
  path: string;
  report: Reporter;
}

/** A port of a leaf or of a composite. */
interface Vertex {
  hops: Hop[];
  /** Set where messages really start or end. */
  source?: Endpoint;
  sink?: Endpoint & { spec?: InputSpec };
}

/** The first value given for each setting. Callers pass the outermost first, so a workflow can overrule an AIM. */
function merge(outer: Policy, inner: Policy = {}): Policy {
  return {
    Depth: outer.Depth ?? inner.Depth,
    Overflow: outer.Overflow ?? inner.Overflow,
    MaxAge: outer.MaxAge ?? inner.MaxAge,
    InFlight: outer.InFlight ?? inner.InFlight,
  };
}

function wire(root: Instance): Vertex[] {
  const vertices = new Map<string, Vertex>();
  const vertex = ({ name }: Instance, side: 'in' | 'out', port: string): Vertex => {
    const id = JSON.stringify([name, side, port]);
    if (!vertices.has(id)) vertices.set(id, { hops: [] });
    return vertices.get(id)!;
  };
  let hops = 0;
  for (const instance of allInstances(root)) {
    const { node, type, children } = instance;
    for (const { name } of node?.outputs ?? [])
      vertex(instance, 'out', name).source = { aim: instance.name, port: name };
    for (const spec of node?.inputs ?? [])
      vertex(instance, 'in', spec.name).sink = { aim: instance.name, port: spec.name, spec };
    for (const { path, entry } of type.links) {
      const { Output, Input, InFlight } = entry;
      for (const producer of children.get(Output.AIMName) ?? [instance]) {
        const from = vertex(producer, producer === instance ? 'in' : 'out', Output.PortName);
        for (const reader of children.get(Input.AIMName) ?? [instance]) {
          if (++hops > MAX_LINKS)
            throw new InputError(`the workflow has over ${MAX_LINKS} links. Use fewer replicas.`);
          const isInner = reader !== instance;
          const passed = isInner && !reader.node ? reader.type.inputs.get(Input.PortName)?.entry : undefined;
          const to = vertex(reader, isInner ? 'in' : 'out', Input.PortName);
          from.hops.push({ to, policy: merge({ ...Input, InFlight }, passed), path, report: type.report });
        }
      }
    }
  }
  // The workflow's own ports. A leaf that is run alone is wired up the same way.
  const { report } = root.type;
  const boundary: Vertex[] = [];
  for (const [port, declared] of root.type.inputs) {
    const hop = {
      to: vertex(root, 'in', port),
      policy: merge(declared!.entry),
      path: declared!.path,
      report,
    };
    boundary.push({ source: { aim: WORKFLOW_INPUT, port }, hops: [hop] });
  }
  for (const [port, declared] of root.type.outputs) {
    const to = { sink: { aim: WORKFLOW_OUTPUT, port }, hops: [] };
    vertex(root, 'out', port).hops.push({ to, policy: {}, path: declared!.path, report });
  }
  return [...boundary, ...vertices.values()];
}

/** Follows each producer through the composites to the leaves that read it, and settles each input's queue. */
export function flattenLinks(root: Instance): FlatLink[] {
  const found: { from: Endpoint; reader: Vertex; policy: Policy; first: Hop }[] = [];
  for (const start of wire(root)) {
    if (!start.source) continue;
    const visited = new Set<Vertex>();
    const pending = start.hops.map((hop) => ({ hop, first: hop, policy: hop.policy }));
    for (const { hop, first, policy } of pending) {
      if (visited.has(hop.to)) continue;
      visited.add(hop.to);
      if (hop.to.sink) found.push({ from: start.source, reader: hop.to, policy, first });
      for (const next of hop.to.hops) pending.push({ hop: next, first, policy: merge(policy, next.policy) });
    }
    if (found.length > MAX_LINKS)
      throw new InputError(`the workflow has over ${MAX_LINKS} links. Use fewer replicas.`);
  }
  const producers = new Map<Vertex, number>();
  for (const { reader, policy } of found) {
    producers.set(reader, (producers.get(reader) ?? 0) + 1);
    const { spec } = reader.sink!;
    if (!spec) continue;
    spec.depth = policy.Depth ?? spec.depth;
    spec.overflow = policy.Overflow ?? spec.overflow;
    spec.maxAgeMs = policy.MaxAge ?? spec.maxAgeMs;
  }
  return found.map(({ from, reader, policy, first }, id) => {
    const { aim, port, spec } = reader.sink!;
    const window = Math.max(1, Math.floor((spec?.depth ?? DEFAULT_DEPTH) / producers.get(reader)!));
    const isLossless = (spec?.overflow ?? 'Block') === 'Block';
    const { path, report } = first;
    return { id, from, to: { aim, port }, isLossless, window, inFlight: policy.InFlight, path, report };
  });
}
