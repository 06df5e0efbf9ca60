import { dirname } from 'node:path';
import type { InputPortSpec } from '../../communication/links/input-port.js';
import type { PortSpec } from '../../communication/links/output-port.js';
import { InputError, messageOf } from '../../platform/errors.js';
import type { ParameterEntry } from '../descriptor.generated.js';
import {
  type AimType,
  type ByName,
  declaredParameters,
  type DeclaredPort,
  portSpec,
  type SubAim,
} from '../descriptors/aim-type.js';
import {
  DEFAULT_SUPERVISION,
  overrideSupervision,
  readSupervision,
  supervisionInSlot,
} from '../descriptors/supervision.js';
import type { AimNode, Binding, Slot, Supervision } from '../graph.js';
import { bindSlot, coerce, nodeValues, REPLICAS, type Scope, substitute } from '../parameters.js';

export const MAX_INSTANCES = 4096;
export const DEFAULT_DEPTH = 64;

/** Where an instance stands. None of it changes when its implementation does. */
interface Place {
  name: string;
  /** The AIM that the descriptors put here. */
  original: AimType;
  slot: Slot;
  worker: string | undefined;
  replica: AimNode['replica'];
}

/** A composite with its parameters bound and its sub-AIMs made, or a leaf. */
export interface Instance extends Place {
  type: AimType;
  implementation: string;
  scope: Scope;
  inputs: InputPortSpec[];
  outputs: PortSpec[];
  /** The replicas of each sub-AIM, by its name. */
  children: Map<string, Instance[]>;
  /** Set for a leaf. */
  node: AimNode | undefined;
}

export function portSpecs(ports: ByName<DeclaredPort>): PortSpec[] {
  return [...ports.values()].map((port) => portSpec(port!));
}

export function inputSpecs(ports: ByName<DeclaredPort>): InputPortSpec[] {
  return [...ports.values()].map((port) => {
    const { Depth = DEFAULT_DEPTH, Overflow = 'Block', MaxAge } = port!.entry;
    return { ...portSpec(port!), depth: Depth, overflow: Overflow, maxAgeMs: MaxAge };
  });
}

function slotOf(type: AimType, given: Scope, supervision: Supervision, linkedInputs: string[]): Slot {
  const required = (ports: ByName<DeclaredPort>): string[] =>
    [...ports.keys()].filter(
      (name) => !ports.get(name)!.entry.IsOptional && !ports.get(name)!.entry.IsAuxiliary,
    );
  const fed = linkedInputs.filter((name) => !type.inputs.get(name)?.entry.IsAuxiliary);
  return {
    name: type.name,
    file: type.origin,
    parameters: declaredParameters(type).parameters,
    given: Object.fromEntries(given),
    needs: {
      inputs: [...new Set([...required(type.inputs), ...fed])],
      outputs: required(type.outputs),
    },
    fedInputs: linkedInputs,
    declaresPorts: type.declaresPorts,
    upgradeNote: type.upgradeNote,
    supervision,
  };
}

/** Makes the tree of instances below a checked descriptor. */
export class Instantiator {
  private count = 0;

  root(type: AimType, given: Scope): Instance {
    const supervision = overrideSupervision(DEFAULT_SUPERVISION, type.supervision);
    return this.make({
      name: type.isComposite ? '' : type.name.replace(/[()]/g, ''),
      original: type,
      slot: slotOf(type, given, supervision, [...type.inputs.keys()]),
      worker: undefined,
      replica: { index: 0, count: 1 },
    });
  }

  /** Makes an instance and all within it anew, after a change to its type or its slot. */
  remake(instance: Instance): void {
    this.count -= [...allInstances(instance)].length;
    Object.assign(instance, this.make(instance, instance.type, instance.implementation));
  }

  private make(place: Place, type = place.original, implementation = type.name): Instance {
    if (++this.count > MAX_INSTANCES)
      throw new InputError(`the workflow has over ${MAX_INSTANCES} AIMs. Use fewer.`);
    const { name, slot, worker = name, replica } = place;
    const declared = declaredParameters(type);
    const scope = bindSlot(slot, declared);
    const supervision = supervisionInSlot(slot, type);
    const shared = {
      name,
      slot,
      implementation,
      replica,
      inputs: inputSpecs(type.inputs),
      outputs: portSpecs(type.outputs),
    };
    const { module, program, image } = type;
    const node = type.isComposite
      ? undefined
      : {
          ...shared,
          ...supervision,
          ...nodeValues(declared, scope),
          declared,
          module,
          program,
          image,
          worker,
        };
    const instance: Instance = { ...place, ...shared, type, scope, node, children: new Map() };
    for (const [key, subAim] of type.subAims)
      instance.children.set(key, this.replicas(subAim!, instance, supervision));
    return instance;
  }

  private replicas({ path, entry, type }: SubAim, parent: Instance, above: Supervision): Instance[] {
    const { scope } = parent;
    const folder = dirname(parent.type.file);
    const bind = (
      place: string,
      parameter: ParameterEntry,
      template: Binding['value'],
    ): Binding | undefined => {
      try {
        const binding = substitute(template, scope, folder);
        return binding && { ...binding, value: coerce(parameter, binding.value) };
      } catch (error) {
        parent.type.report.error(`${path}.${place}`, messageOf(error));
        return undefined;
      }
    };
    const given: Scope = new Map();
    for (const [key, template] of Object.entries(entry.Parameters ?? {})) {
      const binding = bind(`Parameters.${key}`, type.parameters.get(key)!, template);
      if (binding) given.set(key, binding);
    }
    const count = Number(bind('Replicas', REPLICAS, entry.Replicas ?? 1)?.value ?? 1);
    const worker = String(substitute(entry.Worker ?? '', scope, folder)?.value ?? '');
    const supervision = overrideSupervision(
      overrideSupervision(above, type.supervision),
      readSupervision((name) => entry[name]),
    );
    if (entry.IsPool && count > 1) supervision.onDegraded = entry.OnDegraded ?? 'Continue';
    const isPlain = entry.Replicas === undefined || (entry.IsPool && count === 1);
    const readers = parent.type.links.map((link) => link.entry.Input);
    const linkedInputs = readers
      .filter(({ AIMName }) => AIMName === entry.Name)
      .map(({ PortName }) => PortName);
    const slot = slotOf(type, given, supervision, linkedInputs);
    return Array.from({ length: count }, (_, index) => {
      const own = isPlain ? entry.Name : `${entry.Name}[${index}]`;
      return this.make({
        name: parent.name === '' ? own : `${parent.name}/${own}`,
        original: type,
        slot,
        worker:
          parent.worker ?? (parent.type.isOneWorker ? parent.name || parent.type.name : worker || undefined),
        replica: isPlain ? parent.replica : { index, count },
      });
    });
  }
}

export function* allInstances(instance: Instance): Generator<Instance> {
  yield instance;
  for (const replicas of instance.children.values()) for (const child of replicas) yield* allInstances(child);
}
