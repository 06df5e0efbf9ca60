import { createRandom, InputBuffer, LINK_PRESETS, presetLink, traceLink } from '../../netcode/index.js';
import { SimulatedClients } from '../../spg/evaluation/bots/clients.js';
import { layout } from '../support/match.js';
import { range } from '../support/workflows.js';

test('the input buffer keeps the first value for a tick, and nothing out of reach', () => {
  const buffer = new InputBuffer(2, 1);
  const puts = [
    [1, 5, 1],
    [1, 5, 2],
    [2, 5, 3],
    [1, 5 + 512, 4],
    [1, -1, 5],
  ].map(([player, tick, value]) => buffer.put(player, tick, [value], 5));
  expect([puts, buffer.value(1, 5, 0)]).toEqual([[true, false, false, false, false], 1]);
  expect([buffer.ageAt(1, 8, 3), buffer.ageAt(1, 9, 3), buffer.ageAt(0, 5, 3)]).toEqual([
    3,
    undefined,
    undefined,
  ]);
});

test("the input buffer gives a player who does not exist no other player's input", () => {
  const buffer = new InputBuffer(2, 1);
  for (const tick of [4, 5, 6]) for (const player of [0, 1]) buffer.put(player, tick, [1], 5);
  for (const player of [-1, 2, 0.5])
    expect([buffer.has(player, 5), buffer.ageAt(player, 9, 9)]).toEqual([false, undefined]);
});

test.each(['average', 'poor'])('the %s preset has its loss, its bursts and its jitter', (name) => {
  const { latencyMs, jitterMs, lossRatio, burstPackets } = LINK_PRESETS[name];
  const link = presetLink(LINK_PRESETS[name], createRandom(1));
  const delays = range(300_000).map(() => link.delayMs(0));
  const lost = delays.filter((delay) => delay === undefined).length;
  const bursts = delays.filter((delay, at) => delay === undefined && delays[at + 1] !== undefined).length;
  expect(lost / delays.length / lossRatio).toBeCloseTo(1, 1);
  expect(lost / bursts / burstPackets).toBeCloseTo(1, 1);
  expect(
    delays.reduce((max, delay = latencyMs) => Math.max(max, Math.abs(delay - latencyMs)), 0),
  ).toBeCloseTo(jitterMs, 1);
});

test("on a trace, a packet shares the latest sample's fate, with half its round trip", () => {
  const trace = {
    name: 't',
    sendMs: Float64Array.of(1000, 1100, 1200, 1300),
    rttMs: Float64Array.of(40, NaN, 60, 500),
  };
  const link = traceLink(trace, 0);
  expect([0, 99, 100, 250, 399, 400].map((nowMs) => link.delayMs(nowMs))).toEqual([
    20,
    20,
    undefined,
    30,
    250,
    20,
  ]);
  expect([link.typicalDelayMs, traceLink(trace, 0.5).delayMs(0)]).toEqual([30, 30]);
});

test('a client runs ahead by its usual delay, and repeats its last inputs in each packet', () => {
  let sent = 0;
  const link = { typicalDelayMs: 100, delayMs: () => (sent++ === 4 ? undefined : 100) };
  const clients = new SimulatedClients({
    layout,
    players: 1,
    makeLink: () => link,
    redundancy: 3,
    ticks: 10,
  });
  const arrivals = {};
  while (clients.state.tick < 6) {
    const now = clients.state.tick;
    const { arrived, truth } = clients.step((_, tick) => [tick / 16, 0, 0]);
    if (arrived.ticks.length > 0) arrivals[now] = [...arrived.ticks];
    expect(truth?.inputs.columns[0].values[0]).toBe(now < 0 ? undefined : now / 16);
  }
  expect(arrivals).toEqual({ 0: [0], 1: [0, 1], 2: [0, 1, 2], 3: [1, 2, 3], 5: [3, 4, 5] });
});
