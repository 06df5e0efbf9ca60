import { randomInt } from 'node:crypto';
import { defineAim, InputError } from '../../aif/sdk/index.js';
import { GAMES } from '../../games/index.js';
import { Auditor, type AuditorOptions, type MatchAudit } from '../../spg/anticheat/audit/auditor.js';
import { warmUpAuditor } from '../../spg/anticheat/audit/warm-up-auditor.js';
import { describeDecision } from '../../spg/anticheat/monitor/policy.js';
import { openDetector } from '../../spg/anticheat/open-detector.js';
import { type GameParams, loadGame } from '../../spg/game/loader/open-game.js';
import type { GS, Verdict, Violations } from '../../spg/game/messages/wire.generated.js';
import { ownSnapshot } from '../../spg/game/own-snapshot.js';
import type { BackendChoice } from '../../spg/twin/layers/backend.js';

interface Shape {
  inputs: { GS: GS; Violations: Violations };
  outputs: { Verdict: Verdict; Audit: MatchAudit };
  params: GameParams & AuditorOptions & { backend: BackendChoice };
}

export default defineAim<Shape>(async (aim) => {
  const { layout } = await loadGame(aim, GAMES);
  const { players, policy, backend, auditBudget } = aim.params;
  const model = aim.access.open('model');
  const detector = await (model && openDetector(model, { layout, backend }))?.catch((error: unknown) => {
    // The model may be meant for a swapped twin. If it is meant for the built-in one, that twin reports what is wrong.
    if (policy !== 'report' || !(error instanceof InputError)) throw error;
    aim.log.warn(`only the gateway's rules are applied: ${error.message}`);
    return undefined;
  });
  aim.signal.addEventListener('abort', () => detector?.twin?.close());
  if (!detector && policy !== 'report')
    aim.log.warn(
      `no model with a cheat detector is given, so policy=${policy} acts on the gateway's rules alone`,
    );

  if (detector) warmUpAuditor(aim.clock, layout, detector, aim.params);
  if (detector && players > auditBudget)
    aim.log.info(
      `the model judges ${auditBudget} of the ${players} players at a time, which is ${Number(((100 * auditBudget) / players).toFixed(1))}% of the play. Raise auditBudget to judge more`,
    );
  // Players may know the match's seed, and must not know when their turns come. Nobody can join a stepped match.
  const options = {
    ...aim.params,
    seed: aim.clock.mode === 'stepped' ? aim.params.seed : randomInt(2 ** 32),
  };
  let auditor = new Auditor(layout, detector, options);
  const publish = (verdicts: Verdict[]): void => {
    const notice = auditor.staleness.takeNotice();
    if (notice) aim.log.warn(notice);
    for (const verdict of verdicts) {
      aim.send('Verdict', verdict);
      aim.log[verdict.flagged ? 'warn' : 'info'](`player ${verdict.player} ${describeDecision(verdict)}`);
    }
  };
  aim.shareInputs();
  aim.on('GS', (state) => publish(auditor.addState(state)));
  aim.on('Violations', (violations) => publish(auditor.addViolations(violations)));
  return {
    // The audit is sent however the match ends, so Ctrl-C gives the findings so far.
    stop() {
      publish(auditor.finish());
      aim.send('Audit', auditor.audit());
    },
    // A crash loses a few seconds of evidence. That leaves a stepped match's hash unchanged only with
    // policy=report.
    ...ownSnapshot(
      'auditor 1',
      (purpose) => (purpose === 'checkpoint' ? auditor.checkpoint() : auditor.snapshot()),
      (saved) => (auditor = new Auditor(layout, detector, options, saved)),
    ),
  };
});
