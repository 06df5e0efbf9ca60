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

/** The worker that runs inside the controller, and hosts the controller's own AIMs. */
export const CONTROLLER_WORKER = '(controller)';
const RECORDER = '(recorder)';
const SECRET_READER = '(secrets)';
/** The controller's own AIMs that read ports. */
export const CONTROLLER_READERS = [WORKFLOW_OUTPUT, RECORDER, SECRET_READER];
/** The recorder's queue is deep, so that writing a chunk does not hold the run up. */
const RECORDER_DEPTH = 1024;

export type OutputHandler = (port: PortSpec, message: unknown, info: MessageInfo) => void | Promise<void>;

/** `port` is an AIM's output, as `AIM.PORT`. */
export type SecretHandler = (port: string, message: unknown) => void;

/** The graph node of an AIM that the controller hosts. */
export function controllerNode(name: string, ports: Partial<Pick<AimNode, 'inputs' | 'outputs'>>): AimNode {
  return {
    name,
    worker: CONTROLLER_WORKER,
    replica: { index: 0, count: 1 },
    params: {},
    resources: {},
    inputs: [],
    outputs: [],
    restartLimit: 0,
    onDegraded: 'StopModule',
    isLowPriority: false,
    ...ports,
  };
}

function losslessInput(spec: PortSpec, depth: number): InputPortSpec {
  return { ...spec, depth, overflow: 'Block' };
}

function outputsOf(aims: AimNode[]): { aim: string; spec: PortSpec }[] {
  return aims.flatMap(({ name, outputs }) => outputs.map((spec) => ({ aim: name, spec })));
}

interface BoundaryOptions {
  trace?: TraceWriter;
  /** AIMs of the graph that run in the controller, with these definitions. */
  hosted?: Map<string, HostedDefinition>;
  onOutput?: OutputHandler;
  onSecret?: SecretHandler;
}

/**
 * Connects a workflow to its host. The workflow's own ports, the recorder and the reader of secrets are AIMs that the
 * controller hosts, so they get the same delivery, back-pressure and accounting as any other.
 */
export class Boundary {
  /** The graph's AIMs and links, with the controller's added. */
  readonly aims: AimNode[];
  readonly links: Link[];
  /** The last message on each of the workflow's outputs. */
  readonly outputs = new Map<string, unknown>();

  private readonly definitions: Map<string, HostedDefinition>;
  private input: Aim | undefined;

  constructor(graph: Graph, { trace, hosted = new Map(), onOutput, onSecret }: BoundaryOptions) {
    this.definitions = new Map(hosted);
    const inputs = graph.outputs.map((spec) => losslessInput(spec, DEFAULT_DEPTH));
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
    if (onSecret) this.addSecretReader(graph, onSecret);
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
      ports.forEach(({ spec }, index) =>
        aim.on(String(index), (bytes, info) => trace.write(spec, info, bytes as Uint8Array)),
      );
    });
    this.definitions.set(RECORDER, { ...recorder, takesBytes: true });
  }

  /** Reads every secret output. If the workflow leaves one unconnected, this is the user's only way to see it. */
  private addSecretReader(graph: Graph, onSecret: SecretHandler): void {
    const ports = outputsOf(graph.aims).filter(({ spec }) => spec.isSecret);
    if (ports.length === 0) return;
    this.addReader(SECRET_READER, ports, DEFAULT_DEPTH);
    const secretReader = defineAim((aim) => {
      ports.forEach((port, index) =>
        aim.on(String(index), (message) => onSecret(`${port.aim}.${port.spec.name}`, message)),
      );
    });
    this.definitions.set(SECRET_READER, secretReader);
  }

  /** Adds an AIM that reads all of `ports`. Each of its inputs is named by the port's index in that list. */
  private addReader(name: string, ports: { aim: string; spec: PortSpec }[], depth: number): void {
    const inputs = ports.map(({ aim, spec }, index) => {
      const to = { aim: name, port: String(index) };
      this.links.push({
        id: this.links.length,
        from: { aim, port: spec.name },
        to,
        isLossless: true,
        window: depth,
      });
      return losslessInput({ ...spec, name: to.port }, depth);
    });
    this.aims.push(controllerNode(name, { inputs }));
  }
}
