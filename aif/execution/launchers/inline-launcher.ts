import type { Bus } from '../../communication/bus/bus.js';
import { InputError } from '../../platform/errors.js';
import { importAimsInTurn } from '../modules/load-aim.js';
import { Worker, type WorkerOptions } from '../worker/worker.js';
import type { Launcher } from './launcher.js';

/** Runs workers inside the controller's own process. */
export function inlineLauncher(bus: Bus, loadAim: WorkerOptions['loadAim'] = importAimsInTurn()): Launcher {
  return {
    isIsolated: false,
    launch(identity, events, { program, container }) {
      if (container)
        throw new InputError(`it runs in the image ${container.image}, which needs a broker. Use --bus nats`);
      if (program)
        throw new InputError('it speaks the worker protocol itself, which needs a broker. Use --bus nats');
      const logDestination = { write: (line: string): void => events.onLine(line.trimEnd()) };
      const worker = new Worker({ identity, bus, logDestination, loadAim });
      void worker.join();
      return { pid: process.pid, kill: () => Promise.resolve(worker.close()) };
    },
  };
}
