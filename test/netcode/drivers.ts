// Drives each part of the library as a game would, at 60 steps a second.
import {
  ClientPrediction,
  ClockSync,
  Converger,
  createRandom,
  deadReckon,
  extrapolate,
  HISTORY_UPDATES,
  InputBuffer,
  JitterBuffer,
  LINK_PRESETS,
  LocalLag,
  presetLink,
  rewind,
  ThresholdSender,
  traceLink,
  trustedLag,
} from '../../netcode/index.js';
import { Slew } from '../../netcode/slew.js';

export const STEP_MS = 1000 / 60;

/** One step's input. Any part of it may be faulty. */
export interface StepInput {
  /** The true count of steps, which no fault changes. */
  step: number;
  localMs: number;
  senderMs: number;
  /** It is `[step, 5]` when there is no fault. */
  position: number[];
}

export interface Driver {
  feed(input: StepInput): void;
  /** Checks the output against the truth, at the last input that was fed. */
  check(input: StepInput): void;
}

/** No whole millisecond lies at this edge between two ticks, so rounding never gives one tick twice. */
const tickOf = (ms: number) => Math.floor(ms / STEP_MS + 0.01);
const near = (values: number[]) => values.map((value) => expect.closeTo(value, 1));

/** Ignores the `RangeError` with which the library refuses a bad call. */
function unlessRefused(call: () => unknown): void {
  try {
    call();
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
}

function jitterBuffer(): Driver {
  const buffer = new JitterBuffer<number>({ intervalMs: STEP_MS });
  return {
    feed({ step, localMs, senderMs }) {
      buffer.push(senderMs, step, localMs);
      buffer.sample(localMs);
    },
    check({ step, localMs, senderMs }) {
      const { from, to, share, timeMs } = buffer.sample(localMs)!;
      expect(share).toBeLessThanOrEqual(1);
      expect(senderMs - timeMs).toBeLessThanOrEqual(250 + STEP_MS);
      expect(from + share * (to - from)).toBeCloseTo(step - (senderMs - timeMs) / STEP_MS, 1);
    },
  };
}

function clockSync(): Driver {
  const clock = new ClockSync();
  let oddPings = 0;
  return {
    feed({ step, localMs, senderMs, position }) {
      const roundTripMs = 16 * (position[1] ?? NaN);
      if (step % 6 === 0) clock.add(localMs - roundTripMs, senderMs - 40, localMs);
      if (step % 6 === 0 && roundTripMs >= 0 && roundTripMs < 80) oddPings++;
      clock.serverMs(localMs);
    },
    check({ localMs, senderMs }) {
      // Two pings that seem quicker than the rest are trusted, and can be off by half of the others' round trip.
      expect(Math.abs(clock.serverMs(localMs)! - senderMs)).toBeLessThanOrEqual(oddPings > 1 ? 42 : 2);
      expect(clock.roundTripMs()).toBeCloseTo(80, 1);
    },
  };
}

function converger(method: 'line' | 'hermite'): Driver {
  const subject = new Converger({ method, duration: 150 });
  return {
    feed({ step, localMs, position }) {
      subject.correct(
        { position, velocity: position },
        { position: [step, 5], velocity: [step, 5] },
        localMs,
      );
      subject.shown(position, localMs);
    },
    check: ({ localMs, position }) => expect(subject.shown(position, localMs)).toEqual(position),
  };
}

function inputBuffer(): Driver {
  const buffer = new InputBuffer(2, 2);
  return {
    feed(input) {
      const tick = tickOf(input.senderMs);
      buffer.put(0, tick + 2, input.position, tick);
      buffer.put(input.position[1]! - 4, tickOf(input.localMs), input.position, tick);
      buffer.ageAt(0, tick, input.position[0]!);
    },
    check(input) {
      const tick = tickOf(input.senderMs);
      expect([buffer.ageAt(0, tick, 30), buffer.value(0, tick, 0), buffer.value(0, tick, 1)]).toEqual([
        0,
        input.step - 2,
        5,
      ]);
      const restored = new InputBuffer(2, 2);
      restored.restore(buffer.snapshot(tick));
      expect(restored.value(0, tick + 2, 0)).toBe(input.step);
    },
  };
}

function clientPrediction(): Driver {
  const client = new ClientPrediction<number[], number>([], (done, action) => [...done, action]);
  return {
    feed({ step, localMs, senderMs, position }) {
      unlessRefused(() => client.act(position[0]!, tickOf(localMs)));
      // A healthy server repeats the client's own numbers, whatever its clock says.
      client.reconcile([step - 3], position[1] === 5 ? tickOf(localMs) - 3 : tickOf(senderMs));
    },
    check: ({ step }) => expect(client.state).toEqual([step - 3, step - 2, step - 1, step]),
  };
}

function localLag(): Driver {
  const peer = new LocalLag<number[], number>(
    [],
    (done, action) => [...done.slice(-2), action],
    5.5 * STEP_MS,
  );
  return {
    feed({ step, localMs, position }) {
      peer.add({ time: localMs, peer: 0, action: step });
      if (!(Math.abs(position[0]!) < 1e6)) peer.add({ time: position[0]!, peer: 1, action: -1 });
      peer.advance(localMs);
    },
    check: ({ step }) => expect(peer.state).toEqual([step - 8, step - 7, step - 6]),
  };
}

function thresholdSender(order: 1 | 2): Driver {
  const sender = new ThresholdSender({ order, threshold: 0.01 });
  let known;
  return {
    feed: ({ senderMs, position }) => void (known = sender.offer({ time: senderMs, position }) ?? known),
    check: ({ step, senderMs }) =>
      expect(extrapolate(known, senderMs + STEP_MS)).toEqual(near([step + 1, 5])),
  };
}

function deadReckoning(order: 1 | 2): Driver {
  let updates = [];
  return {
    feed({ senderMs, position }) {
      updates = [...updates, { time: senderMs, position }].slice(-2 * HISTORY_UPDATES);
      unlessRefused(() => deadReckon(updates, senderMs, order));
    },
    check: ({ step, senderMs }) =>
      expect(deadReckon(updates, senderMs + 2 * STEP_MS, order)).toEqual(near([step + 2, 5])),
  };
}

function lagCompensation(): Driver {
  const history = [];
  const limits = { window: 500, tolerance: 200 };
  return {
    feed({ localMs, senderMs, position }) {
      history.push({ time: localMs, position });
      const lag = trustedLag(senderMs, position[0]!, limits);
      if (!(lag >= 0 && lag <= limits.window)) throw new Error(`a lag of ${lag}`);
    },
    check: ({ step, localMs }) =>
      expect(rewind(history, localMs - 6.5 * STEP_MS)).toEqual(near([step - 6.5, 5])),
  };
}

function slew(): Driver {
  const subject = new Slew(0.1, 90);
  return {
    feed: ({ localMs, position }) => void subject.towards(position[1]!, localMs),
    check: ({ localMs }) => expect(subject.towards(5, localMs)).toBe(5),
  };
}

function links(): Driver {
  const trace = { name: 't', sendMs: Float64Array.of(0, 70, 140), rttMs: Float64Array.of(40, NaN, 60) };
  const traced = traceLink(trace, 0);
  const preset = presetLink(LINK_PRESETS.perfect, createRandom(1));
  return {
    feed: ({ localMs }) => [traced, preset].forEach((link) => link.delayMs(localMs)),
    check: ({ localMs }) =>
      expect([traced.delayMs(localMs), preset.delayMs(localMs)]).toEqual([
        traceLink(trace, 0).delayMs(localMs),
        0,
      ]),
  };
}

export const DRIVERS: Record<string, () => Driver> = {
  JitterBuffer: jitterBuffer,
  ClockSync: clockSync,
  'Converger by line': () => converger('line'),
  'Converger by hermite': () => converger('hermite'),
  InputBuffer: inputBuffer,
  ClientPrediction: clientPrediction,
  LocalLag: localLag,
  'ThresholdSender of order 1': () => thresholdSender(1),
  'ThresholdSender of order 2': () => thresholdSender(2),
  'deadReckon of order 1': () => deadReckoning(1),
  'deadReckon of order 2': () => deadReckoning(2),
  'lag compensation': lagCompensation,
  Slew: slew,
  'the link models': links,
};
