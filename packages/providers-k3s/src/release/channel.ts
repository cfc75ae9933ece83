import { fetchText, redactUrls, type HttpClientOptions } from '@clusterkit/artifacts/internal';
import { didYouMean } from '@clusterkit/hcl/internal';
import { defaults, SpecError, type ClusterSpec } from '../spec/spec.ts';
import { parseVersion } from './version.ts';

function parseChannels(text: string, url: string): Map<string, string> {
  try {
    const { data } = JSON.parse(text) as { data: { id: string; latest?: string }[] };
    return new Map(data.map(({ id, latest = '' }) => [id, latest]));
  } catch {
    throw new Error(`${redactUrls(url)} did not answer with a list of k3s channels.`);
  }
}

/** The release that a channel points to now. */
export async function resolveChannel(
  { channel = defaults.channel, channelUrl: url = defaults.channelUrl }: Pick<ClusterSpec, 'channel' | 'channelUrl'>,
  { env, signal }: HttpClientOptions = {},
): Promise<string> {
  const channels = parseChannels((await fetchText({ url, env, signal })).text, url);
  const latest = channels.get(channel);
  if (latest && parseVersion(latest)) return latest;
  const hint =
    (latest === undefined && didYouMean(channel, channels.keys()).trim()) || 'Choose another, or set version.';
  const detail = `${redactUrls(url)} lists no release for "${channel}". ${hint}`;
  throw new SpecError([{ path: ['channel'], summary: 'Unknown channel', detail }]);
}
