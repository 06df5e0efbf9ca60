import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { compileCodec, openResource, parseType } from '../../../aif/index.js';
import { readPackageJson } from '../../../aif/platform/paths.js';
import { readChanges } from '../../../spg/sync/shards/changes.js';
import { ChunkMap } from '../../../spg/sync/shards/chunk-map.js';
import { Key, messageFrom, wireBytes } from '../../../spg/sync/shards/messages.js';
import { depthFor, pathOf } from '../../../spg/sync/shards/quadtree.js';
import { parseCutOffs, parseMoves } from '../../../spg/sync/shards/schedule.js';
import { folderWith, SEEDED } from '../../support/files.js';
import { range } from '../../support/workflows.js';

const HEADER = 'tick,chunk_x,chunk_z\n';
const QUICK = { ...SEEDED, numRuns: 40 };

async function rowsOf(content) {
  const { positions, ticks, rows } = await readChanges(
    await openResource(join(folderWith({ 'c.csv': content }), 'c.csv')),
  );
  return [...ticks].map((tick, at) => [tick, positions[rows[at]].x, positions[rows[at]].z]);
}

describe('a chunk-change file', () => {
  test.each([
    ['plain', `${HEADER}0,-3,2\n10,4,-5\n`],
    ['packed', gzipSync(`${HEADER}0,-3,2\n10,4,-5`)],
    [
      'from a spreadsheet',
      '\uFEFFMy world\r\n\r\nTick;Chunk X;CHUNK_Z\r\n0;-3;2\r\n;;\r\n10;4.0;\u22125\r\n',
    ],
    [
      'in another order, from a later tick',
      'chunk_z\tnote\ttick\tchunk_x\n-5\ta\t9000000010\t4\n2\tb\t9000000000\t-3\n',
    ],
  ])('is read when it is %s', async (_, content) =>
    expect(await rowsOf(content)).toEqual([
      [0, -3, 2],
      [10, 4, -5],
    ]),
  );

  test('gives back any rows, in order of tick', async () => {
    const rows = fc.array(fc.tuple(fc.nat(1000), fc.integer(), fc.integer()), { minLength: 1 });
    const property = fc.asyncProperty(rows, async (written) => {
      const sorted = written.toSorted((a, b) => a[0] - b[0]);
      expect(await rowsOf(HEADER + written.join('\n'))).toEqual(
        sorted.map(([tick, x, z]) => [tick - sorted[0][0], x, z]),
      );
    });
    await fc.assert(property, QUICK);
  });

  test.each([
    [HEADER, /c\.csv: holds no changes/],
    ['tick,x,chunk_z\n0,1,2', /line 1: there is no column "chunk_x". If "x" holds it/],
    [`${HEADER}0,1,2\n1,1.5,2`, /line 3, column "chunk_x": "1.5" is not a plain whole number/],
    ['tick;chunk_x;chunk_z\n1.000;1;2', /line 2, column "tick": "1.000" is not a plain whole number/],
    [`${HEADER}0,yes,2`, /line 2, column "chunk_x": "yes" is not a plain whole number/],
    [`${HEADER}0,1,`, /line 2, column "chunk_z": the cell is empty/],
    [`${HEADER}-1,1,2`, /line 2, column "tick": -1 is out of range/],
    [`${HEADER}0,1,2147483648`, /line 2, column "chunk_z": 2147483648 is out of range/],
    [`${HEADER}0,1,2\n2000000,1,2`, /line 3, column "tick": ticks 0 to 2000000 span over 2000000/],
  ])('%j is refused', (content, message) =>
    expect(rowsOf(content)).rejects.toMatchObject({
      name: 'InputError',
      message: expect.stringMatching(message),
    }),
  );
});

describe('names', () => {
  test("a chunk's key is its path from the root", () => {
    expect(depthFor([{ x: -4, z: 3 }])).toBe(3);
    expect(Key.chunks(pathOf({ x: -4, z: 3 }, 3))).toBe('chunks/2/2/2');
    expect(Key.chunks(pathOf({ x: 1, z: -1 }, 3))).toBe('chunks/1/2/3');
  });

  test("each chunk is in one region, and a region's nodes cover its tiles and no others", () => {
    const coordinate = fc.oneof(fc.integer({ min: -20, max: 20 }), fc.integer());
    const world = fc.uniqueArray(fc.record({ x: coordinate, z: coordinate }), {
      selector: ({ x, z }) => `${x},${z}`,
      minLength: 1,
      maxLength: 40,
      size: 'max',
    });
    const property = fc.property(
      world,
      fc.integer({ min: 1, max: 16 }),
      fc.constantFrom(1, 4, 16),
      (places, count, side) => {
        const chunkMap = new ChunkMap(places, count, side);
        expect(chunkMap.regions.flat().sort((a, b) => a - b)).toEqual(range(places.length));
        expect(places.map((place) => chunkMap.chunks[chunkMap.find(place)])).toEqual(places);
        const own = chunkMap.tiles.filter(({ region }) => region === 0);
        const nodes = chunkMap.nodesOf(new Set(own));
        expect(chunkMap.tiles.filter(({ path }) => nodes.some((node) => path.startsWith(node)))).toEqual(own);
      },
    );
    fc.assert(property, QUICK);
  });

  test('four regions of a square are the four nodes below the root', () => {
    const square = range(256).map((at) => ({ x: (at % 16) - 8, z: (at >> 4) - 8 }));
    const chunkMap = new ChunkMap(square, 4, 2);
    const nodes = range(4).map((at) =>
      chunkMap.nodesOf(new Set(chunkMap.tiles.filter(({ region }) => region === at))),
    );
    expect(nodes).toEqual([['0'], ['2'], ['1'], ['3']]);
  });
});

test('a message is counted at the size that the runtime gives it', () => {
  const { Type } = readPackageJson('schemas/types/shards.json').Types.find(
    ({ Name }) => Name === 'Shard-Message',
  );
  const codec = compileCodec(parseType(Type));
  const draft = fc.record({
    kind: fc.nat(8),
    chunks: fc.uint32Array(),
    versions: fc.uint32Array(),
    data: fc.array(fc.uint8Array()),
  });
  fc.assert(
    fc.property(
      draft,
      (each) => wireBytes(messageFrom(1, each)) === codec.encode(messageFrom(1, each)).length,
    ),
    SEEDED,
  );
});

test('moves and cut-offs are read, and a bad one is named', () => {
  const bounds = { servers: 3, ticks: 100 };
  expect(parseMoves('0:1@50, 2:0@5', bounds)).toEqual([
    { region: 2, server: 0, tick: 5 },
    { region: 0, server: 1, tick: 50 },
  ]);
  expect(parseCutOffs('1@20-400', bounds)).toEqual([{ server: 1, fromTick: 20, toTick: 400 }]);
  expect(() => parseMoves('0>1', bounds)).toThrow('moves: "0>1" is not REGION:SERVER@TICK');
  expect(() => parseMoves('0:3@5', bounds)).toThrow("names server 3, and this run's are 0 to 2");
  expect(() => parseMoves('0:1@100', bounds)).toThrow('names tick 100');
  expect(() => parseCutOffs('1@20-20', bounds)).toThrow('must end after it starts');
});
