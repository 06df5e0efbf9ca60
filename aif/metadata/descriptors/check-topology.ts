import { nearest, suggest } from '../../platform/errors.js';
import { formatUpgradeNotes } from '../findings.js';
import { type AimType, type DeclaredPort, portSpec } from './aim-type.js';
import { linkMismatch } from './compare-ports.js';
import { type LinkEnd, type LinkSide, portsAtEnd } from './link-ends.js';

function endName({ AIMName, PortName }: LinkEnd): string {
  return AIMName === '' ? `this composite's ${PortName}` : `${AIMName}.${PortName}`;
}

/** The readers that some link leads to, each as "AIM/PORT". */
type ConnectedPorts = Set<string>;

/** A mistyped name counts as the one that it is nearest to, so that one typo gives only one error. */
function markConnected(composite: AimType, { AIMName, PortName }: LinkEnd, connected: ConnectedPorts): void {
  const { subAims } = composite;
  const aim = AIMName === '' || subAims.has(AIMName) ? AIMName : nearest(AIMName, subAims.keys());
  const ports = aim === undefined ? undefined : portsAtEnd(composite, aim, 'Input')?.ports;
  if (ports) connected.add(`${aim}/${ports.has(PortName) ? PortName : nearest(PortName, ports.keys())}`);
}

/** The port at one end of a link. If there is no such port, this reports an error. */
function findPort(
  composite: AimType,
  { AIMName, PortName }: LinkEnd,
  side: LinkSide,
  path: string,
): DeclaredPort | undefined {
  const { report, subAims } = composite;
  if (AIMName !== '' && !subAims.has(AIMName)) {
    report.error(path, `there is no sub-AIM "${AIMName}". ${suggest(AIMName, subAims.keys())}`);
    return undefined;
  }
  const candidates = portsAtEnd(composite, AIMName, side);
  if (!candidates) return undefined;
  const { direction, ports, opposite } = candidates;
  if (ports.has(PortName)) return ports.get(PortName);
  const labelHint =
    composite.shape === 'v3' && AIMName !== '' ? ' Or declare it as a label in "InternalTypes".' : '';
  const otherDirection = direction === 'input' ? 'output' : 'input';
  const hint = opposite.has(PortName)
    ? `It has an ${otherDirection} of that name: "Output" is the producer, and "Input" the reader.`
    : suggest(PortName, ports.keys()) + labelHint;
  const notes = formatUpgradeNotes([subAims.get(AIMName)?.type]);
  report.error(path, `${AIMName || 'this composite'} has no ${direction} "${PortName}". ${hint}${notes}`);
  return undefined;
}

/**
 * Checks a composite's links against its sub-AIMs' ports. Unconnected ports are reported only with `hasEveryLink`,
 * since a row that was left out for an error of its own may have connected them.
 */
export function checkTopology(composite: AimType, { hasEveryLink }: { hasEveryLink: boolean }): void {
  const { report, subAims } = composite;
  const connected: ConnectedPorts = new Set();
  const seen = new Map<string, string>();
  for (const { path, entry } of composite.links) {
    const { Output, Input } = entry;
    const from = findPort(composite, Output, 'Output', `${path}.Output`);
    const to = findPort(composite, Input, 'Input', `${path}.Input`);
    markConnected(composite, Input, connected);
    const problem = from && to && linkMismatch(portSpec(from), portSpec(to), endName(Output), endName(Input));
    const aims = [Output, Input].map(({ AIMName }) => subAims.get(AIMName)?.type);
    if (problem) report.error(path, problem + formatUpgradeNotes(aims));
    const id = JSON.stringify([Output.AIMName, Output.PortName, Input.AIMName, Input.PortName]);
    if (seen.has(id)) report.warn(path, `this repeats ${seen.get(id)}, and is ignored.`);
    else seen.set(id, path);
  }
  if (hasEveryLink) reportOpenPorts(composite, connected);
}

function reportOpenPorts(
  { report, subAims, outputs, allowsOpenInputs }: AimType,
  connected: ConnectedPorts,
): void {
  const reportInput = allowsOpenInputs ? report.warn : report.error;
  for (const [aim, subAim] of subAims) {
    for (const [name, port] of subAim?.type.inputs ?? []) {
      if (!port || port.entry.IsOptional || connected.has(`${aim}/${name}`)) continue;
      const remedy = `Add a link to it in "Topology", or mark the port "IsOptional".`;
      reportInput(subAim!.path, `${aim}'s required input "${name}" is not connected. ${remedy}`);
    }
  }
  for (const [name, port] of outputs) {
    if (!port || port.entry.IsOptional || connected.has(`/${name}`)) continue;
    report.warn(port.path, `nothing feeds the output "${name}". Add a link to it in "Topology".`);
  }
}
