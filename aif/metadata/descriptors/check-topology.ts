import { nearest, suggest } from '../../platform/errors.js';
import { type AimType, type DeclaredPort, portSpec } from './aim-type.js';
import { linkMismatch } from './compare-ports.js';

type Side = 'Output' | 'Input';

interface End {
  AIMName: string;
  PortName: string;
}

function endName({ AIMName, PortName }: End): string {
  return AIMName === '' ? `this composite's ${PortName}` : `${AIMName}.${PortName}`;
}

/** Checks a composite's links against its sub-AIMs' ports. */
export function checkTopology(composite: AimType, { hasEveryLink }: { hasEveryLink: boolean }): void {
  const { report, subAims } = composite;
  // A mistyped name counts as the one that it was most likely meant to be, so that one slip gives one error.
  const fed = new Set<string>();

  const notesOf = (...names: string[]): string =>
    [...new Set(names.map((name) => subAims.get(name)?.type.upgradeNote))]
      .map((note) => (note ? ` ${note}` : ''))
      .join('');

  const findPort = (end: End, side: Side, path: string, isSlip = false): DeclaredPort | undefined => {
    const { AIMName, PortName } = end;
    if (AIMName !== '' && !subAims.has(AIMName)) {
      report.error(path, `there is no sub-AIM "${AIMName}". ${suggest(AIMName, subAims.keys())}`);
      const meant = nearest(AIMName, subAims.keys());
      if (meant !== undefined) findPort({ AIMName: meant, PortName }, side, path, true);
      return undefined;
    }
    const owner = AIMName === '' ? composite : subAims.get(AIMName)?.type;
    if (!owner) return undefined;
    // Seen from inside, a composite's own inputs produce and its outputs read.
    const isInput = (side === 'Input') === (AIMName !== '');
    const [ports, opposite] = isInput ? [owner.inputs, owner.outputs] : [owner.outputs, owner.inputs];
    const meant = ports.has(PortName) ? PortName : nearest(PortName, ports.keys());
    if (side === 'Input') fed.add(`${AIMName}/${meant}`);
    if (ports.has(PortName) || isSlip) return ports.get(PortName);
    const asLabel =
      composite.shape === 'v3' && AIMName !== '' ? ' Or declare it as a label in "InternalTypes".' : '';
    const hint = opposite.has(PortName)
      ? `It has an ${isInput ? 'output' : 'input'} of that name: "Output" is the producer, and "Input" the reader.`
      : suggest(PortName, ports.keys()) + asLabel;
    report.error(
      path,
      `${AIMName || 'this composite'} has no ${isInput ? 'input' : 'output'} "${PortName}". ${hint}${notesOf(AIMName)}`,
    );
    return undefined;
  };

  const seen = new Map<string, string>();
  for (const { path, entry } of composite.links) {
    const { Output, Input } = entry;
    const from = findPort(Output, 'Output', `${path}.Output`);
    const to = findPort(Input, 'Input', `${path}.Input`);
    const problem = from && to && linkMismatch(portSpec(from), portSpec(to), endName(Output), endName(Input));
    if (problem) report.error(path, problem + notesOf(Output.AIMName, Input.AIMName));
    const id = JSON.stringify([Output.AIMName, Output.PortName, Input.AIMName, Input.PortName]);
    if (seen.has(id)) report.warn(path, `this repeats ${seen.get(id)}, and is ignored.`);
    else seen.set(id, path);
  }
  if (hasEveryLink) reportOpenPorts(composite, fed);
}

function reportOpenPorts({ report, subAims, outputs, allowsOpenInputs }: AimType, fed: Set<string>): void {
  const reportInput = allowsOpenInputs ? report.warn : report.error;
  for (const [aim, subAim] of subAims) {
    for (const [name, port] of subAim?.type.inputs ?? []) {
      if (!port || port.entry.IsOptional || fed.has(`${aim}/${name}`)) continue;
      const remedy = `Add a link to it in "Topology", or mark the port "IsOptional".`;
      reportInput(subAim!.path, `${aim}'s required input "${name}" is not connected. ${remedy}`);
    }
  }
  for (const [name, port] of outputs) {
    if (!port || port.entry.IsOptional || fed.has(`/${name}`)) continue;
    report.warn(port.path, `nothing feeds the output "${name}". Add a link to it in "Topology".`);
  }
}
