import type { Envelope } from '../../communication/links/envelope.js';
import { type InputCheckpoint, type InputHandover, InputPort } from '../../communication/links/input-port.js';
import { type OutputHandover, OutputPort } from '../../communication/links/output-port.js';
import type { PortContext } from '../../communication/links/port-context.js';
import { TrafficBuffer } from '../../communication/links/traffic-buffer.js';
import type { AimPlan, Checkpoint, ProgressReport, WorkerPlan } from '../protocol.js';
import { noSuchPort } from './aim-context.js';
import type { AimState } from './tap.js';

type PortsCheckpoint = Pick<Checkpoint, 'inputs' | 'outputs'>;

/** The state of all of an AIM's ports, by port name. */
export interface PortsHandover {
  arrivals: number;
  inputs: Map<string, InputHandover>;
  outputs: Map<string, OutputHandover>;
}

/** What ports need from the worker that hosts their AIM. */
export interface PortsHost extends Pick<PortContext, 'subjects' | 'isLocal' | 'busOf'> {
  plan: WorkerPlan;
}

/** What ports need from the runner of their AIM. */
export interface PortsOwner extends Pick<PortContext, 'wake' | 'warn'> {
  onArrival(envelope: Envelope): void;
}

function findPort<Port extends InputPort | OutputPort>(
  ports: Port[],
  name: string,
  side: 'input' | 'output',
): Port {
  for (const port of ports) if (port.spec.name === name) return port;
  throw noSuchPort(
    name,
    ports.map(({ spec }) => spec),
    side,
  );
}

/** All the ports of one AIM. */
export class AimPorts {
  readonly inputs: InputPort[];
  readonly outputs: OutputPort[];
  readonly traffic = new TrafficBuffer();

  private arrivals = 0;
  private onDelivered: (() => void) | undefined;

  constructor(
    { node, index, incarnation, checkpoint, lossyPositions }: AimPlan,
    host: PortsHost,
    owner: PortsOwner,
  ) {
    const { links, isDurable } = host.plan;
    const context: PortContext = {
      aim: node.name,
      index,
      incarnation,
      isDurable,
      subjects: host.subjects,
      isLocal: (link) => host.isLocal(link),
      busOf: (link) => this.traffic.wrap(host.busOf(link)),
      isHeld: () => this.traffic.isHolding,
      warn: (message) => owner.warn(message),
      wake: () => {
        if (this.onDelivered && this.outputs.every((port) => port.isDelivered)) this.onDelivered();
        owner.wake();
      },
    };
    const countArrival = (envelope: Envelope): number => {
      owner.onArrival(envelope);
      return this.arrivals++;
    };
    this.outputs = node.outputs.map((spec) => {
      const portLinks = links.filter(({ from }) => from.aim === node.name && from.port === spec.name);
      return new OutputPort(spec, portLinks, context, checkpoint?.outputs[spec.name]);
    });
    this.inputs = node.inputs.map((spec) => {
      const portLinks = links.filter(({ to }) => to.aim === node.name && to.port === spec.name);
      const restored: InputCheckpoint = { links: {}, ...checkpoint?.inputs[spec.name] };
      for (const { id } of portLinks) {
        const consumed = lossyPositions[id];
        if (consumed !== undefined) restored.links[id] = { consumed, causes: [] };
      }
      return new InputPort(spec, portLinks, context, countArrival, restored);
    });
  }

  get isBlocked(): boolean {
    for (const port of this.outputs) if (port.isBlocked) return true;
    return false;
  }

  get isIdle(): boolean {
    return !this.traffic.isHolding && !this.isBlocked && this.inputs.every((port) => port.isIdle);
  }

  get isConnected(): boolean {
    return this.outputs.every((port) => port.isConnected);
  }

  input(name: string): InputPort {
    return findPort(this.inputs, name, 'input');
  }

  output(name: string): OutputPort {
    return findPort(this.outputs, name, 'output');
  }

  /** The input whose waiting message came first. */
  nextInput(): InputPort | undefined {
    let next: InputPort | undefined;
    for (const port of this.inputs)
      if (port.queued > 0 && (!next || port.nextArrival < next.nextArrival)) next = port;
    return next;
  }

  each(action: (port: InputPort | OutputPort) => void): void {
    this.inputs.forEach(action);
    this.outputs.forEach(action);
  }

  open(): void {
    this.each((port) => port.open());
  }

  /**
   * Subscribes a replacement to every key, so that it misses nothing, whichever keys the old instance has selected.
   */
  listen(): void {
    for (const port of this.inputs) port.selection = { version: 0, prefixes: [''] };
    this.open();
  }

  maintain(): void {
    for (const port of this.inputs) port.maintain();
    for (const port of this.outputs) port.maintain(this.onDelivered !== undefined);
  }

  /** Resolves when every reader has received all that was sent. */
  async delivered(): Promise<void> {
    if (this.outputs.every((port) => port.isDelivered)) return;
    await new Promise<void>((resolve) => {
      this.onDelivered = resolve;
      this.maintain();
    });
  }

  close(): void {
    this.each((port) => port.close());
  }

  /** Appends the positions of this AIM's links, and its count of dropped messages, to a worker's report. */
  addProgress({ sent, consumed, dropped }: ProgressReport): void {
    for (const port of this.outputs)
      for (const { link, sequence } of port.senders) sent.push(link.id, sequence);
    for (const port of this.inputs)
      for (const receiver of port.receivers) consumed.push(receiver.link.id, receiver.consumed);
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

  lastPayloads(): AimState['lastSent'] {
    return this.outputs.flatMap(({ spec, lastPayload }) => (lastPayload ? [[spec.name, lastPayload]] : []));
  }

  handOver(): PortsHandover {
    return {
      arrivals: this.arrivals,
      inputs: new Map(this.inputs.map((port) => [port.spec.name, port.handOver()])),
      outputs: new Map(this.outputs.map((port) => [port.spec.name, port.handOver()])),
    };
  }

  takeOver({ arrivals, inputs, outputs }: PortsHandover, lastSent: AimState['lastSent']): void {
    this.arrivals = arrivals;
    const payloads = new Map(lastSent);
    for (const [name, state] of inputs) this.input(name).takeOver(state);
    for (const [name, state] of outputs) this.output(name).takeOver(state, payloads.get(name));
  }
}
