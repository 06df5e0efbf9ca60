// Echo: copying the messages of a port to a listener, as `aif echo` and the dashboard do.
import { compileCodec } from '../communication/codec/codec.js';
import type { PortSpec } from '../communication/links/output-port.js';
import type { TapRequest } from '../execution/runner/tap.js';
import { type AimNode, WORKFLOW_INPUT, WORKFLOW_OUTPUT } from '../metadata/graph.js';
import { selectAims } from '../metadata/select-aims.js';
import { InputError, isInputError, suggest } from '../platform/errors.js';
import type { TapListener } from './directive-store.js';
import type { Echo, EchoRequest } from './operations.js';

type EchoListener = (echo: Echo) => void | Promise<void>;

export type EchoSubscription = [request: EchoRequest, listener: EchoListener];

interface FoundPort {
  aim: string;
  spec: PortSpec;
  isInput: boolean;
}

function findInput({ name: aim, inputs }: AimNode, name: string): FoundPort | undefined {
  const spec = inputs.find((port) => port.name === name);
  return spec && { aim, spec, isInput: true };
}

function findOutput({ name: aim, outputs }: AimNode, name: string): FoundPort | undefined {
  const spec = outputs.find((port) => port.name === name);
  return spec && { aim, spec, isInput: false };
}

function selectAimsOrNone(pattern: string, aims: AimNode[]): AimNode[] {
  try {
    return selectAims(pattern, aims);
  } catch (error) {
    if (isInputError(error)) return [];
    throw error;
  }
}

function resolvePorts({ port, isInput = false }: EchoRequest, nodes: AimNode[]): FoundPort[] {
  if (typeof port !== 'string') throw new InputError('give the port as { port: "AIM.PORT" }.');
  // The workflow's inputs are the outputs of one of the controller's AIMs, and its outputs are the inputs of another.
  const source = nodes.find(({ name }) => name === WORKFLOW_INPUT)!;
  const sink = nodes.find(({ name }) => name === WORKFLOW_OUTPUT)!;
  const workflowPort = (isInput ? undefined : findInput(sink, port)) ?? findOutput(source, port);
  if (workflowPort) return [workflowPort];

  // The names of the controller's AIMs are in parentheses.
  const aims = nodes.filter(({ name }) => !name.startsWith('('));
  // Both an AIM's name and a port's may contain dots, so each dot is tried as the separator.
  for (const { index } of port.matchAll(/\./g)) {
    const portName = port.slice(index + 1);
    const found = selectAimsOrNone(port.slice(0, index), aims).flatMap(
      (aim) => (isInput ? undefined : findOutput(aim, portName)) ?? findInput(aim, portName) ?? [],
    );
    if (found.length > 0) return found;
  }
  const known = [
    ...[...source.outputs, ...sink.inputs].map(({ name }) => name),
    ...aims.flatMap((aim) => [...aim.outputs, ...aim.inputs].map(({ name }) => `${aim.name}.${name}`)),
  ];
  throw new InputError(
    `there is no ${isInput ? 'input' : 'port'} "${port}". ${suggest(port, new Set(known))}`,
  );
}

/** The ports that a request names, one for each replica. `nodes` must include the controller's own AIMs. */
export function findPorts(request: EchoRequest, nodes: AimNode[]): FoundPort[] {
  const ports = resolvePorts(request, nodes);
  if (ports.some(({ spec }) => spec.isSecret))
    throw new InputError(
      `"${request.port}" is secret, and is not echoed. "aif ps --secrets" shows its last message.`,
    );
  return ports;
}

/** The arguments of `DirectiveStore.addTap` for a tap that decodes a port's messages and passes them to `listener`. */
export function createEchoTap(
  { aim, spec, isInput }: FoundPort,
  listener: EchoListener,
): [request: Omit<TapRequest, 'id'>, onBatch: TapListener] {
  const { name: port, typeName } = spec;
  const codec = compileCodec(spec.type);
  const onBatch: TapListener = async ({ records, skipped }) => {
    for (const record of records) {
      if (!('payload' in record)) continue;
      const message = codec.decode(record.payload);
      await listener({ kind: 'message', aim, port, typeName, message, info: record.info });
    }
    if (skipped > 0) await listener({ kind: 'skipped', aim, port, count: skipped });
  };
  return [{ aim, port: { name: port, isInput } }, onBatch];
}
