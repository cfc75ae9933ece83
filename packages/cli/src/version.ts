import manifest from '../package.json' with { type: 'json' };

const GO_NAMES: Readonly<Record<string, string>> = { win32: 'windows', x64: 'amd64', ia32: '386' };

export const version: string = manifest.version;

export function platform(): string {
  return [process.platform, process.arch].map((name) => GO_NAMES[name] ?? name).join('_');
}

export function versionText(): string {
  return `clusterkit v${version}\non ${platform()}\n`;
}
