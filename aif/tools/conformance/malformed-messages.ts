// Sends an AIM bytes that it cannot decode. An output port checks what it sends, so no ordinary producer can do that.
// Each input therefore gets a second producer, whose type is the input's own with one more byte after it.
import type { PortSpec } from '../../communication/links/output-port.js';
import type { PreparedWorkflow } from '../../control/workflow-run.js';
import { type AimDefinition, defineAim } from '../../execution/aim.js';
import { ProgramAim } from '../../execution/stdio/stdio-aim.js';
import type { StdioSession } from '../../execution/stdio/stdio-session.js';
import { type Graph, WORKFLOW_INPUT } from '../../metadata/graph.js';
import type { SampleMessage } from './samples.js';

/** This byte is never valid in UTF-8, so it also makes a JSON message malformed. */
const TRAILING_BYTE = 0xff;

function malformedPortName(port: string): string {
  return `${port} (garbled)`;
}

function malformedPort(port: PortSpec): PortSpec {
  const fields = [
    { name: 'message', type: port.type },
    { name: 'spare', type: { kind: 'uint8' } as const },
  ];
  return { ...port, name: malformedPortName(port.name), type: { kind: 'struct', fields } };
}

/** Makes one malformed message for each input that has a sample. */
export function malformedMessages(samples: SampleMessage[]): SampleMessage[] {
  const lastOfEach = new Map(samples.map((sample) => [sample.port, sample]));
  return [...lastOfEach.values()].map(({ port, message, key }) => ({
    port: malformedPortName(port),
    message: { message, spare: TRAILING_BYTE },
    key,
  }));
}

/**
 * Adds the producers of malformed messages to a graph. Its stdio programs are hosted in this process, so that the
 * caller can send them raw events: each one's session is added to `programs` when it is set up.
 */
export function withMalformedInputs(graph: Graph): { workflow: PreparedWorkflow; programs: StdioSession[] } {
  const links = graph.links
    .filter(({ from }) => from.aim === WORKFLOW_INPUT)
    .map((link, at) => ({
      ...link,
      id: graph.links.length + at,
      from: { ...link.from, port: malformedPortName(link.from.port) },
    }));
  const programs: StdioSession[] = [];
  const hosted = new Map<string, AimDefinition>();
  for (const node of graph.aims) {
    const { program } = node;
    if (program?.protocol !== 'stdio') continue;
    const definition = defineAim((aim) => {
      const instance = new ProgramAim(aim, node, program);
      programs.push(instance.session);
      return instance.setUp();
    });
    hosted.set(node.name, definition);
  }
  const inputs = [...graph.inputs, ...graph.inputs.map(malformedPort)];
  return { workflow: { graph: { ...graph, inputs, links: [...graph.links, ...links] }, hosted }, programs };
}
