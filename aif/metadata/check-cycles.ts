import type { FlatLink } from './flatten.js';

/** A path of `links` from one AIM to another, if there is one. */
function pathBetween(from: string, to: string, outgoing: Map<string, FlatLink[]>): string[] | undefined {
  const paths = new Map([[from, [from]]]);
  for (const [aim, path] of paths) {
    if (aim === to) return path;
    for (const { to: next } of outgoing.get(aim) ?? [])
      if (!paths.has(next.aim)) paths.set(next.aim, [...path, next.aim]);
  }
  return undefined;
}

/**
 * A cycle of `Block` links stops for good if every queue on it fills. That cannot happen if one of them drops,
 * or has room for all the messages that the cycle declares in flight.
 */
export function checkCycles(links: FlatLink[]): void {
  const risky = links.filter(
    ({ isLossless, inFlight = Infinity, window }) => isLossless && inFlight > window,
  );
  const outgoing = new Map<string, FlatLink[]>();
  for (const link of risky) {
    if (!outgoing.has(link.from.aim)) outgoing.set(link.from.aim, []);
    outgoing.get(link.from.aim)!.push(link);
  }
  const named = new Set<string>();
  const searched = new Set<string>();
  for (const { from, to, path, report } of risky) {
    // Replicas share a row, and one search speaks for them all.
    const row = `${path} ${from.aim.replace(/\[\d+\]/g, '')}`;
    if ((named.has(from.aim) && named.has(to.aim)) || searched.has(row)) continue;
    searched.add(row);
    const back = pathBetween(to.aim, from.aim, outgoing);
    if (!back) continue;
    for (const aim of back) named.add(aim);
    report.warn(
      path,
      `the cycle ${[from.aim, ...back].join(' -> ')} could deadlock if all its queues fill. Declare "InFlight" ` +
        `on one of its links, no higher than that input's Depth for each producer, or let one input drop.`,
    );
  }
}
