import { type ArrivalCounter, type InputCheckpoint, InputPort } from '../communication/input-port.js';
import type { Link } from '../communication/link.js';
import { OutputPort } from '../communication/output-port.js';
import type { Wiring } from '../communication/wiring.js';
import { suggest } from '../errors.js';
import type { AimPlan, Checkpoint, Progress } from './protocol.js';

type PortsCheckpoint = Pick<Checkpoint, 'inputs' | 'outputs'>;

function named<Port extends InputPort | OutputPort>(ports: Port[], name: string, direction: string): Port {
  const port = ports.find(({ spec }) => spec.name === name);
  if (port) return port;
  const names = ports.map(({ spec }) => spec.name);
  throw new Error(`the descriptor declares no ${direction} "${name}". ${suggest(String(name), names)}`);
}

/** All the ports of one AIM. */
export class AimPorts {
  readonly inputs: InputPort[];
  readonly outputs: OutputPort[];

  constructor(
    { node, checkpoint, lossyPositions }: AimPlan,
    links: Link[],
    wiring: Wiring,
    count: ArrivalCounter,
  ) {
    this.outputs = node.outputs.map((spec) => {
      const own = links.filter(({ from }) => from.aim === node.name && from.port === spec.name);
      return new OutputPort(spec, own, wiring, checkpoint?.outputs[spec.name]);
    });
    this.inputs = node.inputs.map((spec) => {
      const own = links.filter(({ to }) => to.aim === node.name && to.port === spec.name);
      const restored: InputCheckpoint = { links: {}, ...checkpoint?.inputs[spec.name] };
      for (const { id } of own) {
        const consumed = lossyPositions[id];
        if (consumed !== undefined) restored.links[id] = { consumed, causes: [] };
      }
      return new InputPort(spec, own, wiring, count, restored);
    });
  }

  get isBlocked(): boolean {
    return this.outputs.some((port) => port.isBlocked);
  }

  get isConnected(): boolean {
    return this.outputs.every((port) => port.isConnected);
  }

  input(name: string): InputPort {
    return named(this.inputs, name, 'input');
  }

  output(name: string): OutputPort {
    return named(this.outputs, name, 'output');
  }

  /** The input whose waiting message came first. */
  nextInput(): InputPort | undefined {
    let next: InputPort | undefined;
    for (const port of this.inputs) if (port.nextArrival < (next?.nextArrival ?? Infinity)) next = port;
    return next;
  }

  each(action: (port: InputPort | OutputPort) => void): void {
    this.inputs.forEach(action);
    this.outputs.forEach(action);
  }

  addProgress({ sent, consumed, dropped }: Progress): void {
    for (const port of this.outputs)
      for (const { link, sequence } of port.senders) sent.push(link.id, sequence);
    for (const port of this.inputs)
      for (const end of port.receivers) consumed.push(end.link.id, end.consumed);
    dropped.push(this.inputs.reduce((sum, port) => sum + port.dropped, 0));
  }

  checkpoint(): PortsCheckpoint {
    return {
      inputs: Object.fromEntries(this.inputs.map((port) => [port.spec.name, port.checkpoint()])),
      outputs: Object.fromEntries(this.outputs.map((port) => [port.spec.name, port.checkpoint()])),
    };
  }

  commit({ inputs }: PortsCheckpoint): void {
    for (const port of this.inputs) port.commit(inputs[port.spec.name]!);
  }
}
