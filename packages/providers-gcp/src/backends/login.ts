import { optional, shape, type Inputs, type Surroundings } from '@clusterkit/graph/internal/provider';
import { GoogleClient } from '../client/client.ts';

export const loginFields = {
  credentials: optional(shape.string),
  access_token: optional(shape.string),
  impersonate_service_account: optional(shape.string),
  impersonate_service_account_delegates: optional(shape.list(shape.string)),
};

/** As in OpenTofu, a token wins over a key, even when only the environment gives the token. */
export function clientFor(login: Inputs<typeof loginFields>, { env, directory }: Surroundings): GoogleClient {
  return new GoogleClient({
    env,
    directory,
    accessToken: login.access_token || env['GOOGLE_OAUTH_ACCESS_TOKEN'],
    credentials: login.credentials ?? undefined,
    impersonate: login.impersonate_service_account || env['GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT'],
    delegates: login.impersonate_service_account_delegates ?? undefined,
  });
}
