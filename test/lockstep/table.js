// A whole lockstep match in memory, with the stations and the scorer that the AIMs run. A browser loads this file too.
import { GAMES } from '../../games/index.js';
import { LINK_PRESETS, presetLink } from '../../netcode/link-model.js';
import { createRandom } from '../../netcode/random.js';
import { handsOf } from '../../spg/sync/lockstep/input-source.js';
import { ALL, Match, SERVER } from '../../spg/sync/lockstep/match.js';
import { progressOf } from '../../spg/sync/lockstep/progress.js';
import { LockstepScorer } from '../../spg/sync/lockstep/scorer.js';
import { linksTo, Station } from '../../spg/sync/lockstep/simulated-node.js';

export function matchOf({ game = 'pong', seed = 1, ...given } = {}) {
  const terms = {
    topology: 'client-host',
    players: 4,
    ticks: 1200,
    logicRate: 30,
    bufferFrames: 2,
    ...given,
  };
  const definition = GAMES[game] ?? game;
  return new Match(definition.layout, definition.create({ players: terms.players, seed }), terms);
}

export class Table {
  period = 0;
  logs = [];

  /** `optionsOf` adds to a station's options. `carry` may change a packet on its way, or lose it with undefined. */
  constructor({ network = 'average', faults = [], optionsOf, carry, ...settings } = {}) {
    const { seed = 1 } = settings;
    const match = (this.match = matchOf(settings));
    const makeLink = (link, state) =>
      presetLink(LINK_PRESETS[network] ?? network, createRandom(seed, link, state), state);
    const stationOf = (id) => {
      const read = id === SERVER ? undefined : handsOf(match, id);
      return new Station(match, { id, read, faults, linkFrom: linksTo(id, makeLink), ...optionsOf?.(id) });
    };
    this.stations = new Map(match.nodes.map((id) => [id, stationOf(id)]));
    this.carry = carry ?? ((_from, _to, bytes) => bytes);
    const log = (text) => this.logs.push(text);
    this.scorer = new LockstepScorer(match, { info: log, warn: log });
  }

  get nowMs() {
    return this.period * this.match.frameMs;
  }

  node(id) {
    return this.stations.get(id).node;
  }

  played(id) {
    return this.node(id).simulation.latest.frames;
  }

  step() {
    for (const [from, station] of this.stations) {
      for (const { to, bytes } of station.update(this.period)) {
        for (const [id, other] of this.stations) {
          const carried = (to === ALL || to === id) && id !== from && this.carry(from, id, bytes, this);
          if (carried) other.arrive(carried, this.nowMs, 'simulated');
        }
      }
      const progress = this.period % 8 === 0 && progressOf(station);
      if (progress) this.scorer.hear(progress, this.nowMs);
    }
    this.period++;
  }

  /** Up to this tick of the run's clock, as faults count them. */
  playUntil(tick) {
    const { match } = this;
    while ((match.dueFrame(this.nowMs) * match.layout.tickRate) / match.logicRate < tick) this.step();
    return this;
  }

  finish() {
    for (;;) {
      const { isOver, failure } = this.scorer.outcome(this.nowMs);
      if (isOver) return { ...this.scorer.summary(this.nowMs), failure };
      this.step();
    }
  }
}
