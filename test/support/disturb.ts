import { observable } from './spg.js';
import { range, watchRun } from './workflows.js';

export const ENGINES = ['BE', 'PE', 'RE'];
export const TWIN = ['GSE-AI', 'BE-AI', 'PE-AI', 'RE-AI', 'GSEp'].map((name) => `Twin/${name}`);
export const EVERY_AIM = ['Clients', 'Gateway', 'GSE', ...ENGINES, ...TWIN, 'Auditor', 'Scorer'];
export const MATCH = { clock: 'stepped', ticks: 300, network: 'poor' };

/**
 * Plays a match while `interfere` acts on it. The match must complete, with every tick published once and in order.
 */
export async function playWhile({ changes = {}, ...options }, interfere) {
  const set = { ...MATCH, ...options.set };
  const watched = watchRun(observable(changes), { ...options, set });
  const { run, outputs, until, logged } = watched;
  await run.start();
  const untilTick = (tick) => until(() => outputs.length > tick + 1);
  // A stepped match would otherwise race to its end while the new instance loads.
  const swapAt = async (tick, replacement) => {
    await untilTick(tick);
    await run.pause();
    await run.swap(replacement);
    await run.resume();
  };
  await interfere({ ...watched, untilTick, swapAt });
  const { status, error, aims, outputs: last } = await run.result;
  expect([status, error]).toEqual(['completed', undefined]);
  const states = outputs.filter(({ frame }) => frame);
  expect(states.map(({ frame }) => frame.tick)).toEqual(range(set.ticks + 1, -1));
  const restarted = aims.flatMap(({ name, restarts }) => Array(restarts).fill(name)).sort();
  return { summary: last.Summary, aims, states, restarted, logged };
}

/**
 * Each fault is `[tick, ...victims]`: the victims get the signal once that tick's GS is published. The other AIMs
 * share one process, which saves time.
 */
export function disturb(faults, { signal = 'SIGKILL', ...options } = {}) {
  const spared = EVERY_AIM.filter((name) => !faults.flat().includes(name));
  const place = Object.fromEntries(spared.map((name) => [name, 'spared']));
  return playWhile({ bus: 'nats', place, ...options }, async ({ until, untilTick, pidOf }) => {
    const signalledPids = new Set();
    for (const [tick, ...victims] of faults) {
      await untilTick(tick);
      await until(() => victims.every((name) => !signalledPids.has(pidOf(name))));
      for (const pid of victims.map(pidOf)) {
        process.kill(pid, signal);
        signalledPids.add(pid);
      }
    }
  });
}
