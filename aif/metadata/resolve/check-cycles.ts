import { withoutReplicas } from '../select-aims.js';
import type { FlatLink } from './flatten.js';

type Outgoing = Map<string, string[]>;

/** Tarjan's algorithm. Two AIMs get the same number if each can reach the other. */
function components(outgoing: Outgoing): Map<string, number> {
  const [order, component] = [new Map<string, number>(), new Map<string, number>()];
  const open: string[] = [];
  const visit = (aim: string): number => {
    const own = order.size;
    order.set(aim, own);
    const depth = open.push(aim) - 1;
    let earliest = own;
    for (const next of outgoing.get(aim) ?? [])
      if (!component.has(next)) earliest = Math.min(earliest, order.get(next) ?? visit(next));
    if (earliest === own) for (const member of open.splice(depth)) component.set(member, own);
    return earliest;
  };
  for (const aim of outgoing.keys()) if (!order.has(aim)) visit(aim);
  return component;
}

/** The shortest path between two AIMs of one component. */
function pathBetween(from: string, to: string, outgoing: Outgoing): string[] {
  const paths = new Map([[from, [from]]]);
  for (const [aim, path] of paths) {
    if (aim === to) break;
    for (const next of outgoing.get(aim) ?? []) if (!paths.has(next)) paths.set(next, [...path, next]);
  }
  return paths.get(to)!;
}

/**
 * A cycle of `Block` links stops for good if every queue on it fills. That cannot happen if one of them drops,
 * or has room for all the messages that the cycle declares in flight.
 */
export function checkCycles(links: FlatLink[]): void {
  const risky = links.filter(
    ({ isLossless, inFlight = Infinity, window }) => isLossless && inFlight > window,
  );
  const outgoing: Outgoing = new Map();
  for (const { from, to } of risky) {
    if (!outgoing.has(from.aim)) outgoing.set(from.aim, []);
    outgoing.get(from.aim)!.push(to.aim);
  }
  const component = components(outgoing);
  // The steps of the cycles that have had their warning. One replica speaks for them all.
  const named = new Set<string>();
  const step = (from: string, to: string): string => JSON.stringify([from, to].map(withoutReplicas));
  for (const { from, to, path, report } of risky) {
    if (component.get(from.aim) !== component.get(to.aim) || named.has(step(from.aim, to.aim))) continue;
    const cycle = [from.aim, ...pathBetween(to.aim, from.aim, outgoing)];
    cycle.slice(1).forEach((aim, at) => named.add(step(cycle[at]!, aim)));
    report.warn(
      path,
      `the cycle ${cycle.join(' -> ')} could deadlock if all its queues fill. Declare "InFlight" ` +
        `on one of its links, no higher than that input's Depth for each producer, or let one input drop.`,
    );
  }
}
