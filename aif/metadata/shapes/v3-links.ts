import type { WireType } from '../../communication/codec/wire-type.js';
import { InputError, messageOf } from '../../platform/errors.js';
import type { LinkEntry } from '../descriptor.generated.js';
import type { AimType, ByName, DeclaredPort, LinkRow } from '../descriptors/aim-type.js';
import { typeDifference } from '../descriptors/compare-ports.js';
import type { CheckedDescriptor } from '../descriptors/read-descriptor.js';
import type { TypeTable } from '../descriptors/type-table.js';
import { withoutNumber } from './v3.js';

type Side = 'Output' | 'Input';
type End = LinkEntry['Output'];

/** What a composite declares of the data that a label stands for. */
interface Flow {
  type: WireType;
  typeName: string;
  /** It feeds each of a reader's ports whose `Input` is this number. */
  group?: number;
  /** Which of several ports of its type it goes to, in order of preference, unless a link says so. */
  numbers?: number[];
}

function portLabels(ports: ByName<DeclaredPort>): ByName<Flow> {
  const flowOf = ({ type, entry }: DeclaredPort): Flow => ({
    type,
    typeName: entry.RecordType,
    group: entry.Output,
    // This number may do no more than tell the composite's own ports apart.
    numbers: [entry.PortNumber ?? 1, 1],
  });
  return new Map([...ports].map(([name, port]) => [name, port && flowOf(port)]));
}

/** Gives a link's labels. Where an input and an output share a name, a link that leaves the composite means the output. */
function readLabels(
  composite: AimType,
  descriptor: CheckedDescriptor,
  types: TypeTable,
): (link: LinkEntry) => ByName<Flow> {
  const internal: ByName<Flow> = new Map();
  for (const { path, name, entry } of descriptor.rows('InternalTypes')) {
    const type = entry && types.parse(entry.DataType, `${path}.DataType`, composite.report);
    const numbers = [entry?.PortNumber ?? 1];
    if (name !== undefined)
      internal.set(name, type && { type, typeName: entry.DataType, group: entry.Output, numbers });
  }
  const [inputs, outputs] = [portLabels(composite.inputs), portLabels(composite.outputs)];
  const leaving = new Map([...inputs, ...outputs, ...internal]);
  const staying = new Map([...outputs, ...inputs, ...internal]);
  return ({ Input }) => (Input.AIMName === '' ? leaving : staying);
}

/** Where none of the ports has a number, their order gives it. */
function withNumber(ports: DeclaredPort[], number: number): DeclaredPort[] {
  const areNumbered = ports.some(({ entry }) => entry.PortNumber !== undefined);
  return ports.filter(({ entry }, at) => (areNumbered ? (entry.PortNumber ?? 1) : at + 1) === number);
}

/** The ports that one end of a link means. Throws an `InputError` if its label has a type that no port answers. */
function portsMeant(
  end: End,
  ports: DeclaredPort[],
  flow: Flow | undefined,
  group: number | undefined,
  noun: string,
): DeclaredPort[] {
  const { AIMName, PortName, PortNumber } = end;
  const namesakes = ports.filter(
    ({ entry }) => withoutNumber(entry.Name) === PortName || entry.Name === PortName,
  );
  const named = withNumber(namesakes, PortNumber ?? 1)[0] ?? namesakes[0];
  const wanted = flow?.type ?? named?.type;
  if (!wanted || (named && AIMName === '')) return named ? [named] : [];
  const fitting = ports.filter(({ type }) => typeDifference(type, wanted) === undefined);
  const members = fitting.filter(({ entry }) => group !== undefined && entry.Input === group);
  if (members.length > 0) return members;
  if (named && fitting.includes(named) && PortNumber === undefined) return [named];
  const numbers = PortNumber === undefined ? (flow?.numbers ?? [1]) : [PortNumber];
  const numbered =
    PortNumber === undefined && fitting.length === 1
      ? fitting
      : numbers.flatMap((number) => withNumber(fitting, number));
  const port = numbered.find((other) => other === named) ?? numbered[0] ?? named;
  if (port) return [port];
  const offered = ports.map(
    ({ entry }) =>
      `${entry.Name} (${entry.RecordType}${entry.PortNumber ? `, number ${entry.PortNumber}` : ''})`,
  );
  throw new InputError(
    `${AIMName || 'this composite'} has no ${noun} "${PortName}", nor one of type ${flow!.typeName}` +
      `${fitting.length > 0 ? ` with PortNumber ${numbers[0]}` : ''}. ` +
      (offered.length > 0 ? `Choose from: ${offered.slice(0, 20).join(', ')}.` : 'There are none.'),
  );
}

/**
 * A V3 composite's links, with each label replaced by the port that has its type and number. A name that is neither
 * a label nor a port stays, for the check of the topology to report. A row whose label matches nothing is left out.
 */
export function resolveLabels(
  composite: AimType,
  descriptor: CheckedDescriptor,
  types: TypeTable,
): LinkRow[] {
  const { report, subAims } = composite;
  const labelsOn = readLabels(composite, descriptor, types);
  const flowOf = ({ PortName, DataType }: End, path: string, labels: ByName<Flow>): Flow | undefined => {
    const type = DataType === undefined ? undefined : types.parse(DataType, `${path}.DataType`, report);
    return type ? { type, typeName: DataType! } : labels.get(PortName);
  };
  const portNames = ({ path, entry }: LinkRow, side: Side): string[] => {
    const end = entry[side];
    const owner = end.AIMName === '' ? composite : subAims.get(end.AIMName)?.type;
    const isInput = (side === 'Input') === (end.AIMName !== '');
    if (!owner?.declaresPorts) return [end.PortName];
    const [own, opposite] = isInput ? [owner.inputs, owner.outputs] : [owner.outputs, owner.inputs];
    // The composite's own port at the wrong end of a link is a mistake, even if another port has its type.
    if (owner === composite && opposite.has(end.PortName) && !own.has(end.PortName)) return [end.PortName];
    const [ports, labels] = [[...own.values()], labelsOn(entry)];
    // A broken port or label has had its own error.
    if (ports.includes(undefined) || (labels.has(end.PortName) && !labels.get(end.PortName))) return [];
    const flow = flowOf(end, `${path}.${side}`, labels);
    const group = side === 'Input' ? (labels.get(entry.Output.PortName)?.group ?? flow?.group) : undefined;
    try {
      const meant = portsMeant(end, ports as DeclaredPort[], flow, group, isInput ? 'input' : 'output');
      return meant.length > 0 ? meant.map((port) => port.entry.Name) : [end.PortName];
    } catch (error) {
      report.error(`${path}.${side}`, messageOf(error));
      return [];
    }
  };
  return composite.links.flatMap((row) => {
    const { Output, Input } = row.entry;
    const [[from], readers] = [portNames(row, 'Output'), portNames(row, 'Input')];
    if (from === undefined) return [];
    return readers.map((to) => ({
      ...row,
      entry: { ...row.entry, Output: { ...Output, PortName: from }, Input: { ...Input, PortName: to } },
    }));
  });
}
