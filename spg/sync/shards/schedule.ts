// Parses the parameters `moves` and `cutOff`, which schedule events in a run.
import { InputError } from '../../../aif/sdk/index.js';

/** A region moves to a server at a tick. */
export interface Move {
  region: number;
  server: number;
  tick: number;
}

/**
 * A network partition: the server exchanges no message with any other, from `fromTick` until just before
 * `toTick`.
 */
export interface CutOff {
  server: number;
  fromTick: number;
  toTick: number;
}

export interface RunBounds {
  servers: number;
  ticks: number;
}

interface ParsedEntry {
  numbers: number[];
  expectBelow(limit: number, what: string, value: number): void;
  fail(problem: string): never;
}

function parseEntries(parameter: string, text: string, syntax: RegExp, remedy: string): ParsedEntry[] {
  const written = text.split(',').map((entry) => entry.trim());
  return written.filter(Boolean).map((entry) => {
    const fail = (problem: string): never => {
      throw new InputError(`${parameter}: "${entry}" ${problem}.`);
    };
    const match = syntax.exec(entry) ?? fail(`is not ${remedy}`);
    const expectBelow: ParsedEntry['expectBelow'] = (limit, what, value) => {
      if (value >= limit) fail(`names ${what} ${value}, and this run's are 0 to ${limit - 1}`);
    };
    return { numbers: match.slice(1).map(Number), expectBelow, fail };
  });
}

/** Returns the moves in order of tick. */
export function parseMoves(text: string, { servers, ticks }: RunBounds): Move[] {
  const all = parseEntries('moves', text, /^(\d+):(\d+)@(\d+)$/, 'REGION:SERVER@TICK, such as 0:1@300');
  const moves = all.map((entry) => {
    const [region = 0, server = 0, tick = 0] = entry.numbers;
    entry.expectBelow(servers, 'region', region);
    entry.expectBelow(servers, 'server', server);
    entry.expectBelow(ticks, 'tick', tick);
    return { region, server, tick };
  });
  return moves.sort((a, b) => a.tick - b.tick);
}

export function parseCutOffs(text: string, { servers, ticks }: RunBounds): CutOff[] {
  return parseEntries('cutOff', text, /^(\d+)@(\d+)-(\d+)$/, 'SERVER@FROM-TO, such as 1@200-400').map(
    (entry) => {
      const [server = 0, fromTick = 0, toTick = 0] = entry.numbers;
      entry.expectBelow(servers, 'server', server);
      entry.expectBelow(ticks, 'tick', fromTick);
      if (toTick <= fromTick) entry.fail('must end after it starts');
      return { server, fromTick, toTick };
    },
  );
}
