import { observable } from './spg.js';
import { range, watchRun } from './workflows.js';

export const ENGINES = ['BE', 'PE', 'RE'];
export const TWIN = ['GSE-AI', 'BE-AI', 'PE-AI', 'RE-AI', 'GSEp'].map((name) => `Twin/${name}`);
export const EVERY_AIM = ['Clients', 'Gateway', 'GSE', ...ENGINES, ...TWIN, 'Auditor', 'Scorer'];
export const MATCH = { clock: 'stepped', ticks: 300, network: 'poor' };

/** Plays a match while `meddle` works on it. The match must complete, with every tick published once and in order. */
export async function playWhile({ changes = {}, ...options }, meddle) {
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
  await meddle({ ...watched, untilTick, swapAt });
  const { status, error, aims, outputs: last } = await run.result;
  expect([status, error]).toEqual(['completed', undefined]);
  const states = outputs.filter(({ frame }) => frame);
  expect(states.map(({ frame }) => frame.tick)).toEqual(range(set.ticks + 1, -1));
  const restarted = aims.flatMap(({ name, restarts }) => Array(restarts).fill(name)).sort();
  return { summary: last.Summary, aims, states, restarted, logged };
}

/** Signals each `[tick, ...victims]` once that tick's GS is out. The other AIMs share a process, which saves time. */
export function disturb(blows, { signal = 'SIGKILL', ...options } = {}) {
  const spared = EVERY_AIM.filter((name) => !blows.flat().includes(name));
  const place = Object.fromEntries(spared.map((name) => [name, 'spared']));
  return playWhile({ bus: 'nats', place, ...options }, async ({ until, untilTick, pidOf }) => {
    const struck = new Set();
    for (const [tick, ...victims] of blows) {
      await untilTick(tick);
      await until(() => victims.every((name) => !struck.has(pidOf(name))));
      for (const pid of victims.map(pidOf)) {
        process.kill(pid, signal);
        struck.add(pid);
      }
    }
  });
}
