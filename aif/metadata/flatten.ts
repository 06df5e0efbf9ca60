import type { Endpoint, Link } from '../communication/link.js';
import type { Reporter } from './findings.js';
import { DEFAULT_DEPTH } from './instantiate.js';
import { checkLinkCount, type Hop, merge, type Policy, type Vertex } from './wire.js';

/** A link between two leaves, and the outermost row of a topology that makes it. */
export interface FlatLink extends Link {
  inFlight: number | undefined;
  path: string;
  report: Reporter;
}

/** Follows each producer through the composites to the leaves that read it, and settles each input's queue and each port's secrecy. */
export function flattenLinks(vertices: Vertex[]): FlatLink[] {
  const found: { from: Endpoint; reader: Vertex; policy: Policy; first: Hop }[] = [];
  const secret: Vertex[] = [];
  for (const start of vertices) {
    if (!start.source) continue;
    const visited = new Set<Vertex>();
    const pending = start.hops.map((hop) => ({ hop, first: hop, policy: hop.policy }));
    for (const { hop, first, policy } of pending) {
      if (visited.has(hop.to)) continue;
      visited.add(hop.to);
      if (hop.to.sink) found.push({ from: start.source, reader: hop.to, policy, first });
      for (const next of hop.to.hops) pending.push({ hop: next, first, policy: merge(policy, next.policy) });
    }
    checkLinkCount(found.length);
    const reached = [start, ...visited];
    if (reached.some(({ spec }) => spec.isSecret)) secret.push(...reached);
  }
  for (const { spec } of secret) spec.isSecret = true;
  const producers = new Map<Vertex, number>();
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
