// Each optimization must give the same result as the plain code that it replaces.
import fc from 'fast-check';
import { BurstBuffer } from '../../aif/communication/bus/burst-buffer.js';
import { alignInPlace } from '../../aif/communication/codec/bytes.js';
import { setNeighbourIndexes, SweepIndex } from '../../spg/twin/history/neighbour-index.js';
import { nearestOthers } from '../../spg/twin/history/neighbours.js';
import { SEEDED } from '../support/files.js';

test('the neighbours in a crowd are those of a full search, with ties, absent players and unknown positions', () => {
  const format = { axes: [0, 1], width: 2, timing: { maxGap: 8 } };
  const coordinate = fc.oneof({ weight: 20, arbitrary: fc.integer({ min: -4, max: 4 }) }, fc.constant(NaN));
  const players = fc.array(fc.tuple(coordinate, coordinate, fc.constantFrom(0, 15, 20, 20, 25)), {
    minLength: 16,
    maxLength: 60,
  });
  fc.assert(
    fc.property(players, fc.integer({ min: 1, max: 4 }), (rows, count) => {
      const plain = rows.map(([x, y, tick], at) => {
        return { player: String(at), length: 1, ticks: Float64Array.of(tick), cells: Float32Array.of(x, y) };
      });
      const crowd = [...plain];
      setNeighbourIndexes(crowd, (tick) => new SweepIndex(format, crowd, tick));
      const search = (match) =>
        match.map((track) =>
          nearestOthers(format, { track, row: 0, match }, count).map((near) => near.track.player),
        );
      expect(search(crowd)).toEqual(search(plain));
    }),
    SEEDED,
  );
});

test('a message is aligned in place only if it has its buffer to itself, and the bytes after it are kept', () => {
  for (const [spare, isInPlace] of [
    [64, true],
    [9000, false],
  ]) {
    for (let offset = 0; offset < 16; offset++) {
      const chunk = Uint8Array.from({ length: Buffer.poolSize + 1 + spare }, (_, at) => at % 251);
      const before = chunk.slice();
      const end = offset + Buffer.poolSize + 1;
      const aligned = alignInPlace(chunk.subarray(offset, end));
      expect({
        offset,
        misalignment: aligned.byteOffset % 8,
        isInPlace: aligned.buffer === chunk.buffer,
      }).toEqual({ offset, misalignment: 0, isInPlace });
      expect(Buffer.compare(aligned, before.subarray(offset, end))).toBe(0);
      expect(Buffer.compare(chunk.subarray(end), before.subarray(end))).toBe(0);
    }
  }
});

describe('the burst buffer', () => {
  const publish = (gapsMs) => {
    const sent = [];
    let nowMs = 0;
    const buffer = new BurstBuffer(
      (subject) => sent.push(Number(subject)),
      () => nowMs,
    );
    gapsMs.forEach((gapMs, at) => {
      nowMs += gapMs;
      buffer.publish(String(at), new Uint8Array());
    });
    return sent;
  };

  test('holds a burst for one turn, and keeps its order', async () => {
    const sent = publish(Array(100).fill(0.01));
    expect(sent).toHaveLength(16);
    await new Promise(setImmediate);
    expect(sent).toEqual([...Array(100).keys()]);
  });

  test('holds nothing once slow work comes between the messages', () => {
    expect(publish(Array(100).fill(1))).toHaveLength(100);
    expect(publish([...Array(100).fill(0.01), 1, 1])).toEqual([...Array(102).keys()]);
  });
});
