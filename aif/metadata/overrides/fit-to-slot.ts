import { InputError, nearest } from '../../platform/errors.js';
import {
  type AimType,
  type ByName,
  type DeclaredPort,
  type DeclaredPorts,
  portSpec,
} from '../descriptors/aim-type.js';
import { differInKeys, typeDifference } from '../descriptors/compare-ports.js';
import { isOpaque } from '../descriptors/opaque-type.js';
import { formatUpgradeNotes } from '../findings.js';
import type { Slot } from '../graph.js';

const SIDES = [
  ['inputs', 'input'],
  ['outputs', 'output'],
] as const;

function comparePort(port: DeclaredPort, offeredPort: DeclaredPort, title: string): string[] {
  const required = portSpec(port);
  const offered = portSpec(offeredPort);
  const difference = typeDifference(offered.type, required.type);
  if (difference !== undefined)
    return [`its ${title} is ${offered.typeName}, where ${required.typeName} is needed (${difference})`];
  return differInKeys(offered, required)
    ? [`its ${title} must ${required.isKeyed ? '' : 'not '}be keyed`]
    : [];
}

function findMismatches(
  { needs, fedInputs }: Slot,
  ports: DeclaredPorts,
  replacement: DeclaredPorts,
): string[] {
  const problems: string[] = [];
  for (const [side, noun] of SIDES) {
    const extras = [...replacement[side].keys()].filter((name) => !ports[side].has(name));
    for (const [name, port] of ports[side]) {
      const offeredPort = replacement[side].get(name);
      if (offeredPort) problems.push(...comparePort(port!, offeredPort, `${noun} "${name}"`));
      else if (needs[side].includes(name)) {
        const suggestion = nearest(name, extras);
        const type = isOpaque(port!.type) ? '' : ` of type ${port!.entry.RecordType}`;
        problems.push(`it has no ${noun} "${name}"${type}${suggestion ? ` (it has "${suggestion}")` : ''}`);
      }
    }
  }
  for (const [name, offeredPort] of replacement.inputs) {
    if (!offeredPort!.entry.IsOptional && !needs.inputs.includes(name) && !fedInputs.includes(name))
      problems.push(`it needs an input "${name}", which nothing feeds`);
  }
  return problems;
}

/** The union of two sets of ports. Where both have a port, whatever the replacement declares wins. */
function mergePorts(existing: ByName<DeclaredPort>, offered: ByName<DeclaredPort>): ByName<DeclaredPort> {
  const merged = new Map(existing);
  for (const [name, offeredPort] of offered) {
    const port = existing.get(name) ?? offeredPort!;
    const { type, entry } = isOpaque(offeredPort!.type) ? port : offeredPort!;
    const { RecordType, IsKeyed } = entry;
    merged.set(name, {
      ...offeredPort!,
      type,
      entry: { ...port.entry, ...offeredPort!.entry, RecordType, IsKeyed },
    });
  }
  return merged;
}

/**
 * Checks that a replacement fits a slot with these ports, and returns it with the slot's ports merged in. Throws an
 * `InputError` that names each mismatch.
 */
export function fitToSlot(slot: Slot, ports: DeclaredPorts, replacement: AimType): AimType {
  const isPortless = replacement.inputs.size + replacement.outputs.size === 0;
  const inheritsPorts = !replacement.declaresPorts || (isPortless && !slot.declaresPorts);
  const problems = inheritsPorts ? [] : findMismatches(slot, ports, replacement);
  if (problems.length > 0) {
    throw new InputError(
      `${replacement.name} does not fit in place of ${slot.name}: ${problems.join('; ')}. ` +
        `Give it the ports of ${slot.name}, and mark any further input "IsOptional".` +
        formatUpgradeNotes([slot]),
    );
  }
  return {
    ...replacement,
    inputs: mergePorts(ports.inputs, replacement.inputs),
    outputs: mergePorts(ports.outputs, replacement.outputs),
  };
}
