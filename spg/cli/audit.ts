import { Command } from 'commander';
import { printJson } from '../../aif/sdk/tools.js';
import { withoutDetails } from '../anticheat/audit/without-details.js';
import { type AuditOptions, auditPlay, renderAuditReport } from '../anticheat/index.js';
import { renderAuditText } from '../anticheat/report/text.js';
import { checkReportPath, saveReport } from '../evaluation/html/report-file.js';
import { withProgress } from './progress.js';
import { aiSetOption, aiSwapOption, backendOption, onWarning } from './twin-command.js';

type Flags = Pick<AuditOptions, 'model' | 'backend' | 'swap' | 'set' | 'verdicts' | 'trustModel'> & {
  json?: boolean;
  report?: string;
};

export function auditCommand(): Command {
  return new Command('audit')
    .description('look for cheating in recorded play, and rank the players')
    .argument('<source>', 'a recording\'s folder, or a trace from "aif run spg-online --record FILE"')
    .requiredOption('--model <dir>', 'a model folder, from "aif train" without --no-detector')
    .option(
      '--verdicts <file>',
      "a CSV file of match, player and verdict. The scores are compared with the moderators' verdicts in it",
    )
    .option(
      '--trust-model',
      'flag players even if most of them depart from the model in the same way, as in a recording of suspects alone',
    )
    .addOption(backendOption())
    .addOption(aiSwapOption())
    .addOption(aiSetOption())
    .option(
      '--report <file>',
      'also write one self-contained HTML page, with the ranking, each score over time, and the evidence for each flag',
    )
    .option('--json', 'print the result as one JSON document')
    .action(async (source: string, { json, report, ...options }: Flags) => {
      const details = report !== undefined;
      if (details) await checkReportPath(report);
      const audit = await withProgress((onProgress) =>
        auditPlay({ source, ...options, details, onWarning, onProgress }),
      );
      if (!json) process.stdout.write(renderAuditText(audit));
      if (details) await saveReport(report, await renderAuditReport(audit));
      if (json) printJson(withoutDetails(audit));
    });
}
