// Finds the ports whose other end is one of this package's own AIMs. An AIM may rely on how such a peer works, and on
// nothing but the port's type when someone else's AIM is there.
import { basename, dirname } from 'node:path';
import type { Endpoint, Link } from '../communication/links/link.js';
import { packagePath } from '../platform/paths.js';
import type { AimNode } from './graph.js';

/** By port, the name of the built-in AIM that is its only peer. */
export type BuiltInPeers = Record<string, string>;

/** It goes by the code, since anyone's descriptor can take a built-in AIM's name. */
function builtInName({ module, image }: AimNode): string | undefined {
  const name = module && basename(dirname(module));
  return name && !image && module === packagePath('dist', 'aims', name, 'index.js') ? name : undefined;
}

/** Whether messages that were written for this built-in AIM alone may be waiting at its inputs. */
export function mayHaveShortCuts(node: AimNode): boolean {
  return builtInName(node) !== undefined && node.inputs.some(({ name }) => node.builtInPeers?.[name]);
}

/** The contents that a node's resources were pinned to. A swap may pin new contents under the same path. */
type PinsOf = (node: AimNode) => Record<string, { hash: string }>;

function haveSameSettings(a: AimNode, b: AimNode, pinsOf?: PinsOf): boolean {
  const valueOf = (node: AimNode, name: string): unknown =>
    pinsOf?.(node)[name]?.hash ?? node.resources[name]?.absolute ?? node.params[name];
  const shared = a.declared?.parameters.filter(({ Name }) =>
    b.declared?.parameters.some((other) => other.Name === Name),
  );
  return (shared ?? []).every(({ Name }) => valueOf(a, Name) === valueOf(b, Name));
}

/** By AIM, its built-in peers. `aims` may hold an AIM twice, with a candidate that is about to get its messages. */
export function findBuiltInPeers(aims: AimNode[], links: Link[], pinsOf?: PinsOf): Map<string, BuiltInPeers> {
  const nodesByName = new Map<string, AimNode[]>();
  for (const node of aims) nodesByName.set(node.name, [...(nodesByName.get(node.name) ?? []), node]);
  // A port that has any other peer, or two different ones, maps to undefined.
  const found = new Map(aims.map(({ name }) => [name, new Map<string, string | undefined>()]));
  const addPeer = (own: Endpoint, other: Endpoint): void => {
    const ports = found.get(own.aim);
    if (!ports) return;
    for (const peer of nodesByName.get(other.aim) ?? [undefined]) {
      const isAlike = peer && nodesByName.get(own.aim)!.every((node) => haveSameSettings(node, peer, pinsOf));
      const name = isAlike ? builtInName(peer) : undefined;
      ports.set(own.port, !ports.has(own.port) || ports.get(own.port) === name ? name : undefined);
    }
  };
  for (const { from, to } of links) {
    addPeer(from, to);
    addPeer(to, from);
  }
  const known = (ports: Map<string, string | undefined>): BuiltInPeers =>
    Object.fromEntries([...ports].filter((entry): entry is [string, string] => entry[1] !== undefined));
  return new Map([...found].map(([aim, ports]) => [aim, known(ports)]));
}
