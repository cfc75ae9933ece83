import { Agent, type RequestOptions } from 'node:https';
import type { Duplex } from 'node:stream';
import { connect, createSecureContext, type ConnectionOptions, type SecureContext } from 'node:tls';

/** Opens a byte stream to the server, such as a channel of an SSH connection. TLS runs on top of it. */
export type Connector = (host: string, port: number) => Promise<Duplex>;

// An SSH server allows ten channels by default, and an API server gains little from more.
const SETTINGS = { keepAlive: true, maxSockets: 8 };

/** Keeps connections open between requests. */
export function createAgent(connector: Connector | undefined): Agent {
  const agent = new Agent(SETTINGS);
  if (!connector) return agent;
  // Reading the certificates and the key takes longer than a handshake. The name holds all of them.
  let last: { readonly name: string; readonly context: SecureContext } | undefined;
  const contextFor = (options: RequestOptions): SecureContext => {
    const name = agent.getName(options);
    if (last?.name !== name) last = { name, context: createSecureContext(options) };
    return last.context;
  };
  agent.createConnection = (options: RequestOptions, done): undefined => {
    connector(options.host ?? '', Number(options.port)).then(
      (socket) => {
        const secure = connect({ ...(options as ConnectionOptions), socket, secureContext: contextFor(options) });
        // A stream may fail again as it is closed, and got hears only a request's first failure.
        secure.on('error', () => socket.removeAllListeners('error').on('error', () => undefined));
        done?.(null, secure);
      },
      (error: Error) => (done as (error: Error) => void)(error),
    );
  };
  return agent;
}
