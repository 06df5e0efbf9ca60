// The shape that MPAI's implementation for the Zephyr RTOS uses. Its `Ports` are channels between AIMs, and its links
// have `Input` and `Output` the other way round.
import { suggest } from '../../platform/errors.js';
import type { Problem } from '../../platform/json/schema.js';
import type { AimType, ByName, DeclaredPort, DeclaredPorts, LinkRow } from '../descriptors/aim-type.js';
import { isMessageType } from '../descriptors/opaque-type.js';
import { endsOf, isObject, type JsonObject, objectsIn } from './json-object.js';

/** No field identifies this shape, so it takes three of four traits. A classic file may have one or two of them. */
export function isZephyr({ Identifier, Types, Ports, Topology }: JsonObject): boolean {
  const ports = objectsIn(Ports);
  const links = objectsIn(Topology);
  const names = new Set(ports.map(({ Name }) => Name));
  const traits = [
    isObject(Identifier) && typeof Identifier['ImplementerID'] === 'number',
    [...objectsIn(Types), ...ports].some(({ Type, RecordType }) => isMessageType(Type ?? RecordType)),
    ports.every(({ Direction }) => Direction === 'InputOutput'),
    links.some((link) =>
      endsOf(link).every(({ AIMName, PortName }) => AIMName !== '' && names.has(PortName)),
    ),
  ];
  return links.length > 0 && traits.filter(Boolean).length >= 3;
}

/** Puts the producer in `Output`. Returns a function that translates a problem back to the file's own names. */
export function normaliseZephyr(descriptor: JsonObject): (problem: Problem) => Problem {
  for (const link of objectsIn(descriptor['Topology']))
    [link['Output'], link['Input']] = [link['Input'], link['Output']];
  const opposite = (side: string): string => (side === 'Input' ? 'Output' : 'Input');
  return ({ path, message }) => ({
    path: path.replace(/(?<=^Topology\[\d+\]\.)(Output|Input)/, opposite),
    message: message.replace(/(?<=")(Output|Input)(?=" (is missing|is the producer|the reader))/g, opposite),
  });
}

/** A row with its channel's name at both ends, or nothing if it names a channel that does not exist. */
function onChannel({ path, entry }: LinkRow, channels: ByName<DeclaredPort>, { report }: AimType): LinkRow[] {
  const named = { ...entry };
  const channel = entry.Output.PortName || entry.Input.PortName;
  let isValid = true;
  for (const side of ['Input', 'Output'] as const) {
    const PortName = entry[side].PortName || channel;
    named[side] = { ...entry[side], PortName };
    isValid &&= channels.get(PortName) !== undefined;
    if (entry[side].PortName === '' && channel !== '')
      report.warn(
        `${path}.${side}`,
        `"PortName" is empty, and is taken to be "${channel}", as at the other end.`,
      );
    else if (!channels.has(PortName))
      report.error(
        `${path}.${side}`,
        `there is no channel "${PortName}" in "Ports". ${suggest(PortName, channels.keys())}`,
      );
  }
  if (isValid && named.Input.PortName !== named.Output.PortName)
    report.warn(
      path,
      `its ends name two channels, "${named.Input.PortName}" and "${named.Output.PortName}". Give both the same.`,
    );
  return isValid ? [{ path, entry: named }] : [];
}

/**
 * A Zephyr workflow's `Ports` are its inner channels. Each AIM that declares no ports gets one for each channel that
 * it reads or writes, and the workflow keeps those that cross its boundary.
 */
export function resolveChannels(workflow: AimType): Pick<AimType, 'links' | 'subAims'> & DeclaredPorts {
  const channels = new Map([...workflow.outputs, ...workflow.inputs]);
  const links = workflow.links.flatMap((row) => onChannel(row, channels, workflow));
  const guessed = new Set(
    workflow.links.filter(({ entry }) => entry.Output.PortName === '').map(({ path }) => path),
  );
  const portsAt = (aim: string, side: 'Input' | 'Output', Direction = side): ByName<DeclaredPort> => {
    const ports: ByName<DeclaredPort> = new Map();
    for (const { path, entry } of links.filter((link) => link.entry[side].AIMName === aim)) {
      const channel = channels.get(entry[side].PortName)!;
      // An implementation may go without an output that the file does not name.
      const IsOptional = Direction === 'Output' && guessed.has(path);
      ports.set(channel.entry.Name, { ...channel, entry: { ...channel.entry, Direction, IsOptional } });
    }
    return ports;
  };
  const subAims = new Map(workflow.subAims);
  for (const [name, subAim] of subAims) {
    const { declaresPorts, inputs, outputs } = subAim?.type ?? {};
    if (!subAim || (declaresPorts && inputs!.size + outputs!.size > 0)) continue;
    const implied = {
      declaresPorts: false,
      inputs: portsAt(name, 'Input'),
      outputs: portsAt(name, 'Output'),
    };
    subAims.set(name, { ...subAim, type: { ...subAim.type, ...implied } });
  }
  return { links, subAims, inputs: portsAt('', 'Output', 'Input'), outputs: portsAt('', 'Input', 'Output') };
}
