import type { Bus } from '../communication/bus.js';
import { MemoryBus } from '../communication/memory-bus.js';
import { InputError, messageOf, RunError, suggest } from '../errors.js';
import { Children } from '../execution/children.js';
import { inlineLauncher } from '../execution/inline-launcher.js';
import type { Launcher } from '../execution/launcher.js';
import { processLauncher } from '../execution/process-launcher.js';
import { findNatsServer, HOW_TO_GET_BROKER, startBroker } from './broker.js';

/** A run's bus, and the way its workers are started. */
export interface Transport {
  kind: 'nats' | 'inline';
  bus: Bus;
  launcher: Launcher;
  /** Ends every process that the run started. */
  close(): Promise<void>;
}

export interface TransportEvents {
  onWarning(message: string): void;
  onBrokerExit(reason: string): void;
}

const BUS_NAMES = ['auto', 'nats', 'inline'];

export function checkBusChoice(choice: string): void {
  if (BUS_NAMES.includes(choice) || (/^(nats|tls):\/\//.test(choice) && URL.canParse(choice))) return;
  throw new InputError(
    `--bus: "${choice}" is neither a bus nor a nats:// URL. ${suggest(choice, BUS_NAMES)}`,
  );
}

function openInline(): Transport {
  const bus = new MemoryBus();
  return { kind: 'inline', bus, launcher: inlineLauncher(bus), close: () => bus.close() };
}

async function openNats(children: Children, url: string): Promise<Transport> {
  // Most commands need no broker, and its client is slow to load.
  const { NatsBus } = await import('../communication/nats-bus.js');
  const bus = await NatsBus.connect(url, 'aif controller').catch((error: unknown) => {
    const remedy = 'Check that it is running, or use --bus nats to have one started.';
    throw new RunError(`cannot reach a NATS server at ${new URL(url).host}: ${messageOf(error)}. ${remedy}`);
  });
  return {
    kind: 'nats',
    bus,
    launcher: processLauncher(children, url),
    async close() {
      await bus.close();
      await children.close();
    },
  };
}

/** `choice` is `auto`, `nats`, `inline`, or the URL of a running NATS server. */
export async function openTransport(choice: string, events: TransportEvents): Promise<Transport> {
  if (choice === 'inline') return openInline();
  const children = new Children();
  try {
    if (!BUS_NAMES.includes(choice)) return await openNats(children, choice);
    const executable = findNatsServer();
    if (executable === undefined) throw new RunError('nats-server was not found.');
    const { url, child } = await startBroker(children, executable);
    const transport = await openNats(children, url);
    void child.ended.then((reason) => events.onBrokerExit(reason));
    return transport;
  } catch (error) {
    await children.close();
    if (!BUS_NAMES.includes(choice)) throw error;
    if (choice === 'nats') throw new RunError(`${messageOf(error)} ${HOW_TO_GET_BROKER}`, { cause: error });
    events.onWarning(
      `${messageOf(error)} With no broker, every AIM runs in this one process. ${HOW_TO_GET_BROKER}`,
    );
    return openInline();
  }
}
