import { basename, dirname, resolve } from 'node:path';
import { messageOf, suggest } from '../errors.js';
import type { AimType, ByName, Port, SubAim } from './aim-type.js';
import { checkTopology } from './check-topology.js';
import { chooseCode } from './choose-code.js';
import type { ParameterEntry, SubAimEntry } from './descriptor.generated.js';
import { displayPath, type Findings, type Reporter } from './findings.js';
import type { ParameterValue } from './graph.js';
import { descriptorFile, Locator } from './locate.js';
import { coerce, isRequired, referencesIn, REPLICAS } from './parameters.js';
import {
  checkDescriptor,
  identifierName,
  type ReadDescriptor,
  readJsonFile,
  type Row,
} from './read-descriptor.js';
import { readResourcePolicies } from './resource-policies.js';
import { TypeTable } from './types.js';

/** Far past real use; it keeps a chain of generated files from overflowing the stack. */
const MAX_NESTING = 500;

function addOnce<T>(table: ByName<T>, row: Row<unknown>, value: T | undefined, report: Reporter): void {
  if (row.name === undefined) return;
  if (table.has(row.name)) report.error(`${row.path}.Name`, `"${row.name}" is used twice. Rename one.`);
  else table.set(row.name, value);
}

function checkValue(parameter: ParameterEntry, value: ParameterValue, path: string, report: Reporter): void {
  try {
    coerce(parameter, value);
  } catch (error) {
    report.error(path, messageOf(error));
  }
}

function readParameters(descriptor: ReadDescriptor, report: Reporter): ByName<ParameterEntry> {
  const parameters: ByName<ParameterEntry> = new Map();
  for (const row of descriptor.rows('Parameters')) {
    addOnce(parameters, row, row.entry, report);
    if (row.entry?.Default !== undefined)
      checkValue(row.entry, row.entry.Default, `${row.path}.Default`, report);
  }
  return parameters;
}

function readPorts(
  descriptor: ReadDescriptor,
  types: TypeTable,
  report: Reporter,
): Pick<AimType, 'inputs' | 'outputs'> {
  const inputs: ByName<Port> = new Map();
  const outputs: ByName<Port> = new Map();
  const rows = descriptor.rows('Ports');
  for (const row of rows) {
    const { path, entry } = row;
    if (!entry) continue;
    const type = types.parse(entry.RecordType, `${path}.RecordType`, report);
    const isInput = entry.Direction.startsWith('Input');
    addOnce(isInput ? inputs : outputs, row, type && { path, entry, type }, report);
    if (!isInput && (entry.Depth ?? entry.Overflow ?? entry.MaxAge) !== undefined) {
      report.warn(
        path,
        'Depth, Overflow and MaxAge are ignored on an output. Set them on the input that reads it.',
      );
    }
  }
  for (const { name, entry } of rows) {
    if (entry || name === undefined) continue;
    for (const ports of [inputs, outputs]) if (!ports.has(name)) ports.set(name, undefined);
  }
  return { inputs, outputs };
}

/** Checks what a composite passes to one of its sub-AIMs. */
function checkArguments({ path, entry, type }: SubAim, { parameters, report }: AimType): void {
  const check = (place: string, value: ParameterValue | undefined, parameter?: ParameterEntry): void => {
    if (value === undefined) return;
    const references = referencesIn(value);
    for (const name of references.filter((other) => !parameters.has(other))) {
      report.error(place, `this file declares no parameter "${name}". ${suggest(name, parameters.keys())}`);
    }
    if (parameter && references.length === 0) checkValue(parameter, value, place, report);
  };
  check(`${path}.Replicas`, entry.Replicas, REPLICAS);
  check(`${path}.Worker`, entry.Worker);
  const given = entry.Parameters ?? {};
  for (const [name, value] of Object.entries(given)) {
    const place = `${path}.Parameters.${name}`;
    if (type.parameters.has(name)) check(place, value, type.parameters.get(name));
    else
      report.error(
        place,
        `${entry.Name} has no parameter "${name}". ${suggest(name, type.parameters.keys())}`,
      );
  }
  for (const [name, parameter] of type.parameters) {
    if (!parameter || !isRequired(parameter) || Object.hasOwn(given, name)) continue;
    report.error(path, `${entry.Name} needs the parameter "${name}". Add it under "Parameters".`);
  }
}

/** Reads a descriptor and all below it, each file once. */
export class TypeLoader {
  private readonly loaded = new Map<string, AimType | undefined>();
  private readonly open: string[] = [];
  private readonly locator: Locator;

  constructor(
    workflow: string,
    private readonly findings: Findings,
  ) {
    this.locator = new Locator(workflow);
  }

  load(file: string, shownAs = displayPath(file)): AimType | undefined {
    if (!this.loaded.has(file)) {
      this.open.push(file);
      this.loaded.set(file, this.read(file, this.findings.about(shownAs)));
      this.open.pop();
    }
    return this.loaded.get(file);
  }

  private read(file: string, report: Reporter): AimType | undefined {
    const json = readJsonFile(file, report);
    const descriptor = json === undefined ? undefined : checkDescriptor(json, report);
    if (!descriptor) return undefined;
    const [subAims, links] = [descriptor.rows('SubAIMs'), descriptor.rows('Topology')];
    const implementations = descriptor.rows('Implementations').flatMap(({ entry }) => entry ?? []);
    const type: AimType = {
      file,
      name: identifierName(descriptor.field('Identifier')) ?? basename(file, '.json'),
      report,
      parameters: readParameters(descriptor, report),
      ...readPorts(descriptor, new TypeTable(file, descriptor, report, this.findings), report),
      subAims: new Map(),
      links: links.flatMap(({ path, entry }) => (entry ? [{ path, entry }] : [])),
      isComposite: subAims.length + links.length > 0,
      ...chooseCode(implementations, dirname(file)),
      restartLimit: descriptor.field('RestartLimit'),
      onDegraded: descriptor.field('OnDegraded'),
      periodMs: descriptor.field('Period'),
      deadlineMs: descriptor.field('Deadline'),
      livenessMs: descriptor.field('LivenessTimeout'),
      ...readResourcePolicies(descriptor.rows('ResourcePolicies'), report),
    };
    for (const row of subAims) {
      const subAim = row.entry && this.readSubAim(row.path, row.entry, type);
      addOnce(type.subAims, row, subAim, report);
      if (subAim) checkArguments(subAim, type);
    }
    if (type.isComposite) checkTopology(type, { hasEveryLink: type.links.length === links.length });
    return type;
  }

  private readSubAim(path: string, entry: SubAimEntry, parent: AimType): SubAim | undefined {
    let file: string;
    try {
      file =
        entry.Path === undefined
          ? this.locator.find(identifierName(entry.Identifier) ?? entry.Name, parent.file)
          : descriptorFile(resolve(dirname(parent.file), entry.Path));
      if (this.open.includes(file)) {
        const loop = [...this.open.slice(this.open.indexOf(file)), file].map(displayPath);
        throw new Error(`a composite cannot contain itself: ${loop.join(' -> ')}.`);
      }
      if (this.open.length > MAX_NESTING) throw new Error(`composites nest deeper than ${MAX_NESTING}.`);
    } catch (error) {
      parent.report.error(path, messageOf(error));
      return undefined;
    }
    const type = this.load(file);
    return type && { path, entry, type };
  }
}
