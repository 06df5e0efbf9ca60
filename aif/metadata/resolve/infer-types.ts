import { linkMismatch } from '../descriptors/compare-ports.js';
import { ANY_JSON, isOpaque } from '../descriptors/opaque-type.js';
import type { PortVertex } from './port-graph.js';

/**
 * Gives each port of opaque type the structure that a port linked to it declares, or else any JSON value.
 * Reports the links whose ends then disagree.
 */
export function inferOpaqueTypes(vertices: PortVertex[]): void {
  const peers = new Map(vertices.map((vertex) => [vertex, vertex.edges.map(({ to }) => to)]));
  for (const vertex of vertices) for (const { to } of vertex.edges) peers.get(to)!.push(vertex);
  // For each port that has a structure, the port that declared it. The loop is a breadth-first search, because it
  // also visits the entries that it adds.
  const origins = new Map(
    vertices.filter(({ spec }) => !isOpaque(spec.type)).map((vertex) => [vertex, vertex]),
  );
  for (const [vertex, origin] of origins) {
    for (const peer of peers.get(vertex)!) if (!origins.has(peer)) origins.set(peer, origin);
  }
  for (const vertex of vertices) {
    const from = origins.get(vertex);
    if (!from) continue;
    for (const { to: reader, path, report } of vertex.edges) {
      const to = origins.get(reader)!;
      const problem = linkMismatch(from.spec, to.spec, from.title, to.title);
      if (problem) report.error(path, problem);
    }
  }
  for (const vertex of vertices) {
    const { type, typeName, isKeyed } = origins.get(vertex)?.spec ?? { ...vertex.spec, type: ANY_JSON };
    Object.assign(vertex.spec, { type, typeName, isKeyed });
  }
}
