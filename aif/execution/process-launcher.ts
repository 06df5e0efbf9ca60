import { createInterface } from 'node:readline';
import { packagePath } from '../paths.js';
import type { Children } from './children.js';
import type { Launcher } from './launcher.js';
import { heapFlags } from './memory.js';
import { lowerPriority } from './priority.js';

/** Runs each worker as a process, which finds the broker and its own identity in its environment. */
export function processLauncher(children: Children, busUrl: string): Launcher {
  return {
    isIsolated: true,
    launch({ run, worker, incarnation }, events, { isLowPriority, memoryBytes, program }) {
      // The worker's name is an argument only so that `ps` shows it.
      const own = [
        ...(memoryBytes ? heapFlags(memoryBytes) : []),
        packagePath('dist/aif/execution/worker-main.js'),
        worker,
      ];
      const child = children.spawn(program?.file ?? process.execPath, program?.args ?? own, {
        ...process.env,
        AIF_BUS_URL: busUrl,
        AIF_RUN: run,
        AIF_WORKER: worker,
        AIF_INCARNATION: String(incarnation),
        AIF_MEMORY_BYTES: memoryBytes?.toString(),
      });
      if (isLowPriority) void lowerPriority(child.process);
      for (const input of [child.process.stdout, child.process.stderr]) {
        createInterface({ input }).on('line', (line) => events.onLine(line));
      }
      let isDismissed = false;
      void child.ended.then((reason) => isDismissed || events.onExit(`its process ${reason}`));
      return {
        pid: child.process.pid ?? 0,
        async kill(graceMs = 0) {
          isDismissed = true;
          child.process.stdin.end();
          const timeout = setTimeout(() => void child.kill(), graceMs);
          await child.ended;
          clearTimeout(timeout);
        },
      };
    },
  };
}
