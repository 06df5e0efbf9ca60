import type { Endpoint, Link } from '../../communication/links/link.js';
import type { Reporter } from '../findings.js';
import { DEFAULT_DEPTH } from './instantiate.js';
import {
  checkLinkCount,
  mergePolicies,
  type PortEdge,
  type PortVertex,
  type QueuePolicy,
} from './port-graph.js';

/** A link between two leaves, and the outermost row of a topology that makes it. */
export interface FlatLink extends Link {
  inFlight: number | undefined;
  path: string;
  report: Reporter;
}

/** Follows each producer through the composites to the leaves that read it, and settles each input's queue and each port's secrecy. */
export function flattenLinks(vertices: PortVertex[]): FlatLink[] {
  const found: { from: Endpoint; reader: PortVertex; policy: QueuePolicy; first: PortEdge }[] = [];
  const secret: PortVertex[] = [];
  for (const start of vertices) {
    if (!start.source) continue;
    const visited = new Set<PortVertex>();
    const pending = start.edges.map((edge) => ({ hop: edge, first: edge, policy: edge.policy }));
    for (const { hop: edge, first, policy } of pending) {
      if (visited.has(edge.to)) continue;
      visited.add(edge.to);
      if (edge.to.sink) found.push({ from: start.source, reader: edge.to, policy, first });
      for (const next of edge.to.edges)
        pending.push({ hop: next, first, policy: mergePolicies(policy, next.policy) });
    }
    checkLinkCount(found.length);
    const reached = [start, ...visited];
    if (reached.some(({ spec }) => spec.isSecret)) secret.push(...reached);
  }
  for (const { spec } of secret) spec.isSecret = true;
  const producers = new Map<PortVertex, number>();
  for (const { reader, policy } of found) {
    producers.set(reader, (producers.get(reader) ?? 0) + 1);
    const { queue } = reader.sink!;
    if (!queue) continue;
    queue.depth = policy.Depth ?? queue.depth;
    queue.overflow = policy.Overflow ?? queue.overflow;
    queue.maxAgeMs = policy.MaxAge ?? queue.maxAgeMs;
  }
  return found.map(({ from, reader, policy, first }, id) => {
    const { aim, port, queue } = reader.sink!;
    const window = Math.max(1, Math.floor((queue?.depth ?? DEFAULT_DEPTH) / producers.get(reader)!));
    const isLossless = (queue?.overflow ?? 'Block') === 'Block';
    const { path, report } = first;
    return { id, from, to: { aim, port }, isLossless, window, inFlight: policy.InFlight, path, report };
  });
}
