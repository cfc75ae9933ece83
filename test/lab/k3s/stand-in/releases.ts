// Stand-ins for k3s's channel server, its releases and its installer.
import { createServer, type Server } from 'node:http';
import { template } from './machine.ts';
import { sha256 } from './tokens.ts';

const IMAGES = 'k3s-airgap-images-amd64.tar.zst';

export class Releases {
  readonly channels = { stable: 'v1.31.2+k3s1', latest: 'v1.32.1+k3s1' };
  /** Every path that was asked for. */
  readonly requests: string[] = [];
  /** Added to the binary, to give it a real one's size. */
  padding = Buffer.alloc(0);
  /** Makes the binary differ from its checksum. */
  isCorrupt = false;
  readonly server: Server = createServer((request, response) => {
    const path = decodeURIComponent(request.url);
    this.requests.push(path);
    const body = this.content(path);
    response.writeHead(body === undefined ? 404 : 200, { 'content-type': 'text/plain' }).end(body);
  });

  get origin(): string {
    const { address, port } = this.server.address();
    return `http://${address}:${port}`;
  }

  private content(path: string): string | Uint8Array | undefined {
    if (path === '/install.sh') return template('install.sh').replace('@RELEASES@', `${this.origin}/download`);
    if (path === '/channels') {
      const data = Object.entries(this.channels).map(([id, latest]) => ({ id, type: 'channel', name: id, latest }));
      return JSON.stringify({ type: 'collection', resourceType: 'channels', data });
    }
    const [, version, asset] = /^\/download\/(v1\.\d+\.\d+\+k3s\d)\/(.*)$/.exec(path) ?? [];
    if (!version) return undefined;
    const binary = Buffer.concat([Buffer.from(template('k3s').replace('@VERSION@', version)), this.padding]);
    const images = `A stand-in for the images of ${version}.\n`;
    if (asset === 'sha256sum-amd64.txt') return `${sha256(images)}  ${IMAGES}\n${sha256(binary)}  k3s\n`;
    if (asset === 'k3s') return this.isCorrupt ? binary.subarray(1) : binary;
    return asset === IMAGES ? images : undefined;
  }
}
