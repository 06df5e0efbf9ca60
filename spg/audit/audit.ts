import { openResource } from '../../aif/sdk/tools.js';
import { counted } from '../evaluation/wording.js';
import type { Layout } from '../game/layout.generated.js';
import type { BackendChoice } from '../learning/backend.js';
import { isRecordingPath, openLayout, openRecording } from '../recordings/open-recording.js';
import { auditMatch, auditTrace, type MatchOptions } from './audit-match.js';
import type { Detector } from './detector.js';
import { LAYERS } from './dossier.js';
import { lacksDetector, openDetector } from './open-detector.js';
import { areaUnderCurve, peopleOf } from './ranking.js';
import type { Audit, LabelCheck, PlayerAudit } from './result.js';

export interface AuditOptions extends MatchOptions {
  /** A recording's folder, or a trace of a match. */
  source: string;
  /** A model folder. */
  model: string;
  backend?: BackendChoice;
  onProgress?: (share: number) => void;
}

/** A player with less real play has hardly been judged. */
const FEWEST_SECONDS = 5;
/** Where more than this share of many unlabelled players is flagged, the model is the likelier culprit. */
const CROWD = { share: 0.5, players: 4 };

export function checkLabels(players: PlayerAudit[]): LabelCheck | null {
  const tally = (isLabelled: boolean): LabelCheck['honest'] => {
    const own = players.filter(({ label }) => (label !== undefined) === isLabelled);
    return { players: own.length, flagged: own.filter(({ flagged }) => flagged).length };
  };
  const people = peopleOf(players.map(({ player }) => player));
  const ranked = players.map(({ score, label }, at) => ({
    score,
    isLabelled: label !== undefined,
    group: people[at]!,
  }));
  const labelled = tally(true);
  return labelled.players > 0 ? { honest: tally(false), labelled, auc: areaUnderCurve(ranked) } : null;
}

function notesOn(players: PlayerAudit[], needsInput: boolean): string[] {
  const unjudged = players.filter(({ seconds }) => seconds < FEWEST_SECONDS).length;
  const unlabelled = players.filter(({ label }) => label === undefined);
  const flagged = unlabelled.filter((player) => player.flagged).length;
  const notes = [
    unjudged > 0 &&
      `${counted(unjudged, 'player')} had under ${FEWEST_SECONDS} s of real play, so a low score says little.${needsInput ? ' A row with no input is never evidence.' : ''}`,
    flagged >= CROWD.players &&
      flagged > CROWD.share * unlabelled.length &&
      'Most players are flagged. Check that the model was trained on this version of the game, and on players like these.',
  ];
  return notes.filter((note) => note !== false);
}

async function auditRecording(
  options: AuditOptions,
  open: (layout: Layout) => Promise<Detector>,
): Promise<{ layout: Layout; players: PlayerAudit[] }> {
  const { source, signal, onWarning, onProgress } = options;
  // Reading a recording may take minutes, so the model is checked first.
  const detector = await open(await openLayout(source));
  const recording = await openRecording(source, { signal, onWarning });
  const { layout, matches } = recording;
  try {
    const players: PlayerAudit[] = [];
    for (const [at, entry] of matches.entries()) {
      for (const player of await auditMatch(detector, layout, await entry.load(), options))
        players.push(player);
      onProgress?.((at + 1) / matches.length);
    }
    return { layout, players };
  } finally {
    await recording.close();
  }
}

export async function auditPlay(options: AuditOptions): Promise<Audit> {
  const { source, model, backend = 'auto' } = options;
  const folder = await openResource(model);
  let detector: Detector | undefined;
  const open = async (layout: Layout): Promise<Detector> => {
    detector = await openDetector(folder, { layout, backend });
    if (!detector) throw lacksDetector(folder);
    return detector;
  };
  try {
    const isRecording = isRecordingPath(source);
    const { layout, players } = await (isRecording
      ? auditRecording(options, open)
      : auditTrace(source, open, options));
    const { version, manifest } = detector!;
    const layers = LAYERS.filter((layer) => (layer === 'rules' ? !isRecording : manifest[layer]));
    return {
      source,
      game: layout.name ?? null,
      tickRate: layout.tickRate,
      model: { path: model, version, falseAlarmHours: manifest.falseAlarmHours, layers },
      players: players.toSorted((a, b) => b.score - a.score),
      labels: checkLabels(players),
      notes: notesOn(players, manifest.cadence.needsInput),
    };
  } finally {
    detector?.networks?.close();
  }
}
