// Loads a workflow in four stages: read its descriptors, instantiate them, apply the user's overrides, and flatten
// the result to one graph of leaf AIMs.
import { dirname, resolve } from 'node:path';
import { InputError, isInputError, messageOf } from '../platform/errors.js';
import { findBuiltInPeers } from './built-in-peers.js';
import { type AimType, declaredParameters, type SubAim } from './descriptors/aim-type.js';
import { findCodeError } from './descriptors/choose-code.js';
import { TypeLoader } from './descriptors/load-type.js';
import { workflowFile } from './descriptors/locate.js';
import { type Finding, FindingCollector, formatFinding, type Reporter } from './findings.js';
import type { ClockMode, Graph } from './graph.js';
import { applyOverrides, isAimSetting, type Overrides } from './overrides/apply-overrides.js';
import { bindSetting, CLOCK_PARAMETER, coerce, isRequired, type Scope, valuesOf } from './parameters.js';
import { checkCycles } from './resolve/check-cycles.js';
import { markFinishers } from './resolve/finishers.js';
import { type FlatLink, flattenLinks } from './resolve/flatten.js';
import { inferOpaqueTypes } from './resolve/infer-types.js';
import { allInstances, type Instance, Instantiator, leavesOf } from './resolve/instantiate.js';
import { buildPortGraph } from './resolve/port-graph.js';
import { secretSettings } from './secrets.js';
import { selectAims, withoutReplicas } from './select-aims.js';

export interface LoadOptions extends Overrides {
  /** The worker for an AIM, for all AIMs of a composite, or for `*`. It overrides the descriptor. */
  place?: Record<string, string>;
  /** The only AIMs that may complete the run. It overrides the descriptor. */
  finishedBy?: string[];
}

export interface Validation {
  errors: Finding[];
  warnings: Finding[];
}

/** A workflow's instances, and the links between its leaves. */
export interface ResolvedWorkflow {
  root: Instance;
  leaves: Instance[];
  links: FlatLink[];
}

function bindSettings(root: AimType, { set = {} }: LoadOptions): Scope {
  const given: Scope = new Map();
  for (const [name, text] of Object.entries(set)) {
    const hasInvalidRow = root.parameters.has(name) && !root.parameters.get(name);
    if (isAimSetting(name) || hasInvalidRow) continue;
    try {
      given.set(name, bindSetting(declaredParameters(root), name, text, resolve()));
    } catch (error) {
      root.report.error(`--set ${name}`, messageOf(error));
    }
  }
  return given;
}

function reportMissing({ missing, report }: AimType, level: keyof Reporter): void {
  if (missing) report[level](missing.path, missing.message);
}

function isNamedIn(swap: LoadOptions['swap'] = {}, { entry }: SubAim): boolean {
  return Object.keys(swap).some((pattern) => withoutReplicas(pattern).split('/').at(-1) === entry.Name);
}

/** The instances within composites that allow unconnected inputs. */
function withOpenInputs(instance: Instance): Instance[] {
  if (instance.type.allowsOpenInputs) return [...allInstances(instance)];
  return [...instance.children.values()].flat().flatMap(withOpenInputs);
}

/** Checks that a producer reaches each required input of each leaf, through all the composites around it. */
function checkInputsConnected({ root, leaves, links }: ResolvedWorkflow): void {
  const fed = new Set(links.map(({ to }) => `${to.aim}//${to.port}`));
  const exempt = new Set(withOpenInputs(root));
  for (const leaf of leaves.filter((other) => !exempt.has(other))) {
    for (const [port, declared] of leaf.type.inputs) {
      if (declared!.entry.IsOptional || fed.has(`${leaf.name}//${port}`)) continue;
      const remedy = 'Connect the port of the composite that leads to it.';
      root.type.report.error(
        'Topology',
        `no producer reaches ${leaf.name}'s required input "${port}". ${remedy}`,
      );
    }
  }
}

function instantiate(
  type: AimType,
  given: Scope,
  options: LoadOptions,
  loader: TypeLoader,
): ResolvedWorkflow | undefined {
  const instantiator = new Instantiator();
  const root = instantiator.root(type, given);
  applyOverrides(root, options, instantiator, loader);
  if (loader.findings.errors.length > 0) return undefined;
  const vertices = buildPortGraph(root);
  inferOpaqueTypes(vertices);
  const leaves = leavesOf(root);
  const resolved = { root, leaves, links: flattenLinks(vertices) };
  markFinishers(root, options.finishedBy);
  checkInputsConnected(resolved);
  checkCycles(resolved.links);
  return resolved;
}

