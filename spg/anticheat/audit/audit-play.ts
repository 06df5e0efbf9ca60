// The work of `aif audit`: it opens a recording or a trace, audits each match, and ranks the players.
import { InputError } from '../../../aif/sdk/index.js';
import { openResource } from '../../../aif/sdk/tools.js';
import { isRecordingPath, openLayout, openRecording } from '../../recordings/open-recording.js';
import { TracedMatch } from '../../recordings/traces/traced-match.js';
import { sum } from '../../statistics.js';
import { addUnseen, formatUnseen, type UnseenValue } from '../../twin/history/unseen.js';
import type { BackendChoice } from '../../twin/layers/backend.js';
import { type SwapOptions, SwappedTwin } from '../../twin/swapped-twin.js';
import { counted } from '../../wording.js';
import { areaUnderCurve } from '../auc.js';
import { budgetOf } from '../budget.js';
import type { Detector } from '../detector.js';
import { withVerdicts } from '../moderator-verdicts.js';
import { LAYERS } from '../monitor/player-evidence.js';
import { missingDetectorError, openDetector } from '../open-detector.js';
import { numberPeople } from '../people.js';
import { auditMatch, type AuditMatchOptions, auditTrace } from './audit-match.js';
import { countFlagged, countFlagsByLabel } from './flag-counts.js';
import { auditAll, auditSwapped, type Pass } from './passes.js';
import { type Audit, FEWEST_SECONDS, isJudged, type LabelCheck, type PlayerAudit } from './result.js';

export interface AuditOptions extends Omit<AuditMatchOptions, 'measure' | 'staleness'>, SwapOptions {
  /** A recording's folder, or a trace of a match. */
  source: string;
  /** A model folder. */
  model: string;
  backend?: BackendChoice;
  /** A file of moderators' verdicts, which label the recording's players. They play no part in the scores. */
  verdicts?: string;
  /** Never takes the model for stale, as for a recording of suspects alone. */
  trustModel?: boolean;
  onProgress?: (share: number) => void;
}

/** If over this share of the unlabelled players is flagged, and at least this many, the model is probably wrong. */
const TOO_MANY_FLAGS = { share: 0.5, players: 4 };

/** Compares the scores with the recording's labels, or returns null if no player has one. */
export function checkLabels(players: PlayerAudit[]): LabelCheck | null {
  const { honest, labelled } = countFlagsByLabel(players);
  if (labelled.players === 0) return null;
  const people = numberPeople(players.map(({ player }) => player));
  const scored = players.map(({ score, label }, at) => ({
    score,
    isLabelled: label !== undefined,
    group: people[at]!,
  }));
  return { honest, labelled, auc: areaUnderCurve(scored) };
}

function notesOn(players: PlayerAudit[], unseen: UnseenValue[]): string[] {
  const unjudged = players.filter((player) => !isJudged(player)).length;
  const unlabelled = players.filter((player) => player.label === undefined && isJudged(player));
  const flagged = countFlagged(unlabelled);
  const placeholders = sum(players.map((player) => player.placeholders ?? 0));
  const notes = [
    unjudged > 0 &&
      `${counted(unjudged, 'player')} had under ${FEWEST_SECONDS} s of play that can be evidence, which is too little to judge.`,
    unseen.length > 0 &&
      `Play with a value never seen in training is no evidence: ${formatUnseen(unseen)}. Train on such play to have it judged.`,
    placeholders > 0 &&
      `Set aside ${counted(placeholders, 'row')} in which the position is a placeholder, such as -9999 or all zeros.`,
    flagged >= TOO_MANY_FLAGS.players &&
      flagged > TOO_MANY_FLAGS.share * unlabelled.length &&
      'Most players are flagged. Check that the model was trained on this version of the game, and on players like these.',
  ];
  return notes.filter((note) => note !== false);
}

async function auditRecording(
  source: string,
  detector: Detector,
  options: AuditOptions & AuditMatchOptions,
): Promise<PlayerAudit[]> {
  const { signal, onWarning = () => {}, onProgress, verdicts } = options;
  const recording = await openRecording(source, { signal, onWarning });
  try {
    const { layout, matches } = verdicts ? await withVerdicts(recording, verdicts, onWarning) : recording;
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

export async function auditPlay(options: AuditOptions): Promise<Audit> {
  const { source, model, backend = 'auto', trustModel } = options;
  const folder = await openResource(model);
  const isRecording = isRecordingPath(source);
  if (options.verdicts && !isRecording)
    throw new InputError(
      `${source}: --verdicts needs a recording. Make one with "aif trace export --format recording".`,
    );
  const layout = await (isRecording ? openLayout(source) : TracedMatch.layoutOf(source));
  // Reading a recording may take minutes, so the model is checked first.
  const detector = await openDetector(folder, { layout, backend });
  if (!detector) throw missingDetectorError(folder);
  let swapped: SwappedTwin | undefined;
  try {
    const auditSource = isRecording ? auditRecording : auditTrace;
    const pass: Pass = (passDetector, overrides) =>
      auditSource(source, passDetector, { ...options, ...overrides });
    swapped = await SwappedTwin.start(options);
    const { players, stale, notes } = await (swapped
      ? auditSwapped(detector, swapped, pass, trustModel)
      : auditAll(detector, pass, trustModel));
    const { version, manifest } = detector;
    // Only a trace holds what a gateway refused, so the rules play no part in a recording.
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
        ...budgetOf(manifest),
        layers,
      },
      players: players.toSorted((a, b) => b.score - a.score),
      judged: players.filter(isJudged).length,
      unseen,
      stale,
      labels: checkLabels(players),
      notes: [...notes, ...notesOn(players, unseen)],
    };
  } finally {
    await swapped?.close();
    detector.twin?.close();
  }
}
