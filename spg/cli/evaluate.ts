import { type Command, Option } from 'commander';
import { printJson } from '../../aif/sdk/tools.js';
import { MAX_VELOCITY_TICKS } from '../evaluation/gap-lengths.js';
import { checkReportPath, saveReport } from '../evaluation/html/report-file.js';
import { type EvaluateOptions, evaluateTwin, renderReport } from '../evaluation/index.js';
import { renderEvaluationText } from '../evaluation/report/text.js';
import { SENDING_FORMS } from '../twin/sending/settings.js';
import { withProgress } from './progress.js';
import { commaList, onWarning, twinCommand } from './twin-command.js';
import { wholeNumber } from './whole-number.js';

type Flags = Omit<EvaluateOptions, 'recording'> & { json?: boolean; report?: string };

export function evaluateCommand(): Command {
  return twinCommand(
    'evaluate',
    'measure the twin on a recording, beside the classic methods',
    "the model's own",
  )
    .option(
      '--axes <columns>',
      'measure distance on these position columns alone, as in x,z; the radius is still judged on all',
      commaList,
    )
    .option(
      '--velocity-ticks <n>',
      'the fewest ticks that the linear and quadratic baselines take a velocity over, up to 1,000 (default: what did best on the training data)',
      wholeNumber(1, MAX_VELOCITY_TICKS),
    )
    .addOption(
      new Option(
        '--unit <unit>',
        'whether an id is one player in all matches, or a seat in each (default: guessed)',
      ).choices(['player', 'seat']),
    )
    .option(
      '--sample-rows <n>',
      'how many rows a swapped AIM, and the columns other than positions, are measured on (default: 5000)',
      wholeNumber(1, 1e9),
    )
    .option(
      '--traffic-rows <n>',
      'how many rows the traffic of threshold sending is measured on, or 0 for none (default: 20000)',
      wholeNumber(0, 1e6),
    )
    .addOption(
      new Option(
        '--traffic-form <form>',
        "what the twin's packets hold; window takes longer to tune (default: path)",
      ).choices(SENDING_FORMS),
    )
    .option('--seed <n>', 'decides the draws behind the confidence intervals', wholeNumber(0, 2 ** 32 - 1), 1)
    .option('--report <file>', 'also write one self-contained HTML page')
    .option('--json', 'print the result as one JSON document')
    .action(async (recording: string, { json, report, ...options }: Flags) => {
      if (report !== undefined) await checkReportPath(report);
      const evaluation = await withProgress((onProgress) =>
        evaluateTwin({ recording, ...options, onWarning, onProgress }),
      );
      // The text is printed before the report is saved, so that a full disk does not lose it. The JSON is printed after,
      // because a failure prints a JSON document of its own.
      if (!json) process.stdout.write(renderEvaluationText(evaluation));
      if (report !== undefined) await saveReport(report, await renderReport(evaluation));
      if (json) printJson(evaluation);
      if (evaluation.swap?.failure) process.exitCode = 1;
    });
}
