import { Command, Option } from 'commander';
import { type Language, LANGUAGES, scaffoldAim } from '../../tools/scaffold/scaffold.js';
import { printJson } from '../printing.js';

export function newCommand(): Command {
  return new Command('new')
    .summary('scaffold an AIM, with a test')
    .description('write the files of a new AIM, with a test. It writes nothing if one of them already exists')
    .argument('<dir>', "the AIM's folder, whose name also names the AIM")
    .addOption(
      new Option('--language <language>', 'the language of its code')
        .choices(Object.keys(LANGUAGES))
        .default('typescript'),
    )
    .option('--json', 'print what was written as one JSON document')
    .action(async (folder: string, { language, json }: { language: Language; json?: boolean }) => {
      const scaffold = await scaffoldAim(folder, language);
      if (json) return printJson(scaffold);
      process.stdout.write(
        `Wrote ${scaffold.files.join(', ')} in ${folder}\nIts code is ${LANGUAGES[language]}. Check it with "aif conform", and see README.md for more.\n`,
      );
    });
}
