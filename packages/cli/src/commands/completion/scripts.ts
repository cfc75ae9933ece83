// Each script hands the line to `completion suggest`, so it never goes stale. With no suggestion it completes files.
import type { Command } from '../../command.ts';

const SUGGEST = 'env TF_CLI_ARGS= clusterkit completion suggest --';

const BASH = `_clusterkit() {
  local word _
  COMPREPLY=()
  while IFS=$'\\t' read -r word _; do
    COMPREPLY+=("$word")
  done <<<"$(${SUGGEST} "\${COMP_LINE:0:COMP_POINT}" 2>/dev/null)"
  case \${COMPREPLY[0]} in
    '') COMPREPLY=() ;;
    *=) compopt -o nospace 2>/dev/null ;;
  esac
}
complete -o default -F _clusterkit clusterkit
`;

const ZSH = `_clusterkit() {
  local line
  local -a whole valued
  for line in \${(f)"$(${SUGGEST} "\${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"}; do
    if [[ $line == *=$'\\t'* ]]; then valued+=("\${line/$'\\t'/:}"); else whole+=("\${line/$'\\t'/:}"); fi
  done
  if (( $#whole + $#valued )); then
    _describe clusterkit whole -- valued -S ''
  else
    compset -P '-*='
    _files
  fi
}
(( $+functions[compdef] )) || { autoload -U compinit && compinit }
compdef _clusterkit clusterkit
`;

const FISH = `function __clusterkit_suggest
    set -g __clusterkit_words (${SUGGEST} (commandline -cp | string collect) 2>/dev/null)
    set -q __clusterkit_words[1]
end
complete -c clusterkit -e
complete -c clusterkit -f -n __clusterkit_suggest -a '$__clusterkit_words'
`;

function printing(script: string, example: string): Command {
  return { example, flags: {}, run: async ({ ui }) => ui.write(script) };
}

export const commands: Readonly<Record<'bash' | 'zsh' | 'fish', Command>> = {
  bash: printing(BASH, 'eval "$(clusterkit completion bash)"    # in ~/.bashrc'),
  zsh: printing(ZSH, 'eval "$(clusterkit completion zsh)"    # in ~/.zshrc'),
  fish: printing(FISH, 'clusterkit completion fish > ~/.config/fish/completions/clusterkit.fish'),
};
