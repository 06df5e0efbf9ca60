import { Argument, Command } from 'commander';
import { completions } from './candidates.js';

// Each script asks `aif completion` for the candidates, so it never goes out of date. If there are none, it
// offers files. Candidates are read a line at a time and quoted, so that no name is ever run as code.

const SCRIPTS = {
  bash: `_aif() {
  local line=\${COMP_LINE:0:COMP_POINT} candidate words word kept
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=('')
  word=\${words[\${#words[@]}-1]}
  # Bash replaces only what follows the last = or :.
  kept=\${word%"\${word##*[=:]}"}
  COMPREPLY=()
  while IFS= read -r candidate; do
    printf -v candidate %q "\${candidate#"$kept"}"
    [[ $candidate == *[=.] ]] && compopt -o nospace 2>/dev/null
    COMPREPLY+=("$candidate")
  done < <("$1" completion bash -- "\${words[@]:1}" 2>/dev/null)
}
complete -o default -F _aif aif
`,
  zsh: `#compdef aif
_aif() {
  local -a all
  all=(\${(f)"$($words[1] completion zsh -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#all )); then
    compadd -S '' -- \${(M)all:#*[=.]}
    compadd -- \${all:#*[=.]}
  else
    compset -P '*='
    _files
  fi
}
if [[ $funcstack[1] == _aif ]]; then _aif "$@"; else compdef _aif aif; fi
`,
  fish: `function __aif_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l all (command $words[1] completion fish -- $words[2..-1] "$word" 2>/dev/null)
    if set -q all[1]
        printf '%s\\n' $all
    else
        set -l kept (string match -r -- '^.*=' "$word")
        for path in (__fish_complete_path (string replace -r -- '^.*=' '' "$word"))
            printf '%s\\n' "$kept$path"
        end
    end
end
complete -c aif -f -a '(__aif_complete)'
`,
};

export function completionCommand(): Command {
  return new Command('completion')
    .description('print the script that completes commands, options, runs, AIMs and ports in a shell')
    .usage('bash|zsh|fish')
    .addArgument(new Argument('<shell>', 'the shell to print the script for').choices(Object.keys(SCRIPTS)))
    .argument('[words...]', 'used by the script: the command line so far, whose last word is to be completed')
    .addHelpText(
      'after',
      '\nbash: source <(aif completion bash)\nzsh:  source <(aif completion zsh)\nfish: aif completion fish | source',
    )
    .action(async (shell: keyof typeof SCRIPTS, words: string[], _flags, command: Command) => {
      if (words.length === 0) return void process.stdout.write(SCRIPTS[shell]);
      for (const candidate of await completions(command.parent!, words))
        process.stdout.write(`${candidate}\n`);
    });
}
