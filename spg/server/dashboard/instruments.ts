import type { AimNode, Graph, Instrument, Probe } from '../../../aif/sdk/dashboard.js';
import type { Layout } from '../../game/layout.generated.js';
import type { GS, GSp, Match, People, TickReport, Verdict } from '../../game/messages/wire.generated.js';
import type { MatchVerdict, ModelScore } from '../../sidecar/wire.generated.js';
import { liveScorePanel } from './live-score.js';
import { MissingInputPanel } from './missing-input.js';
import { PlayersPanel } from './players.js';
import { TickBudgetPanel } from './tick-budget.js';
import { TwinErrorPanel } from './twin-error.js';
import { VerdictsPanel } from './verdicts.js';

type ProbedPort = Pick<Probe, 'aim' | 'port' | 'isInput'>;

/** These ports seldom send, so they are probed from the start of the run, and not only while a page is open. */
const ALWAYS_ON = { isStanding: true };

function outputsOf(aims: AimNode[], type: string): ProbedPort[] {
  return aims.flatMap(({ name: aim, outputs }) =>
    outputs.filter(({ typeName }) => typeName === type).map(({ name: port }) => ({ aim, port })),
  );
}

/** The links that bring an AIM messages of one type. */
function linksTo({ links }: Graph, { name, inputs }: AimNode, type: string): Graph['links'] {
  return links.filter(
    ({ to }) => to.aim === name && inputs.some((input) => input.name === to.port && input.typeName === type),
  );
}

function probes(ports: ProbedPort[], onMessage: Probe['hear'], { isStanding = false } = {}): Probe[] {
  return ports.map((port) => ({ ...port, hear: onMessage, isStanding }));
}

/** The panels about one GSE's ticks. */
function tickInstrument(graph: Graph, gse: AimNode, players: PlayersPanel): Instrument {
  const own = (type: string): ProbedPort[] => outputsOf([gse], type).slice(0, 1);
  const [report] = own('SPG-TickReport');
  const engines = linksTo(graph, gse, 'SPG-Changes').map(({ from }) => from.aim);
  // GSp is probed at the GSE's input, so that it arrives in step with GS.
  const predictions = linksTo(graph, gse, 'SPG-GSp').map(({ to }) => ({ ...to, isInput: true }));
  const budget = report && new TickBudgetPanel(report, [...new Set(engines)], graph.clock === 'stepped');
  const twin = predictions.length > 0 ? new TwinErrorPanel() : undefined;
  const missing = new MissingInputPanel();
  let layout: Layout | undefined;

  const onState = ({ frame }: GS): void => {
    // The state before the first tick has no input.
    if (frame.tick >= 0) for (const each of [missing, players]) each.addInputs(frame.inputs);
    twin?.addFrame(frame, layout);
  };
  const onReport = (message: TickReport): void => {
    budget?.add(message);
    twin?.addReport(message);
  };
  return {
    probes: [
      ...probes(own('SPG-Match'), (match: Match) => (layout = match.layout as unknown as Layout), ALWAYS_ON),
      ...probes(own('SPG-GS'), onState),
      ...probes(own('SPG-TickReport'), onReport),
      ...probes(predictions.slice(0, 1), (message: GSp) => twin?.addPrediction(message, layout)),
    ],
    read: (aims) => [budget?.read(aims, layout) ?? [], missing.read(), twin?.read(layout) ?? []].flat(),
    rest() {
      for (const each of [budget, missing, twin, players]) each?.reset();
    },
  };
}

function scoreInstrument(port: ProbedPort): Instrument {
  let latest: ModelScore | undefined;
  return {
    probes: probes([port], (score: ModelScore) => (latest = score), ALWAYS_ON),
    read: () => [liveScorePanel(latest)],
  };
}

/**
 * SPG's dashboard panels. They are chosen by the types of ports, so a workflow gets those for which it has the AIMs.
 */
export function spgInstruments(graph: Graph): Instrument[] {
  const { aims } = graph;
  const firstSenderOf = (type: string): AimNode | undefined =>
    aims.find((aim) => outputsOf([aim], type).length > 0);
  const gse = firstSenderOf('SPG-TickReport') ?? firstSenderOf('SPG-GS');
  const people = outputsOf(aims, 'SPG-People').slice(0, 1);
  const verdictPorts = outputsOf(aims, 'SPG-Verdict');
  const sidecarVerdictPorts = outputsOf(aims, 'SPG-MatchVerdict');
  const players = new PlayersPanel({ hasPeople: people.length > 0, hasVerdicts: verdictPorts.length > 0 });
  const verdicts = new VerdictsPanel();

  const onVerdict = (verdict: Verdict): void => {
    players.setFlagged(verdict.player, verdict.flagged);
    verdicts.add(players.describe(verdict.player), verdict);
  };
  const playersInstrument: Instrument = {
    probes: [
      ...probes(people, (message: People) => players.setPeople(message), ALWAYS_ON),
      ...probes(verdictPorts, onVerdict, ALWAYS_ON),
      ...probes(
        sidecarVerdictPorts,
        (each: MatchVerdict) => verdicts.add(`${each.player} in ${each.match}`, each),
        ALWAYS_ON,
      ),
    ],
    read: () => [
      ...(gse || people.length > 0 ? [players.read()] : []),
      ...(verdictPorts.length + sidecarVerdictPorts.length > 0 ? [verdicts.read()] : []),
    ],
  };
  return [
    ...(gse ? [tickInstrument(graph, gse, players)] : []),
    ...outputsOf(aims, 'SPG-ModelScore').slice(0, 1).map(scoreInstrument),
    playersInstrument,
  ];
}
