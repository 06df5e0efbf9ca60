// A V3 link need not name a port. It may name a label, which stands for a data type, and then means the port that has
// that type.
import type { WireType } from '../../communication/codec/wire-type.js';
import { InputError, messageOf } from '../../platform/errors.js';
import type { LinkEntry } from '../descriptor.generated.js';
import type { AimType, ByName, DeclaredPort, LinkRow } from '../descriptors/aim-type.js';
import { typeDifference } from '../descriptors/compare-ports.js';
import { type LinkEnd, type LinkSide, portsAtEnd } from '../descriptors/link-ends.js';
import type { CheckedDescriptor } from '../descriptors/read-descriptor.js';
import type { TypeTable } from '../descriptors/type-table.js';
import { withoutNumber } from './v3.js';

/** What a composite declares about one label. */
interface Label {
  type: WireType;
  typeName: string;
  /** The label feeds every port of a reader whose `Input` is this number. */
  group?: number;
  /** The port numbers to try, in order, if several ports have the label's type and the link gives no number. */
  numbers?: number[];
}

function portLabels(ports: ByName<DeclaredPort>): ByName<Label> {
  const labelOf = ({ type, entry }: DeclaredPort): Label => ({
    type,
    typeName: entry.RecordType,
    group: entry.Output,
    // The number may only serve to tell the composite's own ports apart, so port 1 is the fallback.
    numbers: [entry.PortNumber ?? 1, 1],
  });
  return new Map([...ports].map(([name, port]) => [name, port && labelOf(port)]));
}

/**
 * Returns a function that gives the labels that a link can use. If an input and an output of the composite share a
 * name, a link that leaves the composite means the output.
 */
function readLabels(
  composite: AimType,
  descriptor: CheckedDescriptor,
  types: TypeTable,
): (link: LinkEntry) => ByName<Label> {
  const internal: ByName<Label> = new Map();
  for (const { path, name, entry } of descriptor.rows('InternalTypes')) {
    const type = entry && types.parse(entry.DataType, `${path}.DataType`, composite.report);
    const numbers = [entry?.PortNumber ?? 1];
    if (name !== undefined)
      internal.set(name, type && { type, typeName: entry.DataType, group: entry.Output, numbers });
  }
  const inputs = portLabels(composite.inputs);
  const outputs = portLabels(composite.outputs);
  const outwardLabels = new Map([...inputs, ...outputs, ...internal]);
  const inwardLabels = new Map([...outputs, ...inputs, ...internal]);
  return ({ Input }) => (Input.AIMName === '' ? outwardLabels : inwardLabels);
}

const MAX_LISTED_PORTS = 20;

function listPorts(ports: DeclaredPort[]): string {
  if (ports.length === 0) return 'There are none.';
  const listed = ports
    .slice(0, MAX_LISTED_PORTS)
    .map(({ entry: { Name, RecordType, PortNumber } }) =>
      PortNumber ? `${Name} (${RecordType}, number ${PortNumber})` : `${Name} (${RecordType})`,
    );
  return `Choose from: ${listed.join(', ')}.`;
}

/** The ports with this `PortNumber`. If none of the ports has one, they are numbered in order. */
function withNumber(ports: DeclaredPort[], number: number): DeclaredPort[] {
  const areNumbered = ports.some(({ entry }) => entry.PortNumber !== undefined);
  return ports.filter(({ entry }, at) => (areNumbered ? (entry.PortNumber ?? 1) : at + 1) === number);
}

/**
 * The ports that one end of a link refers to. Among the ports of the label's type, it prefers the members of the
 * group, then the port of that name, then the port with the right number. Throws an `InputError` if none fits.
 */
function matchPorts(
  end: LinkEnd,
  ports: DeclaredPort[],
  label: Label | undefined,
  group: number | undefined,
  direction: string,
): DeclaredPort[] {
  const { AIMName, PortName, PortNumber } = end;
  const sameName = ports.filter(
    ({ entry }) => withoutNumber(entry.Name) === PortName || entry.Name === PortName,
  );
  const named = withNumber(sameName, PortNumber ?? 1)[0] ?? sameName[0];
  const requiredType = label?.type ?? named?.type;
  if (!requiredType || (named && AIMName === '')) return named ? [named] : [];
  const fitting = ports.filter(({ type }) => typeDifference(type, requiredType) === undefined);
  const members = fitting.filter(({ entry }) => group !== undefined && entry.Input === group);
  if (members.length > 0) return members;
  if (named && fitting.includes(named) && PortNumber === undefined) return [named];
  const numbers = PortNumber === undefined ? (label?.numbers ?? [1]) : [PortNumber];
  const numbered =
    PortNumber === undefined && fitting.length === 1
      ? fitting
      : numbers.flatMap((number) => withNumber(fitting, number));
  const port = numbered.find((other) => other === named) ?? numbered[0] ?? named;
  if (port) return [port];
  const number = fitting.length > 0 ? ` with PortNumber ${numbers[0]}` : '';
  throw new InputError(
    `${AIMName || 'this composite'} has no ${direction} "${PortName}", nor one of type ${label!.typeName}${number}. ` +
      listPorts(ports),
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
  const { report } = composite;
  const labelsOn = readLabels(composite, descriptor, types);
  const labelOf = (
    { PortName, DataType }: LinkEnd,
    path: string,
    labels: ByName<Label>,
  ): Label | undefined => {
    const type = DataType === undefined ? undefined : types.parse(DataType, `${path}.DataType`, report);
    return type ? { type, typeName: DataType! } : labels.get(PortName);
  };
  const portNames = ({ path, entry }: LinkRow, side: LinkSide): string[] => {
    const end = entry[side];
    const candidates = portsAtEnd(composite, end.AIMName, side);
    if (!candidates?.owner.declaresPorts) return [end.PortName];
    const { owner, direction, ports: declared, opposite } = candidates;
    // The composite's own port at the wrong end of a link is a mistake, even if another port has its type.
    if (owner === composite && opposite.has(end.PortName) && !declared.has(end.PortName))
      return [end.PortName];
    const ports = [...declared.values()];
    const labels = labelsOn(entry);
    // An invalid port or label has already been reported.
    if (ports.includes(undefined) || (labels.has(end.PortName) && !labels.get(end.PortName))) return [];
    const label = labelOf(end, `${path}.${side}`, labels);
    const group = side === 'Input' ? (labels.get(entry.Output.PortName)?.group ?? label?.group) : undefined;
    try {
      const matched = matchPorts(end, ports as DeclaredPort[], label, group, direction);
      return matched.length > 0 ? matched.map((port) => port.entry.Name) : [end.PortName];
    } catch (error) {
      report.error(`${path}.${side}`, messageOf(error));
      return [];
    }
  };
  return composite.links.flatMap((row) => {
    const { Output, Input } = row.entry;
    const [from] = portNames(row, 'Output');
    const readers = portNames(row, 'Input');
    if (from === undefined) return [];
    return readers.map((to) => ({
      ...row,
      entry: { ...row.entry, Output: { ...Output, PortName: from }, Input: { ...Input, PortName: to } },
    }));
  });
}
