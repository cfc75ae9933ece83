export { quotePath, quoteShell } from '@clusterkit/graph/internal/provider';

/**
 * Commands that store `size` bytes of standard input in a new file that only its owner can read. They fail on short
 * input, and on anything that another user has put at that path.
 */
export function receivePrivately(word: string, size: number): string {
  return [
    `(umask 077; set -C; : >${word})`,
    `[ -f ${word} ] && [ ! -h ${word} ] && [ -O ${word} ]`,
    size === 0 ? 'true' : `head -c ${size} >>${word}`,
    `[ $(wc -c <${word}) -eq ${size} ]`,
  ].join(' && ');
}

/**
 * Runs `work`, gives its status, and removes a file however `work` ends. A trap would not do: a shell holds traps
 * back while a command runs. So a second process, deaf to signals, waits on a pipe that closes with the first.
 */
export function removingAfterwards(word: string, work: string): string {
  const signals = 'HUP INT QUIT TERM';
  const worker = `{ trap - ${signals}; ( ${work} ) >&3 3>&-; echo $?; }`;
  const remover = `{ read -r status; rm -f ${word}; exit "\${status:-129}"; }`;
  return `exec 3>&1; (trap '' ${signals}; ${worker} | ${remover}); exit $?`;
}
