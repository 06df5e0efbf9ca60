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

const MAX_INSTANCES = 4096;
export const DEFAULT_DEPTH = 64;

/** An instance's position in the workflow. None of it changes when its implementation does. */
interface InstancePosition {
  name: string;
  /** The AIM that the descriptors put here. */
  original: AimType;
  slot: Slot;
  worker: string | undefined;
  replica: AimNode['replica'];
}

/** A composite with its parameters bound and its sub-AIMs made, or a leaf. */
export interface Instance extends InstancePosition {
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
    [...ports]
      .filter(([, port]) => !port!.entry.IsOptional && !port!.entry.IsAuxiliary)
      .map(([name]) => name);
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

/** Resolves a value that a composite passes to a sub-AIM. An invalid one is reported at `path`, and gives undefined. */
function bindArgument(
  { scope, type }: Instance,
  path: string,
  parameter: ParameterEntry,
  template: Binding['value'],
): Binding | undefined {
  try {
    const binding = substitute(template, scope, dirname(type.file));
    return binding && { ...binding, value: coerce(parameter, binding.value) };
  } catch (error) {
    type.report.error(path, messageOf(error));
    return undefined;
  }
}

/** The outermost placement wins. Undefined means that each leaf gets a worker of its own. */
function workerOf({ entry }: SubAim, parent: Instance): string | undefined {
  if (parent.worker !== undefined) return parent.worker;
  if (parent.type.isOneWorker) return parent.name || parent.type.name;
  const binding = substitute(entry.Worker ?? '', parent.scope, dirname(parent.type.file));
  return String(binding?.value ?? '') || undefined;
}

/** Makes the tree of instances below a checked descriptor. */
export class Instantiator {
  private count = 0;

  root(type: AimType, given: Scope): Instance {
    const supervision = overrideSupervision(DEFAULT_SUPERVISION, type.supervision);
    return this.make({
      // Names in brackets belong to the controller's own AIMs.
      name: type.isComposite ? '' : type.name.replace(/[()]/g, ''),
      original: type,
      slot: slotOf(type, given, supervision, [...type.inputs.keys()]),
      worker: undefined,
      replica: { index: 0, count: 1 },
    });
  }

  /** Rebuilds an instance and everything within it, after a change to its type or its slot. */
  remake(instance: Instance): void {
    this.count -= [...allInstances(instance)].length;
    Object.assign(instance, this.make(instance, instance.type, instance.implementation));
  }

  private make(position: InstancePosition, type = position.original, implementation = type.name): Instance {
    if (++this.count > MAX_INSTANCES)
      throw new InputError(`the workflow has over ${MAX_INSTANCES} AIMs. Use fewer.`);
    const { name, slot, worker = name, replica } = position;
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
    const instance: Instance = { ...position, ...shared, type, scope, node, children: new Map() };
    for (const [key, subAim] of type.subAims)
      instance.children.set(key, this.makeReplicas(subAim!, instance, supervision));
    return instance;
  }

  private makeReplicas(subAim: SubAim, parent: Instance, inherited: Supervision): Instance[] {
    const { path, entry, type } = subAim;
    const given: Scope = new Map();
    for (const [key, template] of Object.entries(entry.Parameters ?? {})) {
      const binding = bindArgument(parent, `${path}.Parameters.${key}`, type.parameters.get(key)!, template);
      if (binding) given.set(key, binding);
    }
    const count = Number(bindArgument(parent, `${path}.Replicas`, REPLICAS, entry.Replicas ?? 1)?.value ?? 1);
    const worker = workerOf(subAim, parent);
    const supervision = overrideSupervision(
      overrideSupervision(inherited, type.supervision),
      readSupervision((name) => entry[name]),
    );
    // By default a pool keeps working when one of its replicas is degraded.
    if (entry.IsPool && count > 1) supervision.onDegraded = entry.OnDegraded ?? 'Continue';
    const isUnindexed = entry.Replicas === undefined || (entry.IsPool && count === 1);
    const readers = parent.type.links.map((link) => link.entry.Input);
    const linkedInputs = readers
      .filter(({ AIMName }) => AIMName === entry.Name)
      .map(({ PortName }) => PortName);
    const slot = slotOf(type, given, supervision, linkedInputs);
    return Array.from({ length: count }, (_, index) => {
      const ownName = isUnindexed ? entry.Name : `${entry.Name}[${index}]`;
      return this.make({
        name: parent.name === '' ? ownName : `${parent.name}/${ownName}`,
        original: type,
        slot,
        worker,
        replica: isUnindexed ? parent.replica : { index, count },
      });
    });
  }
}

export function* allInstances(instance: Instance): Generator<Instance> {
  yield instance;
  for (const replicas of instance.children.values()) for (const child of replicas) yield* allInstances(child);
}

export function leavesOf(instance: Instance): Instance[] {
  return [...allInstances(instance)].filter(({ node }) => node);
}
