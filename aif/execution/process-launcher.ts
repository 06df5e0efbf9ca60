import { createInterface } from 'node:readline';
import { packagePath } from '../paths.js';
import type { Children } from './children.js';
import type { Launcher } from './launcher.js';
import { lowerPriority } from './priority.js';

/** Runs each worker as a Node process, which finds the broker and its own identity in its environment. */
export function processLauncher(children: Children, busUrl: string): Launcher {
  return {
    launch({ run, worker, incarnation }, events, { isLowPriority }) {
      // The worker's name is an argument only so that `ps` shows it.
      const child = children.spawn(
        process.execPath,
        [packagePath('dist/aif/execution/worker-main.js'), worker],
        {
          ...process.env,
          AIF_BUS_URL: busUrl,
          AIF_RUN: run,
          AIF_WORKER: worker,
          AIF_INCARNATION: String(incarnation),
        },
      );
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