/** Resolves as much of a workflow as its errors allow. `missingLevel` says how a missing sub-AIM is reported. */
function resolveWorkflow(
  workflow: string,
  options: LoadOptions,
  missingLevel: keyof Reporter = 'error',
): Validation & { resolved?: ResolvedWorkflow } {
  const findings = new FindingCollector();
  const { errors, warnings } = findings;
  const file = workflowFile(workflow);
  const loader = new TypeLoader(dirname(file), findings);
  const loaded = loader.load(file, file === resolve(workflow) ? workflow : undefined);
  if (!loaded) return { errors, warnings };
  const parameters = new Map(loaded.parameters);
  if (!parameters.has('clock')) parameters.set('clock', CLOCK_PARAMETER);
  const type = { ...loaded, parameters };
  const given = bindSettings(type, options);
  let resolved: ResolvedWorkflow | undefined;
  try {
    if (errors.length === 0) resolved = instantiate(type, given, options, loader);
  } catch (error) {
    if (!isInputError(error)) throw error;
    type.report.error('', messageOf(error));
  }
  // A sub-AIM with no descriptor is no error if `--swap` gives it an implementation.
  const unswapped =
    resolved?.leaves ?? loader.missingSubAims.filter((subAim) => !isNamedIn(options.swap, subAim));
  for (const aim of unswapped) reportMissing(aim.type, missingLevel);
  return { errors, warnings, resolved };
}

function applyPlacement({ root, leaves }: ResolvedWorkflow, placement: LoadOptions['place'] = {}): void {
  for (const [pattern, worker] of Object.entries(placement)) {
    try {
      for (const { name, node } of selectAims(pattern, leaves)) node!.worker = worker || name;
    } catch (error) {
      root.type.report.error(`--place ${pattern}`, messageOf(error));
    }
  }
}

function unsetParameters({ type, scope }: Instance): string[] {
  const required = declaredParameters(type).parameters.filter(isRequired);
  return required.map(({ Name }) => Name).filter((name) => !scope.has(name));
}

function checkRequiredParameters(root: Instance): void {
  const unsetInRoot = unsetParameters(root);
  for (const name of unsetInRoot)
    root.type.report.error('Parameters', `"${name}" has no default. Give it with --set ${name}=VALUE.`);
  // The sub-AIMs would only repeat those errors.
  if (unsetInRoot.length > 0) return;
  for (const instance of allInstances(root)) {
    const isOriginalComposite = instance.node === undefined && instance.type === instance.original;
    if (isOriginalComposite) continue;
    const aim = withoutReplicas(instance.name);
    for (const name of unsetParameters(instance)) {
      const message = `${aim} got no value for its required parameter "${name}". Give it with --set ${aim}.${name}=VALUE.`;
      instance.type.report.error('Parameters', message);
    }
  }
}

/** A run needs more than a valid descriptor: a value for every required parameter, and code for every leaf. */
function checkRunnable({ root, leaves }: ResolvedWorkflow): void {
  checkRequiredParameters(root);
  for (const { name, type } of leaves) {
    const problem = type.missing ? undefined : findCodeError(withoutReplicas(name), type);
    if (problem !== undefined) type.report.error('Implementations', problem);
  }
}

function toGraph({ root, leaves, links }: ResolvedWorkflow): Graph {
  const clock = root.slot.given['clock']?.value ?? root.scope.get('clock')?.value ?? 'realtime';
  const aims = leaves.map(({ node }) => node!);
  const peers = findBuiltInPeers(aims, links);
  for (const node of aims) node.builtInPeers = peers.get(node.name);
  return {
    name: root.original.name,
    bus: root.original.bus,
    clock: coerce(CLOCK_PARAMETER, clock) as ClockMode,
    params: valuesOf(root.scope),
    secrets: secretSettings(root),
    inputs: root.inputs.map(({ name, type, typeName, isKeyed, isSecret }) => ({
      name,
      type,
      typeName,
      isKeyed,
      ...(isSecret && { isSecret }),
    })),
    outputs: root.outputs,
    aims,
    links: links.map(({ id, from, to, isLossless, window }) => ({ id, from, to, isLossless, window })),
  };
}

/** Checks a descriptor and all its sub-AIMs, against the schema and then as a graph. */
export function validateWorkflow(workflow: string, options: Overrides = {}): Validation {
  const { errors, warnings } = resolveWorkflow(workflow, options);
  return { errors, warnings };
}

function toInputError(errors: Finding[]): InputError {
  return new InputError(errors.map(formatFinding).join('\n'));
}

/** Resolves a workflow's structure, as for a drawing. It needs no code, and a missing sub-AIM is only a warning. */
export function outlineWorkflow(
  workflow: string,
  options: Overrides,
): { resolved: ResolvedWorkflow; warnings: Finding[] } {
  const { resolved, errors, warnings } = resolveWorkflow(workflow, options, 'warn');
  if (!resolved || errors.length > 0) throw toInputError(errors);
  return { resolved, warnings };
}

/**
 * Resolves a workflow, given by path or built-in name, to one flat graph. Throws an `InputError` with every error.
 */
export function loadWorkflow(
  workflow: string,
  options: LoadOptions = {},
): { graph: Graph; warnings: Finding[] } {
  const { resolved, errors, warnings } = resolveWorkflow(workflow, options);
  if (resolved) {
    applyPlacement(resolved, options.place);
    checkRunnable(resolved);
  }
  if (!resolved || errors.length > 0) throw toInputError(errors);
  return { graph: toGraph(resolved), warnings };
}
