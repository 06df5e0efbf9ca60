import { type MessageInfo } from '../communication/links/envelope.js';
import type { InputPortSpec } from '../communication/links/input-port.js';
import type { Link } from '../communication/links/link.js';
import type { PortSpec } from '../communication/links/output-port.js';
import { type Aim, defineAim } from '../execution/aim.js';
import type { HostedDefinition } from '../execution/runner/aim-runner.js';
import { type AimNode, type Graph, WORKFLOW_INPUT, WORKFLOW_OUTPUT } from '../metadata/graph.js';
import { DEFAULT_DEPTH } from '../metadata/resolve/instantiate.js';
import { InputError, messageOf } from '../platform/errors.js';
import type { TraceWriter } from '../storage/trace/trace-writer.js';

/** The worker inside the controller. */
export const CONTROLLER_WORKER = '(controller)';
const RECORDER = '(recorder)';
const CONFIDANT = '(secrets)';
/** The controller's own AIMs that read ports. */
export const CONTROLLER_READERS = [WORKFLOW_OUTPUT, RECORDER, CONFIDANT];
/** Deep, so that writing a chunk does not hold the run up. */
const RECORDER_DEPTH = 1024;

export type OutputHandler = (port: PortSpec, message: unknown, info: MessageInfo) => void | Promise<void>;

/** `port` is an AIM's output, as `AIM.PORT`. */
export type SecretHandler = (port: string, message: unknown) => void;

export function controllerNode(name: string, ports: Partial<Pick<AimNode, 'inputs' | 'outputs'>>): AimNode {
  const replica = { index: 0, count: 1 };
  const policy = { restartLimit: 0, onDegraded: 'StopModule', isLowPriority: false } as const;
  return {
    name,
    worker: CONTROLLER_WORKER,
    replica,
    params: {},
    resources: {},
    inputs: [],
    outputs: [],
    ...policy,
    ...ports,
  };
}

function lossless(spec: PortSpec, depth: number): InputPortSpec {
  return { ...spec, depth, overflow: 'Block' };
}

function outputsOf(aims: AimNode[]): { aim: string; spec: PortSpec }[] {
  return aims.flatMap(({ name, outputs }) => outputs.map((spec) => ({ aim: name, spec })));
}

/**
 * The workflow's own ports and the recorder, as AIMs that the controller hosts. So they get the same delivery,
 * back-pressure and accounting as any other.
 */
export class Boundary {
  readonly aims: AimNode[];
  readonly links: Link[];
  /** The last message on each of the workflow's outputs. */
  readonly outputs = new Map<string, unknown>();

  private readonly definitions: Map<string, HostedDefinition>;
  private input: Aim | undefined;

  constructor(
    graph: Graph,
    onOutput: OutputHandler | undefined,
    trace: TraceWriter | undefined,
    hosted = new Map<string, HostedDefinition>(),
    onSecret?: SecretHandler,
  ) {
    this.definitions = new Map(hosted);
    const inputs = graph.outputs.map((spec) => lossless(spec, DEFAULT_DEPTH));
    this.aims = [
      ...graph.aims.map((aim) =>
        hosted.has(aim.name) ? { ...aim, worker: CONTROLLER_WORKER, restartLimit: 0 } : aim,
      ),
      controllerNode(WORKFLOW_INPUT, { outputs: graph.inputs }),
      controllerNode(WORKFLOW_OUTPUT, { inputs }),
    ];
    this.links = [...graph.links];
    this.definitions.set(
      WORKFLOW_INPUT,
      defineAim((aim) => void (this.input = aim)),
    );
    this.definitions.set(
      WORKFLOW_OUTPUT,
      defineAim((aim) => {
        for (const port of graph.outputs) {
          aim.on(port.name, (message, info) => {
            this.outputs.set(port.name, message);
            return onOutput?.(port, message, info);
          });
        }
      }),
    );
    if (trace) this.addRecorder(trace);
    if (onSecret) this.addConfidant(graph, onSecret);
  }

  definitionOf({ name }: AimNode): HostedDefinition {
    return this.definitions.get(name)!;
  }

  async write(port: string, message: unknown, key: string | undefined): Promise<void> {
    try {
      this.input!.send(port, message, key);
    } catch (error) {
      throw new InputError(messageOf(error), { cause: error });
    }
    await this.input!.writable(port);
  }

  private addRecorder(trace: TraceWriter): void {
    const ports = outputsOf(this.aims).filter(({ spec }) => !spec.isSecret);
    this.addReader(RECORDER, ports, RECORDER_DEPTH);
    const recorder = defineAim((aim) => {
      ports.forEach(({ spec }, at) =>
        aim.on(String(at), (bytes, info) => trace.write(spec, info, bytes as Uint8Array)),
      );
    });
    this.definitions.set(RECORDER, { ...recorder, takesBytes: true });
  }

  /** A secret has no other way to the user if the workflow leaves its port unconnected. */
  private addConfidant(graph: Graph, onSecret: SecretHandler): void {
    const ports = outputsOf(graph.aims).filter(({ spec }) => spec.isSecret);
    if (ports.length === 0) return;
    this.addReader(CONFIDANT, ports, DEFAULT_DEPTH);
    const confidant = defineAim((aim) => {
      ports.forEach((port, at) =>
        aim.on(String(at), (message) => onSecret(`${port.aim}.${port.spec.name}`, message)),
      );
    });
    this.definitions.set(CONFIDANT, confidant);
  }

  /** Its inputs are named by their places in `ports`. */
  private addReader(name: string, ports: { aim: string; spec: PortSpec }[], depth: number): void {
    const inputs = ports.map(({ aim, spec }, at) => {
      const to = { aim: name, port: String(at) };
      this.links.push({
        id: this.links.length,
        from: { aim, port: spec.name },
        to,
        isLossless: true,
        window: depth,
      });
      return lossless({ ...spec, name: to.port }, depth);
    });
    this.aims.push(controllerNode(name, { inputs }));
  }
}
