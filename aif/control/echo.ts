import { compileCodec } from '../communication/codec/codec.js';
import type { PortSpec } from '../communication/links/output-port.js';
import type { TapBatch } from '../execution/runner/tap.js';
import { type AimNode, WORKFLOW_INPUT, WORKFLOW_OUTPUT } from '../metadata/graph.js';
import { selectAims } from '../metadata/select-aims.js';
import { InputError, isInputError, suggest } from '../platform/errors.js';
import type { Echo, EchoRequest } from './operations.js';

export interface FoundPort {
  aim: string;
  spec: PortSpec;
  isInput: boolean;
}

function portOf({ name: aim, inputs, outputs }: AimNode, name: string, wantsInput: boolean): FoundPort[] {
  const sides = [outputs, inputs].map((ports, at) => {
    return ports.flatMap((spec) => (spec.name === name ? [{ aim, spec, isInput: at === 1 }] : []));
  });
  return wantsInput || sides[0]!.length === 0 ? sides[1]! : sides[0]!;
}

function aimsOrNone(pattern: string, aims: AimNode[]): AimNode[] {
  try {
    return selectAims(pattern, aims);
  } catch (error) {
    if (isInputError(error)) return [];
    throw error;
  }
}

/** The ports that `AIM.PORT` means. Either name may hold dots itself. `nodes` includes the workflow's own two. */
export function findPorts(request: EchoRequest, nodes: AimNode[]): FoundPort[] {
  const ports = portsMeant(request, nodes);
  if (ports.some(({ spec }) => spec.isSecret))
    throw new InputError(
      `"${request.port}" is secret, and is not echoed. "aif ps --secrets" shows its last message.`,
    );
  return ports;
}

function portsMeant({ port, isInput = false }: EchoRequest, nodes: AimNode[]): FoundPort[] {
  if (typeof port !== 'string') throw new InputError('give the port as { port: "AIM.PORT" }.');
  const [input, output] = [WORKFLOW_INPUT, WORKFLOW_OUTPUT].map((name) =>
    nodes.find((node) => node.name === name)!,
  );
  const own = [...(isInput ? [] : portOf(output!, port, true)), ...portOf(input!, port, false)];
  if (own.length > 0) return [own[0]!];
  const aims = nodes.filter(({ name }) => !name.startsWith('('));
  for (const { index } of port.matchAll(/\./g)) {
    const found = aimsOrNone(port.slice(0, index), aims).flatMap((aim) =>
      portOf(aim, port.slice(index + 1), isInput),
    );
    if (found.length > 0) return found;
  }
  const known = [
    ...[...input!.outputs, ...output!.inputs].map(({ name }) => name),
    ...aims.flatMap((aim) => [...aim.outputs, ...aim.inputs].map(({ name }) => `${aim.name}.${name}`)),
  ];
  throw new InputError(
    `there is no ${isInput ? 'input' : 'port'} "${port}". ${suggest(port, new Set(known))}`,
  );
}

/** Turns the batches of a port's tap into calls of a listener. */
export function echoTo(
  { aim, spec }: FoundPort,
  listener: (echo: Echo) => void | Promise<void>,
): (batch: TapBatch) => Promise<void> {
  const { name: port, typeName } = spec;
  const codec = compileCodec(spec.type);
  return async ({ records, skipped }) => {
    for (const record of records) {
      if (!('payload' in record)) continue;
      await listener({
        kind: 'message',
        aim,
        port,
        typeName,
        message: codec.decode(record.payload),
        info: record.info,
      });
    }
    if (skipped > 0) await listener({ kind: 'skipped', aim, port, count: skipped });
  };
}
