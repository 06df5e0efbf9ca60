import { withoutReplicas } from '../select-aims.js';
import type { FlatLink } from './flatten.js';

type Outgoing = Map<string, string[]>;

/** Tarjan's strongly connected components: two AIMs get the same number if each can reach the other. */
function components(outgoing: Outgoing): Map<string, number> {
  const order = new Map<string, number>();
  const component = new Map<string, number>();
  const stack: string[] = [];
  const visit = (aim: string): number => {
    const index = order.size;
    order.set(aim, index);
    const depth = stack.push(aim) - 1;
    let lowLink = index;
    for (const next of outgoing.get(aim) ?? [])
      if (!component.has(next)) lowLink = Math.min(lowLink, order.get(next) ?? visit(next));
    if (lowLink === index) for (const member of stack.splice(depth)) component.set(member, index);
    return lowLink;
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
 * Warns of possible deadlocks. A cycle of `Block` links deadlocks if every queue on it fills. That cannot happen if
 * one of them drops messages, or has room for all the messages that the cycle declares in flight.
 */
export function checkCycles(links: FlatLink[]): void {
  const canFill = links.filter(
    ({ isLossless, inFlight = Infinity, window }) => isLossless && inFlight > window,
  );
  const outgoing: Outgoing = new Map();
  for (const { from, to } of canFill) {
    if (!outgoing.has(from.aim)) outgoing.set(from.aim, []);
    outgoing.get(from.aim)!.push(to.aim);
  }
  const component = components(outgoing);
  // The steps of the cycles that have been reported. Replicas share one warning.
  const reported = new Set<string>();
  const step = (from: string, to: string): string => JSON.stringify([from, to].map(withoutReplicas));
  for (const { from, to, path, report } of canFill) {
    if (component.get(from.aim) !== component.get(to.aim) || reported.has(step(from.aim, to.aim))) continue;
    const cycle = [from.aim, ...pathBetween(to.aim, from.aim, outgoing)];
    cycle.slice(1).forEach((aim, at) => reported.add(step(cycle[at]!, aim)));
    report.warn(
      path,
      `the cycle ${cycle.join(' -> ')} could deadlock if all its queues fill. Declare "InFlight" ` +
        `on one of its links, no higher than that input's Depth for each producer, or let one input drop.`,
    );
  }
}
