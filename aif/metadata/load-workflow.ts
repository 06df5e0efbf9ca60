import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { InputError, isInputError, messageOf, suggest } from '../errors.js';
import type { ClockMode } from '../sdk/clock.js';
import type { AimType } from './aim-type.js';
import { checkCycles } from './check-cycles.js';
import { displayPath, type Finding, Findings, formatFinding } from './findings.js';
import { flattenLinks } from './flatten.js';
import type { Graph, ParameterValue } from './graph.js';
import {
  allInstances,
  type Instance,
  Instantiator,
  portSpecs,
  valuesOf,
  withDefaults,
} from './instantiate.js';
import { TypeLoader } from './load-type.js';
import { workflowFile } from './locate.js';
import { type Binding, CLOCK_PARAMETER, coerce, isRequired } from './parameters.js';

export interface LoadOptions {
  /** Values of the workflow's parameters. Text is converted to each one's type. */
  set?: Record<string, ParameterValue>;
  /** The worker for an AIM, for all AIMs of a composite, or for `*`. It overrules the descriptor. */
  place?: Record<string, string>;
}

export interface Validation {
  errors: Finding[];
  warnings: Finding[];
}

function bindSettings(root: AimType, set: Record<string, ParameterValue>): Map<string, Binding> {
  const given = new Map<string, Binding>();
  for (const [name, text] of Object.entries(set)) {
    const parameter = root.parameters.get(name);
    try {
      if (!root.parameters.has(name))
        throw new Error(`there is no such parameter. ${suggest(name, root.parameters.keys())}`);
      if (!parameter) continue;
      const value = coerce(parameter, text);
      const { Type, Enum } = parameter;
      if (Type === 'resource' && value !== '' && !Enum?.includes(value) && !existsSync(String(value))) {
        const names = Enum ? ` Nor is it a built-in name. ${suggest(String(value), Enum.map(String))}` : '';
        throw new Error(`"${value}": no such file or folder.${names}`);
      }
      given.set(name, { value, folder: resolve() });
    } catch (error) {
      root.report.error(`--set ${name}`, messageOf(error));
    }
  }
  return given;
}

function place(root: Instance, placement: Record<string, string>): void {
  const instances = [...allInstances(root)].filter(({ name }) => name !== '');
  for (const [pattern, worker] of Object.entries(placement)) {
    const chosen = instances.filter(({ name }) =>
      [name, name.replace(/\[\d+\]/g, ''), '*'].includes(pattern),
    );
    if (chosen.length === 0) {
      const names = instances.map(({ name }) => name);
      root.type.report.error(`--place ${pattern}`, `there is no such AIM. ${suggest(pattern, names)}`);
    }
    for (const { node } of chosen.flatMap((instance) => [...allInstances(instance)])) {
      if (node) node.worker = worker || node.name;
    }
  }
}

/** What a run needs beyond a sound descriptor: a value for every required parameter, and code for every leaf. */
function checkRunnable(leaves: Instance[]): void {
  for (const { name, type, node } of leaves) {
    for (const [key, parameter] of type.parameters) {
      if (!isRequired(parameter!) || key in node!.params) continue;
      type.report.error('Parameters', `${name} got no value for its required parameter "${key}". Set one.`);
    }
    const code = type.module ?? type.program?.file;
    if (code === undefined) {
      type.report.error(
        'Implementations',
        `${name} has no code. Add one whose "BinaryName" is a JavaScript module or an executable.`,
      );
    } else if (!existsSync(code)) {
      type.report.error(
        'Implementations',
        `${displayPath(code)} does not exist. Build it, or mend "BinaryName".`,
      );
    }
  }
}

function buildGraph(type: AimType, given: Map<string, Binding>, options: LoadOptions | undefined): Graph {
  const scope = withDefaults(type, given);
  const root = new Instantiator().root(type, scope);
  const leaves = [...allInstances(root)].filter(({ node }) => node);
  const links = flattenLinks(root);
  const fed = new Set(links.map(({ to }) => `${to.aim}//${to.port}`));
  for (const leaf of leaves) {
    for (const [port, declared] of leaf.type.inputs) {
      if (declared!.entry.IsOptional || fed.has(`${leaf.name}//${port}`)) continue;
      const remedy = 'Connect the port of the composite that leads to it.';
      type.report.error('Topology', `no producer reaches ${leaf.name}'s required input "${port}". ${remedy}`);
    }
  }
  checkCycles(links);
  if (options) {
    place(root, options.place ?? {});
    checkRunnable(leaves);
  }
  return {
    name: type.name,
    clock: coerce(CLOCK_PARAMETER, scope.get('clock')?.value ?? 'realtime') as ClockMode,
    params: valuesOf(scope),
    inputs: portSpecs(type.inputs),
    outputs: portSpecs(type.outputs),
    aims: leaves.map(({ node }) => node!),
    links: links.map(({ id, from, to, isLossless, window }) => ({ id, from, to, isLossless, window })),
  };
}

/** With `options` the workflow is about to run, and without them it is only being checked. */
function examine(workflow: string, options?: LoadOptions): Validation & { graph?: Graph } {
  const findings = new Findings();
  const { errors, warnings } = findings;
  const file = workflowFile(workflow);
  const loaded = new TypeLoader(file, findings).load(file, file === resolve(workflow) ? workflow : undefined);
  if (!loaded) return { errors, warnings };
  const parameters = new Map(loaded.parameters);
  if (!parameters.has('clock')) parameters.set('clock', CLOCK_PARAMETER);
  const type = { ...loaded, parameters };
  const given = bindSettings(type, options?.set ?? {});
  for (const [name, parameter] of options ? parameters : []) {
    if (!parameter || !isRequired(parameter) || Object.hasOwn(options?.set ?? {}, name)) continue;
    type.report.error('Parameters', `"${name}" has no default. Give it with --set ${name}=VALUE.`);
  }
  if (errors.length > 0) return { errors, warnings };
  try {
    return { graph: buildGraph(type, given, options), errors, warnings };
  } catch (error) {
    if (!isInputError(error)) throw error;
    type.report.error('', messageOf(error));
    return { errors, warnings };
  }
}

/** Checks a descriptor and all its sub-AIMs, against the schema and then as a graph. */
export function validateWorkflow(workflow: string): Validation {
  const { errors, warnings } = examine(workflow);
  return { errors, warnings };
}

/** Resolves a workflow, given by path or built-in name, to one flat graph. Throws an `InputError` with every fault. */
export function loadWorkflow(
  workflow: string,
  options: LoadOptions = {},
): { graph: Graph; warnings: Finding[] } {
  const { graph, errors, warnings } = examine(workflow, options);
  if (!graph || errors.length > 0) throw new InputError(errors.map(formatFinding).join('\n'));
  return { graph, warnings };
}
