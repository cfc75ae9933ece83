import { createPrivateKey } from 'node:crypto';
import type Ssh2 from 'ssh2';
import type { AnyAuthMethod, BaseAgent, ParsedKey } from 'ssh2';
import { opensshPrivateKey } from '../x509/openssh.ts';
import { describeKey, keyInLine } from './public-key.ts';
import { endpointText, LastingError } from './target.ts';
import type { Agent, Login } from './target.ts';

export type SshLibrary = typeof Ssh2;

/** ssh2 does not read PKCS #8, which openssl and `tls_private_key` write. */
function withoutPkcs8(text: string, passphrase: string = ''): string {
  if (!/BEGIN (ENCRYPTED )?PRIVATE KEY/.test(text)) return text;
  return opensshPrivateKey(createPrivateKey({ key: text, passphrase })) ?? text;
}

function parsePrivateKey(ssh: SshLibrary, text: string, login: Login): ParsedKey {
  const locked =
    login.passphrase === undefined
      ? 'has a passphrase. Add the key to an SSH agent instead'
      : 'does not open with the given passphrase';
  let fault = 'is not a private key in OpenSSH or PEM format. Give the content of the file, as with file("PATH")';
  try {
    if (text.includes('ENCRYPTED')) fault = locked;
    // A key that was pasted may have blanks around its lines.
    const tidy = text
      .trim()
      .split('\n')
      .map((line) => line.trim())
      .join('\n');
    const key = ssh.utils.parseKey(withoutPkcs8(tidy, login.passphrase), login.passphrase);
    if (!(key instanceof Error) && key.isPrivateKey()) return key;
    if (key instanceof Error && /encrypted|passphrase/i.test(key.message)) fault = locked;
  } catch {
    // The parser's words may quote the key, so the general advice stands.
  }
  throw new LastingError(`The private key for ${endpointText(login)} ${fault}.`);
}

/** Servers hang up after a few wrong keys, so the order matters. */
export function openAgent(
  ssh: SshLibrary,
  { socket, preferred = [] }: Agent,
  onKeys: (keys: ParsedKey[]) => void,
): BaseAgent {
  const agent = ssh.createAgent(socket);
  const list = agent.getIdentities.bind(agent);
  const wanted = new Set(preferred.map((text) => keyInLine(text) ?? text));
  const rank = (key: ParsedKey): number =>
    wanted.has(key.comment) || wanted.has(key.getPublicSSH().toString('base64')) ? 0 : 1;
  agent.getIdentities = (callback) =>
    list((error, keys = []) => {
      const plain = (keys as ParsedKey[]).filter(({ type }) => !type.includes('-cert-'));
      const ordered = plain.sort((left, right) => rank(left) - rank(right));
      onKeys(ordered);
      callback(error, ordered);
    });
  return agent;
}

/** The ways to log in, in OpenTofu's order. */
export function loginMethods(ssh: SshLibrary, login: Login, agent: BaseAgent | undefined): AnyAuthMethod[] {
  const { user: username, password, privateKey } = login;
  const methods: AnyAuthMethod[] = [];
  if (privateKey !== undefined) {
    methods.push({ type: 'publickey', username, key: parsePrivateKey(ssh, privateKey, login) });
  }
  if (password !== undefined) {
    methods.push(
      { type: 'password', username, password },
      {
        type: 'keyboard-interactive',
        username,
        prompt: (_name, _instructions, _language, prompts, answer) => answer(prompts.map(() => password)),
      },
    );
  }
  if (agent) methods.push({ type: 'agent', username, agent });
  // Last, since it costs a round trip and only hosts that know their callers by other means accept it.
  methods.push({ type: 'none', username });
  return methods;
}

/** For a refusal: each way that was tried, with the fingerprints that `ssh-add -l` shows. */
export function describeMethods(methods: readonly AnyAuthMethod[], agentKeys: readonly ParsedKey[]): string {
  const describe = (key: ParsedKey): string => describeKey(key.getPublicSSH().toString('base64'));
  const tried = methods.flatMap((method) => {
    if (method.type === 'publickey') return `the key ${describe(method.key as ParsedKey)}`;
    if (method.type !== 'agent') return method.type === 'none' ? [] : method.type;
    return agentKeys.length > 0 ? agentKeys.map((key) => `the agent's ${describe(key)}`) : 'an agent with no keys';
  });
  return tried.join(', ') || 'nothing, since no key, SSH agent or password was found';
}
