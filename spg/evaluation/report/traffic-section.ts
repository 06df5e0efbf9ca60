// The traffic of threshold sending, for the evaluation's text and its HTML page.
import { counted, formatAmount, formatPercent, formatRatio } from '../../wording.js';
import type { Evaluation } from '../result.js';
import type { Section } from './sections.js';
import { formatEstimate, formatGapMs, METHOD_NAMES } from './wording.js';

function formatRates(bytesPerSecond: number, packetsPerSecond: number): string {
  return `${formatAmount(bytesPerSecond)} (${packetsPerSecond.toFixed(1)})`;
}

export function trafficSection({ traffic, recording, bootstrap }: Evaluation): Section | undefined {
  if (!traffic) return undefined;
  const { form, ratio, sample, levels } = traffic;
  const loss = formatPercent(traffic.lossRatio);
  const caption =
    `At equal mean error, the twin's ${form} updates take ${formatEstimate(ratio, formatRatio)} of the bytes of the best classic method, ` +
    `with ${traffic.headerBytes} bytes of headers on each packet. ` +
    `That is ${formatRatio(traffic.ratioWithoutHeaders)} without headers, and ${formatRatio(traffic.ratioWithLoss)} if ${loss} of packets are lost. ` +
    `The table gives the bytes that one player sends each second, and in brackets the packets each second. ` +
    `Each ratio is the twin's bytes divided by the classic method's, so below 1 the twin sends less. ` +
    `Every method is tuned on this sample, and sends at least every ${formatGapMs(traffic.heartbeatTicks, recording.tickRate)}. ` +
    `The error is on all axes, at each of ${counted(sample.rows, 'row')} in ${counted(sample.runs, 'run')} of ${counted(sample.units, bootstrap.unit)}.`;
  return {
    title: 'Traffic of sending by threshold',
    caption,
    table: {
      headings: [
        '>Threshold',
        '>Error',
        '>Twin bytes/s',
        '>Classic bytes/s',
        'Method',
        '>Ratio',
        '>Ratio, no headers',
        '>Ratio with loss',
      ],
      rows: levels.map(({ twin, ...level }) => [
        String(twin.threshold),
        formatAmount(twin.meanError),
        formatRates(twin.bytesPerSecond, twin.packetsPerSecond),
        formatRates(level.classicBytesPerSecond, level.classicPacketsPerSecond),
        METHOD_NAMES[level.bestClassic],
        formatEstimate(level.ratio, formatRatio),
        formatRatio(level.ratioWithoutHeaders),
        formatRatio(level.ratioWithLoss),
      ]),
    },
  };
}
