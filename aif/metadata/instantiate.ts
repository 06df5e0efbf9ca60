import { dirname, resolve } from 'node:path';
import type { PortSpec } from '../communication/output-port.js';
import { InputError, messageOf } from '../errors.js';
import type { AimType, ByName, Port, SubAim } from './aim-type.js';
import type { ParameterEntry } from './descriptor.generated.js';
import type { AimNode, OnDegraded, ResourcePath } from './graph.js';
import { type Binding, coerce, REPLICAS, substitute } from './parameters.js';

export const MAX_INSTANCES = 4096;
export const DEFAULT_DEPTH = 64;

/** What a composite hands down to all within it. */
interface Inherited extends Pick<AimNode, 'periodMs' | 'deadlineMs' | 'livenessMs' | 'memoryBytes'> {
  worker: string | undefined;
  replica: AimNode['replica'];
  restartLimit: number;
  onDegraded: OnDegraded;
  isLowPriority: boolean;
}

/** A composite with its parameters bound and its sub-AIMs made, or a leaf. */
export interface Instance {
  name: string;
  type: AimType;
  /** The replicas of each sub-AIM, by its name. */
  children: Map<string, Instance[]>;
  /** Set for a leaf. */
  node?: AimNode;
}

export function portSpecs(ports: ByName<Port>): PortSpec[] {
  return [...ports.values()].map((port) => {
    const { entry, type } = port!;
    return { name: entry.Name, type, typeName: entry.RecordType, isKeyed: entry.IsKeyed ?? false };
  });
}

function isPath({ Type, Enum }: ParameterEntry, { value }: Binding): boolean {
  return Type === 'resource' && value !== '' && !Enum?.includes(value);
}

export function valuesOf(scope: Map<string, Binding>): AimNode['params'] {
  return Object.fromEntries([...scope].map(([name, { value }]) => [name, value]));
}

/** Adds the defaults of the parameters that are not set. */
export function withDefaults(
  { parameters, file }: AimType,
  given: Map<string, Binding>,
): Map<string, Binding> {
  const scope = new Map(given);
  for (const [name, parameter] of parameters) {
    if (scope.has(name) || parameter?.Default === undefined) continue;
    scope.set(name, { value: coerce(parameter, parameter.Default), folder: dirname(file) });
  }
  return scope;
}

function leafNode(name: string, type: AimType, scope: Map<string, Binding>, inherited: Inherited): AimNode {
  const resources: Record<string, ResourcePath> = {};
  for (const [key, binding] of scope) {
    const parameter = type.parameters.get(key);
    const given = String(binding.value);
    if (parameter && isPath(parameter, binding))
      resources[key] = { given, absolute: resolve(binding.folder, given) };
  }
  const inputs = portSpecs(type.inputs).map((spec) => {
    const { Depth = DEFAULT_DEPTH, Overflow = 'Block', MaxAge } = type.inputs.get(spec.name)!.entry;
    return { ...spec, depth: Depth, overflow: Overflow, maxAgeMs: MaxAge };
  });
  const worker = inherited.worker ?? name;
  const outputs = portSpecs(type.outputs);
  return {
    ...inherited,
    name,
    module: type.module,
    program: type.program,
    worker,
    params: valuesOf(scope),
    resources,
    inputs,
    outputs,
  };
}

/** Makes the tree of instances below a checked descriptor. */
export class Instantiator {
  private count = 0;

  root(type: AimType, scope: Map<string, Binding>): Instance {
    const {
      restartLimit = 0,
      onDegraded = 'StopModule',
      isLowPriority,
      periodMs,
      deadlineMs,
      livenessMs,
      memoryBytes,
    } = type;
    const inherited = {
      worker: undefined,
      replica: { index: 0, count: 1 },
      restartLimit,
      onDegraded,
      isLowPriority,
      periodMs,
      deadlineMs,
      livenessMs,
      memoryBytes,
    };
    return this.make(type.isComposite ? '' : type.name.replace(/[()]/g, ''), type, scope, inherited);
  }

  private make(name: string, type: AimType, scope: Map<string, Binding>, inherited: Inherited): Instance {
    if (++this.count > MAX_INSTANCES)
      throw new InputError(`the workflow has over ${MAX_INSTANCES} AIMs. Use fewer.`);
    const instance: Instance = { name, type, children: new Map() };
    if (!type.isComposite) return { ...instance, node: leafNode(name, type, scope, inherited) };
    for (const [key, subAim] of type.subAims)
      instance.children.set(key, this.replicas(subAim!, instance, scope, inherited));
    return instance;
  }

  private replicas(
    subAim: SubAim,
    parent: Instance,
    scope: Map<string, Binding>,
    above: Inherited,
  ): Instance[] {
    const { path, entry, type } = subAim;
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
    const given = new Map<string, Binding>();
    for (const [key, template] of Object.entries(entry.Parameters ?? {})) {
      const binding = bind(`Parameters.${key}`, type.parameters.get(key)!, template);
      if (binding) given.set(key, binding);
    }
    const count = Number(bind('Replicas', REPLICAS, entry.Replicas ?? 1)?.value ?? 1);
    const worker = String(substitute(entry.Worker ?? '', scope, folder)?.value ?? '');
    return Array.from({ length: count }, (_, index) => {
      const own = entry.Replicas === undefined ? entry.Name : `${entry.Name}[${index}]`;
      return this.make(parent.name === '' ? own : `${parent.name}/${own}`, type, withDefaults(type, given), {
        worker: above.worker ?? (worker || undefined),
        replica: entry.Replicas === undefined ? above.replica : { index, count },
        restartLimit: entry.RestartLimit ?? type.restartLimit ?? above.restartLimit,
        onDegraded: entry.OnDegraded ?? type.onDegraded ?? above.onDegraded,
        isLowPriority: type.isLowPriority || above.isLowPriority,
        periodMs: entry.Period ?? type.periodMs ?? above.periodMs,
        deadlineMs: entry.Deadline ?? type.deadlineMs ?? above.deadlineMs,
        livenessMs: entry.LivenessTimeout ?? type.livenessMs ?? above.livenessMs,
        memoryBytes: type.memoryBytes ?? above.memoryBytes,
      });
    });
  }
}

export function* allInstances(instance: Instance): Generator<Instance> {
  yield instance;
  for (const replicas of instance.children.values()) for (const child of replicas) yield* allInstances(child);
}
