// The game servers of the sidecar's benchmark. They share its cores, so all that they send is encoded in advance.
import { randomBytes } from 'node:crypto';
import { createConnection, type Socket } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { columnSpecs } from '../../spg/game/columns.js';
import { openSource } from '../../spg/recordings/open-source.js';
import type { RecordedMatch } from '../../spg/recordings/recording.js';
import type { TickRequest } from '../../spg/sidecar/protocol.generated.js';
import { playerRow } from '../sidecar-rows.js';
import { logProgress } from './interleave.js';

export const TICK_MS = 1000 / 60;
/** Each player's rows are withheld for the first `length` of `every` requests, so that the twin has to predict them. */
export const SILENCE = { length: 15, every: 60 };
const PREDICTIONS = Buffer.from('{"version":1,"type":"predictions"');
const READ_BUFFER = Buffer.alloc(64 * 1024);

/** One match's requests as WebSocket frames, end to end. Request `n` lies between `offsets[n]` and the next. */
export interface EncodedMatch {
  frames: Buffer;
  offsets: number[];
}

export interface LoadSize {
  matches: number;
  steps: number;
  /** Asks about every player's next tick, as the clients do by default, and not only about the missing ones. */
  prefetch?: boolean;
}

/** A client's text frame (RFC 6455, 5.2), for up to 65,535 bytes. */
function frameOf(text: string, mask: Buffer): Buffer {
  const payload = Buffer.from(text);
  for (let at = 0; at < payload.length; at++) payload[at]! ^= mask[at & 3]!;
  const { length } = payload;
  const header = length < 126 ? [0x81, 0x80 | length] : [0x81, 0x80 | 126, length >> 8, length & 0xff];
  return Buffer.concat([Buffer.from(header), mask, payload]);
}

/** `lap` counts the earlier matches that had these players. Each begins elsewhere in their play. */
function encodeMatch(
  pair: RecordedMatch,
  columns: ReturnType<typeof columnSpecs>,
  { index, lap, steps, prefetch }: LoadSize & { index: number; lap: number },
): EncodedMatch {
  const { players } = pair;
  const rows = Math.min(...players.map(({ ticks }) => ticks.length));
  const first = (lap * steps) % Math.max(1, rows - steps);
  const asked = prefetch ? { want: players.map(({ player }) => player), ahead: 1 } : {};
  const mask = randomBytes(4);
  const offsets = [0];
  const frames = Array.from({ length: steps }, (_, tick) => {
    // The two primes stagger the silences of different matches and players.
    const present = players.filter((_, at) => (tick + 7 * index + 23 * at) % SILENCE.every >= SILENCE.length);
    const sent = present.map((each) => playerRow(pair, each, (first + tick) % rows, columns));
    const request: TickRequest = {
      version: 1,
      type: 'tick',
      match: `m${index}`,
      tick,
      players: sent,
      ...asked,
    };
    const frame = frameOf(JSON.stringify(request), mask);
    offsets.push(offsets.at(-1)! + frame.length);
    return frame;
  });
  return { frames: Buffer.concat(frames), offsets };
}

/** Cuts a recording or a trace into two-player matches. Its play is used again if there is too little. */
export async function encodeMatches(path: string, size: LoadSize): Promise<EncodedMatch[]> {
  const recording = await openSource(path, { onWarning: logProgress });
  const pairs: RecordedMatch[] = [];
  for (const entry of recording.matches) {
    if (pairs.length >= size.matches) break;
    const match = await entry.load();
    for (let at = 2; at <= match.players.length; at += 2)
      pairs.push({ ...match, players: match.players.slice(at - 2, at) });
  }
  await recording.close();
  if (pairs.length === 0) throw new Error(`${path} has no match of two players or more`);
  const columns = columnSpecs(recording.layout);
  return Array.from({ length: size.matches }, (_, index) => {
    const lap = Math.floor(index / pairs.length);
    return encodeMatch(pairs[index % pairs.length]!, columns, { ...size, index, lap });
  });
}

/**
 * Splits a server's stream into its frames (RFC 6455, 5.2), each of up to 65,535 bytes. Returns what is left of one that
 * is not complete.
 */
function readFrames(bytes: Buffer, onFrame: (isPrediction: boolean) => void): Buffer | undefined {
  let at = 0;
  while (at + 4 <= bytes.length) {
    const isShort = bytes[at + 1]! < 126;
    const start = at + (isShort ? 2 : 4);
    const end = start + (isShort ? bytes[at + 1]! : bytes.readUInt16BE(at + 2));
    if (end > bytes.length) break;
    onFrame(PREDICTIONS.compare(bytes, start, Math.min(end, start + PREDICTIONS.length)) === 0);
    at = end;
  }
  return at < bytes.length ? Buffer.from(bytes.subarray(at)) : undefined;
}

/** A WebSocket with no library and no stream, which would take processor time from the sidecar. */
function connect({ hostname: host, port }: URL, onReply: (isPrediction: boolean) => void): Promise<Socket> {
  return new Promise((resolve, reject) => {
    let isOpen = false;
    let rest: Buffer | undefined;
    const callback = (length: number): boolean => {
      const received = READ_BUFFER.subarray(0, length);
      const bytes = rest ? Buffer.concat([rest, received]) : received;
      if (isOpen) rest = readFrames(bytes, onReply);
      else if ((isOpen = bytes.includes('\r\n\r\n'))) resolve(socket);
      return true;
    };
    const onread = { buffer: READ_BUFFER, callback };
    const socket = createConnection({ host, port: Number(port), noDelay: true, onread }).on('error', reject);
    socket.write(
      `GET / HTTP/1.1\r\nHost: ${host}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n` +
        `Sec-WebSocket-Key: ${randomBytes(16).toString('base64')}\r\n\r\n`,
    );
  });
}

export interface PlayOptions {
  steps: number;
  /** How many connections the matches share. By default, each has its own. */
  connections?: number;
  /** The load ends early once the sidecar is this far behind. */
  maxLagMs: number;
  onStep(step: number): void;
}

/**
 * The matches' ticks are spread evenly, as those of separate servers are. Returns
 * the round trip of each request, step by step. It counts from when the request was due, so a sender that is held up
 * hides no delay. It is infinite for a request that was refused or never answered.
 */
export async function play(
  url: string,
  matches: EncodedMatch[],
  options: PlayOptions,
): Promise<Float64Array> {
  const count = matches.length;
  const roundTripsMs = new Float64Array(options.steps * count).fill(Infinity);
  let sent = 0;
  let answered = 0;
  const { connections = count } = options;
  const sockets = await Promise.all(
    matches.slice(0, connections).map((_, first) => {
      let step = 0;
      let match = first;
      return connect(new URL(url), (isPrediction) => {
        const request = step * count + match;
        if (isPrediction) roundTripsMs[request] = performance.now() - dueMs(request);
        answered++;
        match += connections;
        if (match < count) return;
        match = first;
        step++;
      });
    }),
  );
  const startMs = performance.now();
  const dueMs = (request: number): number => startMs + (request / count) * TICK_MS;
  while (answered < roundTripsMs.length && performance.now() - dueMs(answered) < options.maxLagMs) {
    for (const nowMs = performance.now(); sent < roundTripsMs.length && dueMs(sent) <= nowMs; sent++) {
      const step = Math.floor(sent / count);
      if (sent % count === 0) options.onStep(step);
      const { frames, offsets } = matches[sent % count]!;
      sockets[(sent % count) % connections]!.write(frames.subarray(offsets[step], offsets[step + 1]));
    }
    await setTimeout(1);
  }
  for (const socket of sockets) socket.destroy();
  return roundTripsMs;
}
