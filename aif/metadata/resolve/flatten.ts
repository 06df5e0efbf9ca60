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

/** A path from a leaf's output, through the ports of composites, to a leaf's input. */
interface Route {
  from: Endpoint;
  reader: PortVertex;
  policy: QueuePolicy;
  first: PortEdge;
}

/** Searches breadth-first from one producer. `reached` is every port that its messages pass through. */
function traceRoutes(start: PortVertex, from: Endpoint): { routes: Route[]; reached: PortVertex[] } {
  const routes: Route[] = [];
  const visited = new Set<PortVertex>();
  const pending = start.edges.map((edge) => ({ edge, first: edge, policy: edge.policy }));
  for (const { edge, first, policy } of pending) {
    if (visited.has(edge.to)) continue;
    visited.add(edge.to);
    if (edge.to.sink) routes.push({ from, reader: edge.to, policy, first });
    for (const next of edge.to.edges)
      pending.push({ edge: next, first, policy: mergePolicies(policy, next.policy) });
  }
  return { routes, reached: [start, ...visited] };
}

/**
 * Follows each producer through the composites to the leaves that read it. It also updates the ports: an input's queue
 * takes the settings of its links, and if any port that a message passes is secret, all of them become so.
 */
export function flattenLinks(vertices: PortVertex[]): FlatLink[] {
  const allRoutes: Route[] = [];
  const secret: PortVertex[] = [];
  for (const start of vertices) {
    if (!start.source) continue;
    const { routes, reached } = traceRoutes(start, start.source);
    for (const route of routes) allRoutes.push(route);
    checkLinkCount(allRoutes.length);
    if (reached.some(({ spec }) => spec.isSecret)) secret.push(...reached);
  }
  for (const { spec } of secret) spec.isSecret = true;
  const producerCounts = new Map<PortVertex, number>();
  for (const { reader, policy } of allRoutes) {
    producerCounts.set(reader, (producerCounts.get(reader) ?? 0) + 1);
    const { queue } = reader.sink!;
    if (!queue) continue;
    queue.depth = policy.Depth ?? queue.depth;
    queue.overflow = policy.Overflow ?? queue.overflow;
    queue.maxAgeMs = policy.MaxAge ?? queue.maxAgeMs;
  }
  return allRoutes.map(({ from, reader, policy, first }, id) => {
    const { aim, port, queue } = reader.sink!;
    const window = Math.max(1, Math.floor((queue?.depth ?? DEFAULT_DEPTH) / producerCounts.get(reader)!));
    const isLossless = (queue?.overflow ?? 'Block') === 'Block';
    const { path, report } = first;
    return { id, from, to: { aim, port }, isLossless, window, inFlight: policy.InFlight, path, report };
  });
}
