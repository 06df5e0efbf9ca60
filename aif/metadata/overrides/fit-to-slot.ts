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
import type { Slot } from '../graph.js';

const SIDES = [
  ['inputs', 'input'],
  ['outputs', 'output'],
] as const;

function differences(port: DeclaredPort, own: DeclaredPort, title: string): string[] {
  const [wanted, offered] = [portSpec(port), portSpec(own)];
  const difference = typeDifference(offered.type, wanted.type);
  if (difference !== undefined)
    return [`its ${title} is ${offered.typeName}, where ${wanted.typeName} is needed (${difference})`];
  return differInKeys(offered, wanted) ? [`its ${title} must ${wanted.isKeyed ? '' : 'not '}be keyed`] : [];
}

function misfits({ needs, fedInputs }: Slot, ports: DeclaredPorts, replacement: DeclaredPorts): string[] {
  const faults: string[] = [];
  for (const [side, noun] of SIDES) {
    const extras = [...replacement[side].keys()].filter((name) => !ports[side].has(name));
    for (const [name, port] of ports[side]) {
      const own = replacement[side].get(name);
      if (own) faults.push(...differences(port!, own, `${noun} "${name}"`));
      else if (needs[side].includes(name)) {
        const meant = nearest(name, extras);
        const type = isOpaque(port!.type) ? '' : ` of type ${port!.entry.RecordType}`;
        faults.push(`it has no ${noun} "${name}"${type}${meant ? ` (it has "${meant}")` : ''}`);
      }
    }
  }
  for (const [name, own] of replacement.inputs) {
    if (!own!.entry.IsOptional && !needs.inputs.includes(name) && !fedInputs.includes(name))
      faults.push(`it needs an input "${name}", which nothing feeds`);
  }
  return faults;
}

/** Every port of either. Where both have one, the newcomer's word counts on whatever it declares. */
function mergePorts(existing: ByName<DeclaredPort>, offered: ByName<DeclaredPort>): ByName<DeclaredPort> {
  const merged = new Map(existing);
  for (const [name, own] of offered) {
    const port = existing.get(name) ?? own!;
    const { type, entry } = isOpaque(own!.type) ? port : own!;
    const { RecordType, IsKeyed } = entry;
    merged.set(name, { ...own!, type, entry: { ...port.entry, ...own!.entry, RecordType, IsKeyed } });
  }
  return merged;
}

/** The newcomer as it stands in a slot that has these ports. Throws an `InputError` that names each misfit. */
export function fitToSlot(slot: Slot, ports: DeclaredPorts, replacement: AimType): AimType {
  const isPortless = replacement.inputs.size + replacement.outputs.size === 0;
  const takesOver = !replacement.declaresPorts || (isPortless && !slot.declaresPorts);
  const faults = takesOver ? [] : misfits(slot, ports, replacement);
  if (faults.length > 0) {
    throw new InputError(
      `${replacement.name} does not fit in place of ${slot.name}: ${faults.join('; ')}. ` +
        `Give it the ports of ${slot.name}, and mark any further input "IsOptional".` +
        (slot.upgradeNote ? ` ${slot.upgradeNote}` : ''),
    );
  }
  return {
    ...replacement,
    inputs: mergePorts(ports.inputs, replacement.inputs),
    outputs: mergePorts(ports.outputs, replacement.outputs),
  };
}
