import { quoteShell } from '@clusterkit/providers-core/hosts';

const NEEDS_PROGRAM = `echo "This host's wget would show the password of release_url. Install curl or GNU wget." >&2; exit 1`;

/** A line of script that fetches a file. The URL may hold a password, so it goes by standard input. */
export function fetchFile(url: string, path: string, program: 'curl' | 'wget'): string {
  const { href, username, password } = new URL(url);
  const [address, file] = [quoteShell(href), quoteShell(path)];
  if (program === 'curl') return `printf 'url = "%s"\\n' ${address} | curl -fsSL --globoff --retry 3 -K - -o ${file}`;
  // BusyBox's wget takes a URL only as an argument.
  const otherwise = username || password ? NEEDS_PROGRAM : `wget -q -O ${file} ${address}`;
  return `case $(wget --version 2>&1 || true) in GNU*) printf '%s\\n' ${address} | wget -q -O ${file} -i - ;; *) ${otherwise} ;; esac`;
}
