import { findNatsServer } from '../../aif/control/broker/broker.js';
import { probeCapacity } from '../../bench/speed/capacity.js';
import { CLIENT_BYTES, measureClientBytes } from '../../bench/speed/client-bytes.js';
import { BenchEnvironment } from '../../bench/speed/environment.js';
import { CAN_MEASURE_MEMORY } from '../../bench/speed/memory-usage.js';
import { measureMessaging } from '../../bench/speed/messaging.js';
import { benchText } from '../../bench/speed/page.js';
import { buildReport, RATIO_KEYS } from '../../bench/speed/report.js';
import { TARGETS, verdictOn } from '../../bench/speed/statistics.js';
import { measureTicks } from '../../bench/speed/ticks.js';

const environment = new BenchEnvironment();
afterAll(() => environment.close());

(findNatsServer() ? test : test.skip)(
  'every part runs at a tiny size, and makes the JSON and the page',
  async () => {
    await environment.open();
    const turns = { warmUps: 0, rounds: 2 };
    const small = { ...turns, players: 4, burst: 50, roundMs: 1, serializers: ['CBOR'], trialRounds: 1 };
    const messaging = await measureMessaging(environment, small);
    // It throws unless the plain loop ends with the worker's state hash.
    const sizes = { ...turns, players: 4, few: 2, many: 8, roundTicks: 5, growthRounds: 2 };
    const ticks = await measureTicks(environment, {}, sizes);
    const probe = await probeCapacity('oneWorker', 2, 60, {});
    const mostPlayers = { processes: 0, oneWorker: 1000, split: 64 };
    const capacity = { size: { ladder: [2], few: 2, ticks: 60 }, mostPlayers, trials: [probe] };
    const sidecar = { sidecarMatches: 256, sidecarFailoverMs: 101, trials: [] };
    const clientBytes = measureClientBytes({
      ...CLIENT_BYTES,
      few: 4,
      many: 8,
      clients: 2,
      seeds: 1,
      ticks: 5,
    });
    const report = JSON.parse(
      JSON.stringify(buildReport({ messaging, ticks, capacity, sidecar, clientBytes })),
    );

    for (const key of RATIO_KEYS) {
      expect(report[key]).toBeGreaterThan(0);
      expect(report.verdicts[key]).toBe(verdictOn(report[key], TARGETS[key]));
    }
    expect(report).toMatchObject({
      version: 1,
      playersAtBest: 1000,
      verdicts: {
        playersInProcesses: 'missed',
        playersAtBest: 'met',
        sidecarMatches: 'met',
        sidecarFailoverMs: 'missed',
      },
      ticks: { timings: { aif: { samples: 10 }, plainLoop: { samples: 10 } } },
    });
    expect(probe.tickDelayMs.median).toBeGreaterThan(0);
    // The controller, the broker and the worker, at the least.
    if (CAN_MEASURE_MEMORY) expect(probe.peak.processes).toBeGreaterThanOrEqual(3);
    const page = benchText(report);
    expect(page).toContain('| 0 | at least 256 | missed | `playersInProcesses` |');
    expect(page).not.toMatch(/NaN|undefined/);
  },
);
