import type { InputPortSpec } from '../../communication/links/input-port.js';
import type { PortSpec } from '../../communication/links/output-port.js';
import { InputError } from '../../platform/errors.js';
import { verifyInstalled } from '../../store/installed.js';
import { type ByName, declaredParameters, type DeclaredPort } from '../descriptors/aim-type.js';
import { findCodeError } from '../descriptors/choose-code.js';
import { TypeLoader } from '../descriptors/load-type.js';
import { supervisionInSlot } from '../descriptors/supervision.js';
import { FindingCollector, formatFinding, withErrorLocation } from '../findings.js';
import type { AimNode, ParameterValue, Slot } from '../graph.js';
import { bindSlot, isRequired, nodeValues, withSetting } from '../parameters.js';
import { inputSpecs, portSpecs } from '../resolve/instantiate.js';
import { fitToSlot } from './fit-to-slot.js';
import { type LoadedImplementation, loadImplementation } from './load-implementation.js';

export interface NodeChange {
  /** As for `--swap`, but not a composite. If it is absent, the code stays. */
  implementation?: string;
  /** Values of the implementation's parameters. They stay in force through later swaps. */
  set?: Record<string, ParameterValue>;
  /** The folder that relative paths start from. */
  cwd: string;
}

function asPorts(specs: PortSpec[], Direction: 'Input' | 'Output'): ByName<DeclaredPort> {
  return new Map(
    specs.map(({ name, type, typeName, isKeyed }) => {
      return [
        name,
        { path: '', type, entry: { Name: name, Direction, RecordType: typeName, IsKeyed: isKeyed } },
      ];
    }),
  );
}

/** Adds the replacement's new ports. Existing ports do not change, because their links and queues are in use. */
function withExtras<Spec extends PortSpec | InputPortSpec>(existing: Spec[], offered: Spec[]): Spec[] {
  return [...existing, ...offered.filter(({ name }) => !existing.some((spec) => spec.name === name))];
}

function loadLeaf(implementation: string, slot: Slot, cwd: string): LoadedImplementation {
  const findings = new FindingCollector();
  const loaded = loadImplementation(implementation, slot, cwd, new TypeLoader(cwd, findings));
  if (!loaded) throw new InputError(findings.errors.map(formatFinding).join('\n'));
  if (loaded.type.isComposite)
    throw new InputError(
      `${implementation} is a composite, which can be swapped in only at launch, with --swap.`,
    );
  const problem = findCodeError(implementation, loaded.type);
  if (problem !== undefined) throw new InputError(problem);
  return loaded;
}

function withImplementation(node: AimNode, implementation: string, cwd: string): AimNode {
  const ports = { inputs: asPorts(node.inputs, 'Input'), outputs: asPorts(node.outputs, 'Output') };
  const { slot, type: replacement } = loadLeaf(implementation, node.slot!, cwd);
  const type = fitToSlot(slot, ports, replacement);
  return {
    ...node,
    ...supervisionInSlot(slot, type),
    slot,
    implementation,
    module: type.module,
    program: type.program,
    image: type.image,
    declared: declaredParameters(type),
    inputs: withExtras(node.inputs, inputSpecs(type.inputs)),
    outputs: withExtras(node.outputs, portSpecs(type.outputs)),
  };
}

/** Whether `replaceNode` can set this parameter on the node as it is. */
export function hasParameter({ declared }: AimNode, name: string): boolean {
  return declared?.parameters.some(({ Name }) => Name === name) ?? false;
}

/**
 * For a swap in a running workflow: a copy of the node with other code or values, and the same links. Throws an
 * `InputError`.
 */
export function replaceNode(node: AimNode, { implementation, set = {}, cwd }: NodeChange): AimNode {
  if (!node.slot) throw new InputError(`${node.name} is part of the runtime, and cannot be replaced.`);
  if (implementation === undefined) verifyInstalled(node.module ?? node.program?.file ?? cwd);
  const next = implementation === undefined ? node : withImplementation(node, implementation, cwd);
  let slot = next.slot!;
  const declared = next.declared!;
  for (const [name, value] of Object.entries(set)) {
    slot = withErrorLocation(`${node.name}.${name}`, () => withSetting(slot, declared, name, value, cwd));
  }
  const scope = bindSlot(slot, declared);
  const unset = declared.parameters.find((parameter) => isRequired(parameter) && !scope.has(parameter.Name));
  if (unset)
    throw new InputError(`${next.implementation} needs the parameter "${unset.Name}". Give it with --set.`);
  return { ...next, ...nodeValues(declared, scope), slot };
}
