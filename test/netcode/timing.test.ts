import { ClockSync, createRandom, JitterBuffer } from '../../netcode/index.js';
import { range } from '../support/workflows.js';

describe('the jitter buffer', () => {
  /** A state every 10 ms, sampled each millisecond. Gives each second's delay, and how often it ran dry. */
  function play(jitters) {
    const buffer = new JitterBuffer({ intervalMs: 10 });
    const random = createRandom(1);
    const arrivals = new Map();
    for (const sentMs of range(100 * jitters.length).map((at) => 10 * at)) {
      const atMs = sentMs + 40 + Math.floor(jitters[Math.floor(sentMs / 1000)] * random());
      arrivals.set(atMs, [...(arrivals.get(atMs) ?? []), sentMs]);
    }
    let shownMs = -Infinity;
    let ranBack = 0;
    return jitters.map((_, second) => {
      let dry = 0;
      for (const nowMs of range(1000, 1000 * second)) {
        for (const sentMs of arrivals.get(nowMs) ?? []) buffer.push(sentMs, sentMs, nowMs);
        const { share, timeMs } = buffer.sample(nowMs) ?? {};
        if (timeMs === undefined) continue;
        if (share > 1) dry++;
        if (timeMs < shownMs) ranBack++;
        shownMs = timeMs;
      }
      return { delayMs: buffer.delayMs, dry, ranBack };
    });
  }

  test('grows with the jitter and shrinks again, seldom runs dry, and never runs back', () => {
    const seconds = play([0, 0, 80, 80, 80, 80, 0, 0, 0, 0]);
    expect([seconds[1], seconds[9]]).toEqual(Array(2).fill({ delayMs: 10, dry: 0, ranBack: 0 }));
    expect(seconds[5].delayMs).toBeGreaterThan(50);
    expect(seconds[5].dry).toBeLessThan(50);
  });

  test('takes states in any order', () => {
    const buffer = new JitterBuffer({ intervalMs: 10 });
    expect(buffer.sample(0)).toBeUndefined();
    for (const sentMs of [0, 20, 10]) buffer.push(sentMs, `at ${sentMs}`, 20);
    expect(buffer.sample(45)).toEqual({ timeMs: 15, from: 'at 10', to: 'at 20', share: 0.5 });
  });
});

describe('clock synchronisation', () => {
  const ping = (clock, sentMs, upMs, downMs, offsetMs = 5000) =>
    clock.add(sentMs, sentMs + upMs + offsetMs, sentMs + upMs + downMs);

  test('trusts the fastest ping, which no queue has held up', () => {
    const clock = new ClockSync();
    expect(clock.serverMs(0)).toBeUndefined();
    [90, 20, 200].forEach((upMs, at) => ping(clock, 500 * at, upMs, 20));
    expect([clock.serverMs(2000), clock.roundTripMs()]).toEqual([7000, 110]);
  });

  test('takes a small correction slowly, and a pause of the server at once', () => {
    const clock = new ClockSync();
    ping(clock, 0, 60, 20);
    expect(clock.serverMs(100)).toBe(5120);
    ping(clock, 100, 20, 20);
    expect([200, 1000].map((nowMs) => clock.serverMs(nowMs))).toEqual([5215, 6000]);
    ping(clock, 1000, 30, 30, 2000);
    expect(clock.serverMs(1100)).toBe(3100);
  });
});
