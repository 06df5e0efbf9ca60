import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type { PortSpec } from '../../communication/links/output-port.js';
import type { Operations } from '../../control/operations.js';
import type { WorkflowRun } from '../../control/workflow-run.js';
import { InputError, isInputError, messageOf } from '../../platform/errors.js';

interface AddressedMessage {
  port: string;
  message: unknown;
  key?: string;
}

function isUntyped({ type }: PortSpec): boolean {
  return type.kind === 'json' && Object.keys(type.schema).length === 0;
}

function howToAddress(ports: PortSpec[]): string {
  const names = ports.map(({ name }) => name).join(', ');
  return `this workflow needs each line as {"port": NAME, "message": VALUE}, with a "key" if it is keyed. Its inputs are ${names}`;
}

/**
 * With one input that has no keys, a line is the message: as text for a string port, and as JSON for any
 * other. Otherwise a line is JSON that names its port. Returns undefined for a blank line that is to be
 * skipped.
 */
function parseLine(line: string, ports: PortSpec[]): AddressedMessage | undefined {
  const singlePort = ports.length === 1 && !ports[0]!.isKeyed ? ports[0] : undefined;
  if (singlePort?.type.kind === 'string') return { port: singlePort.name, message: line };
  if (line.trim() === '') return undefined;
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch (error) {
    if (singlePort && isUntyped(singlePort)) return { port: singlePort.name, message: line };
    const remedy = singlePort
      ? `${singlePort.name} takes ${singlePort.typeName}, as JSON`
      : howToAddress(ports);
    throw new InputError(`not valid JSON (${messageOf(error)}): ${remedy}`, { cause: error });
  }
  if (singlePort) return { port: singlePort.name, message: value };
  if (typeof (value as Partial<AddressedMessage> | null)?.port === 'string') return value as AddressedMessage;
  throw new InputError(howToAddress(ports));
}

/**
 * Sends each line to the workflow. A bad line throws an `InputError`, after the lines before it have been
 * sent.
 */
export async function feedLines(
  run: Pick<Operations, 'write'>,
  ports: PortSpec[],
  input: Readable,
): Promise<void> {
  let lineNumber = 0;
  try {
    for await (const line of createInterface({ input, crlfDelay: Infinity })) {
      lineNumber++;
      const withoutByteOrderMark = lineNumber === 1 ? line.replace(/^\uFEFF/, '') : line;
      const addressed = parseLine(withoutByteOrderMark, ports);
      if (addressed) await run.write(addressed.port, addressed.message, addressed.key);
    }
  } catch (error) {
    if (!isInputError(error)) throw error;
    throw new InputError(`standard input, line ${lineNumber}: ${messageOf(error)}`, { cause: error });
  }
}

/** Sends each line, and then ends the workflow's input. A bad line ends it early, and is returned as an error. */
export async function feedInput(run: WorkflowRun, input: Readable): Promise<InputError | undefined> {
  try {
    await feedLines(run, run.graph.inputs, input);
    return undefined;
  } catch (error) {
    // Anything else means that the run has ended, and its result says why.
    return isInputError(error) ? (error as InputError) : undefined;
  } finally {
    run.endInput();
  }
}
