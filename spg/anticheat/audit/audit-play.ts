import { openResource } from '../../../aif/sdk/tools.js';
import { isRecordingPath, openLayout, openRecording } from '../../recordings/open-recording.js';
import { TracedMatch } from '../../recordings/traces/traced-match.js';
import { sum } from '../../statistics.js';
import { addUnseen, formatUnseen, type UnseenValue } from '../../twin/history/unseen.js';
import type { BackendChoice } from '../../twin/network/backend.js';
import { type SwapOptions, SwappedTwin } from '../../twin/swapped-twin.js';
import { counted, listed } from '../../wording.js';
import { areaUnderCurve, personIds } from '../auc.js';
import type { Detector } from '../detector.js';
import { LAYERS } from '../monitor/player-evidence.js';
import { missingDetectorError, openDetector } from '../open-detector.js';
import { auditMatch, type AuditMatchOptions, auditTrace } from './audit-match.js';
import { type Audit, FEWEST_SECONDS, isJudged, type LabelCheck, type PlayerAudit } from './result.js';
import { SwappedTwinSignals } from './swapped-twin-signals.js';

export interface AuditOptions extends Omit<AuditMatchOptions, 'read'>, SwapOptions {
  /** A recording's folder, or a trace of a match. */
  source: string;
  /** A model folder. */
  model: string;
  backend?: BackendChoice;
  onProgress?: (share: number) => void;
}

/** Where more than this share of many unlabelled players is flagged, the model is the likelier culprit. */
const CROWD = { share: 0.5, players: 4 };

export function checkLabels(players: PlayerAudit[]): LabelCheck | null {
  const tally = (isLabelled: boolean): LabelCheck['honest'] => {
    const own = players.filter(({ label }) => (label !== undefined) === isLabelled);
    return { players: own.length, flagged: own.filter(({ flagged }) => flagged).length };
  };
  const people = personIds(players.map(({ player }) => player));
  const ranked = players.map(({ score, label }, at) => ({
    score,
    isLabelled: label !== undefined,
    group: people[at]!,
  }));
  const labelled = tally(true);
  return labelled.players > 0 ? { honest: tally(false), labelled, auc: areaUnderCurve(ranked) } : null;
}

function notesOn(players: PlayerAudit[], unseen: UnseenValue[]): string[] {
  const unjudged = players.filter((player) => !isJudged(player)).length;
  const unlabelled = players.filter((player) => player.label === undefined && isJudged(player));
  const flagged = unlabelled.filter((player) => player.flagged).length;
  const placeholders = sum(players.map((player) => player.placeholders ?? 0));
  const notes = [
    unjudged > 0 &&
      `${counted(unjudged, 'player')} had under ${FEWEST_SECONDS} s of play that can be evidence, which is too little to judge.`,
    unseen.length > 0 &&
      `Play with a value never seen in training is no evidence: ${formatUnseen(unseen)}. Train on such play to have it judged.`,
    placeholders > 0 &&
      `Set aside ${counted(placeholders, 'row')} in which the position is a placeholder, such as -9999 or all zeros.`,
    flagged >= CROWD.players &&
      flagged > CROWD.share * unlabelled.length &&
      'Most players are flagged. Check that the model was trained on this version of the game, and on players like these.',
  ];
  return notes.filter((note) => note !== false);
}

async function auditRecording(
  source: string,
  detector: Detector,
  options: AuditOptions & AuditMatchOptions,
): Promise<PlayerAudit[]> {
  const { signal, onWarning, onProgress } = options;
  const recording = await openRecording(source, { signal, onWarning });
  const { layout, matches } = recording;
  try {
    const players: PlayerAudit[] = [];
    for (const [at, entry] of matches.entries()) {
      for (const player of await auditMatch(detector, layout, await entry.load(), options))
        players.push(player);
      onProgress?.((at + 1) / matches.length);
    }
    return players;
  } finally {
    await recording.close();
  }
}

type Pass = (
  detector: Detector,
  options: Partial<AuditOptions & AuditMatchOptions>,
) => Promise<PlayerAudit[]>;

/** Goes through the play twice: to learn what is usual with the newcomers, and then to judge. */
async function auditSwapped(
  detector: Detector,
  twin: SwappedTwin,
  pass: Pass,
): Promise<{ players: PlayerAudit[]; note: string }> {
  const reader = new SwappedTwinSignals(detector, twin);
  await pass(detector, { read: (blocks) => reader.survey(blocks), details: false });
  const rebased = reader.rebased();
  const players = await pass(rebased, { read: (blocks) => reader.read(blocks), onWarning: () => {} });
  // The paths there would be those of the model's own twin.
  for (const { excerpt } of players.flatMap(({ flags }) => flags)) if (excerpt) excerpt.predictions = [];
  const used = reader.signals.filter((signal) => rebased.manifest.twin?.norms[signal]);
  const unused = reader.signals.filter((signal) => !used.includes(signal));
  const notes = [
    `${listed(twin.swapped.map((name) => name.toUpperCase()))} came from --swap.`,
    used.length > 0 &&
      `What is usual for ${listed(used)} was measured on this play itself, so most of it must be honest.`,
    unused.length > 0 && `There was too little evidence to use ${listed(unused)}.`,
  ];
  return { players, note: notes.filter(Boolean).join(' ') };
}

export async function auditPlay(options: AuditOptions): Promise<Audit> {
  const { source, model, backend = 'auto' } = options;
  const folder = await openResource(model);
  const isRecording = isRecordingPath(source);
  const layout = await (isRecording ? openLayout(source) : TracedMatch.layoutOf(source));
  // Reading a recording may take minutes, so the model is checked first.
  const detector = await openDetector(folder, { layout, backend });
  if (!detector) throw missingDetectorError(folder);
  let swapped: SwappedTwin | undefined;
  try {
    const pass: Pass = (judge, more) =>
      (isRecording ? auditRecording : auditTrace)(source, judge, { ...options, ...more });
    swapped = await SwappedTwin.start(options);
    const { players, note } = swapped
      ? await auditSwapped(detector, swapped, pass)
      : { players: await pass(detector, {}), note: undefined };
    const { version, manifest } = detector;
    const layers = LAYERS.filter((layer) => (layer === 'rules' ? !isRecording : manifest[layer]));
    const unseen: UnseenValue[] = [];
    for (const value of players.flatMap((player) => player.unseen ?? [])) addUnseen(unseen, value);
    return {
      source,
      game: layout.name ?? null,
      tickRate: layout.tickRate,
      model: {
        path: model,
        version,
        falseAlarmHours: manifest.falseAlarmHours,
        honestMinutes: manifest.twin?.minutes ?? null,
        layers,
      },
      players: players.toSorted((a, b) => b.score - a.score),
      judged: players.filter(isJudged).length,
      unseen,
      labels: checkLabels(players),
      notes: [...notesOn(players, unseen), ...(note ? [note] : [])],
    };
  } finally {
    await swapped?.close();
    detector.twin?.close();
  }
}
