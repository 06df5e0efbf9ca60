import { createHash } from 'node:crypto';
import { isActor } from './game/entities.js';
import type { RegionState } from './game/game-region.js';
import { GameWorld } from './game/game-world.js';
import { type GameSummary, haveAllArrived, OwnershipCheck } from './game/ownership-check.js';
import { type RegionRecord, regionRecordsOf } from './region-ownership.js';
import { NOT_HELD } from './server.js';
import type { Report, Traffic } from './wire.generated.js';
import type { ShardedWorld } from './world.js';

/** How the servers' copies compare. */
export interface Comparison {
  /** Every server is at rest, and every replica equals its owner's chunk. */
  isSettled: boolean;
  stateHash: string;
  serverHashes: string[];
  /** For each server, the hash of the owners' copies of the chunks that it holds. */
  ownerHashes: string[];
  replicas: { held: number; equal: number };
  /** By region; -1 for one that is between two servers. */
  owners: number[];
  settleTicks: number;
}

export interface ShardsSummary extends Comparison, Partial<GameSummary> {
  ticks: number;
  lateTicks: number;
  chunks: number;
  published: Traffic;
  delivered: Traffic;
  dropped: number;
}

export interface ShardScorerState {
  /** By server, its latest. */
  reports: (Report | undefined)[];
  duplicated: Set<number>;
  /** Once it is made, the servers are told to end. */
  verdict?: Comparison;
}

const HASH_LENGTH = 16;

/** Watches the servers' reports. It takes no part in keeping them alike. */
export class ShardScorer {
  private readonly ownershipCheck: OwnershipCheck | undefined;

  constructor(
    private readonly world: ShardedWorld,
    readonly state: ShardScorerState = {
      reports: world.chunkMap.regions.map(() => undefined),
      duplicated: new Set(),
    },
  ) {
    if (!(world instanceof GameWorld)) return;
    const actors = world.engines.initial.own.filter(isActor).map(({ id }) => id);
    this.ownershipCheck = new OwnershipCheck(actors, state.duplicated);
  }

  get haveAllEnded(): boolean {
    return this.state.reports.every((report) => report?.isOver);
  }

  add(report: Report): void {
    const { reports } = this.state;
    if (report.server >= reports.length) return;
    reports[report.server] = report;
    if (!this.ownershipCheck) return;
    for (const { region, state } of regionRecordsOf(report))
      this.ownershipCheck.add(`${report.server} ${region}`, state as RegionState);
  }

  compare(tick: number): Comparison {
    const { chunkMap, ticks } = this.world;
    const { reports } = this.state;
    const regionRecords = this.regionRecords();
    const owners = chunkMap.regions.map(
      (_, at) => regionRecords.find(({ region }) => region === at)?.server ?? -1,
    );
    const ownerOf = (chunk: number): number => owners[chunkMap.tileOf(chunk).region]!;
    const digestAt = (server: number, chunk: number): number => reports[server]?.digests[chunk] ?? NOT_HELD;
    const ownersDigest = (chunk: number): number => digestAt(ownerOf(chunk), chunk);
    const all = [...chunkMap.chunks.keys()];
    const held = reports.map((_, server) => all.filter((chunk) => digestAt(server, chunk) !== NOT_HELD));
    const matches = held.flatMap((chunks, server) =>
      chunks
        .filter((chunk) => ownerOf(chunk) !== server)
        .map((chunk) => digestAt(server, chunk) === ownersDigest(chunk)),
    );
    const replicas = { held: matches.length, equal: matches.filter(Boolean).length };
    const isAtRest =
      reports.every((report) => report?.isAtRest) &&
      regionRecords.length === owners.length &&
      !owners.includes(-1) &&
      (!this.ownershipCheck || haveAllArrived(this.regionStates()));
    return {
      isSettled: isAtRest && replicas.equal === replicas.held,
      stateHash: this.hash(all, ownersDigest),
      serverHashes: held.map((chunks, server) => this.hash(chunks, (chunk) => digestAt(server, chunk))),
      ownerHashes: held.map((chunks) => this.hash(chunks, ownersDigest)),
      replicas,
      owners,
      settleTicks: Math.max(0, tick - ticks),
    };
  }

  summary(): ShardsSummary {
    const { world, state } = this;
    const tallies = state.reports.flatMap((report) => report?.tally ?? []);
    const total = (pick: (tally: Report['tally']) => number): number =>
      tallies.reduce((sum, each) => sum + pick(each), 0);
    const traffic = (way: 'published' | 'delivered'): Traffic => ({
      messages: total((tally) => tally[way].messages),
      bytes: total((tally) => tally[way].bytes),
    });
    const reached = Math.min(...state.reports.map((report) => report?.tick ?? -1));
    return {
      ticks: Math.min(world.ticks, reached + 1),
      lateTicks: Math.max(0, ...tallies.map(({ lateTicks }) => lateTicks)),
      ...(state.verdict ?? this.compare(reached)),
      chunks: world.chunkMap.chunks.length,
      published: traffic('published'),
      delivered: traffic('delivered'),
      dropped: total(({ dropped }) => dropped),
      ...this.ownershipCheck?.summary([...this.regionStates().values()]),
    };
  }

  /** Why the run has failed, if it has. */
  failure(settleSeconds: number): string | undefined {
    const { isSettled, replicas, handovers } = this.summary();
    if (!isSettled) {
      const found = `${replicas.held - replicas.equal} of ${replicas.held} replicas differ from their owners`;
      const cause = replicas.equal < replicas.held ? found : 'a region or a handover is still on its way';
      return `${settleSeconds} s after the last tick, ${cause}. Mend the network, or raise settleSeconds.`;
    }
    if (!handovers || handovers.lost + handovers.duplicated === 0) return undefined;
    return `handovers lost ${handovers.lost} actors, and duplicated ${handovers.duplicated}.`;
  }

  private regionRecords(): (RegionRecord & { server: number })[] {
    return this.state.reports.flatMap((report, server) =>
      report ? regionRecordsOf(report).map((record) => ({ ...record, server })) : [],
    );
  }

  private regionStates(): Map<number, RegionState> {
    return new Map(this.regionRecords().map(({ region, state }) => [region, state as RegionState]));
  }

  private hash(chunks: number[], digestOf: (chunk: number) => number): string {
    const numbers = chunks.flatMap((chunk) => {
      const { x, z } = this.world.chunkMap.chunks[chunk]!;
      return [x, z, digestOf(chunk)];
    });
    return createHash('sha256').update(numbers.join()).digest('hex').slice(0, HASH_LENGTH);
  }
}
