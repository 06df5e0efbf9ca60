import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { openResource } from '../../aif/sdk/tools.js';
import { createRandom } from '../../netcode/random.js';
import { auditMatch } from '../../spg/anticheat/audit/audit-match.js';
import { auditAll, type Findings, type Pass } from '../../spg/anticheat/audit/passes.js';
import type { PlayerAudit } from '../../spg/anticheat/audit/result.js';
import type { Detector } from '../../spg/anticheat/detector.js';
import { missingDetectorError, openDetector } from '../../spg/anticheat/open-detector.js';
import { recordedCheat, type RecordedCheatName } from '../../spg/anticheat/simulated-cheats/recorded.js';
import type { Layout } from '../../spg/game/layout.generated.js';
import { openRecording } from '../../spg/recordings/open-recording.js';
import type { PlayerRows, RecordedMatch } from '../../spg/recordings/recording.js';
import { aif } from '../run-commands.js';

export interface Training {
  /** Where the models, and the recordings that the benchmark makes, are kept. */
  folder: string;
  samples: number;
  reuse: boolean;
}

export type Change = (rows: PlayerRows, match: RecordedMatch) => PlayerRows;

/** A change is made to one player in this many at a time. */
const TURNS = 3;

/** Trains a model as a user would, and returns its folder. */
export async function trainModel(
  name: string,
  source: string,
  { folder, samples, reuse }: Training,
): Promise<string> {
  const model = join(folder, name);
  if (!reuse || !existsSync(model))
    await aif('train', source, '--model', model, '--samples', String(samples));
  return model;
}

/** Some matches in memory, which are audited with changes to their players. */
export class TestPlay {
  private constructor(
    readonly detector: Detector,
    readonly layout: Layout,
    readonly matches: RecordedMatch[],
  ) {}

  static async open(model: string, source: string): Promise<TestPlay> {
    const recording = await openRecording(source);
    const matches = await Promise.all(recording.matches.map((entry) => entry.load()));
    await recording.close();
    const { layout } = recording;
    const folder = await openResource(model);
    const detector = await openDetector(folder, { layout });
    if (!detector) throw missingDetectorError(folder);
    return new TestPlay(detector, layout, matches);
  }

  cheat(name: RecordedCheatName, strength?: number): Change {
    return recordedCheat(this.layout, name, strength, createRandom(1), { sample: this.matches });
  }

  /** Does what `aif audit` does with a recording of these matches. */
  audit(matches = this.matches, trustModel = false): Promise<Findings> {
    const pass: Pass = async (detector, options) => {
      const players = [];
      for (const match of matches) players.push(...(await auditMatch(detector, this.layout, match, options)));
      return players;
    };
    return auditAll(this.detector, pass, trustModel);
  }

  /** The matches, with a change to the players whose number, counted through all matches, is chosen. */
  changed(change: Change, isChosen: (player: number) => boolean = () => true): RecordedMatch[] {
    let player = 0;
    return this.matches.map((match) => ({
      ...match,
      players: match.players.map((rows) => (isChosen(player++) ? change(rows, match) : rows)),
    }));
  }

  /** Audits the play several times, with the change on another minority each time, so that every player has it once. */
  async auditInTurns(change: Change): Promise<PlayerAudit[]> {
    const players: PlayerAudit[] = [];
    for (let turn = 0; turn < TURNS; turn++)
      players.push(...(await this.audit(this.changed(change, (player) => player % TURNS === turn))).players);
    return players;
  }
}
