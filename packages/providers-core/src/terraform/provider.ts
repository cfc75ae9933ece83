import { defineProvider, type Provider, type ProviderContext } from '@clusterkit/graph/provider';
import { terraformProviderFunctions } from '@clusterkit/hcl/internal';
import { terraformData } from './data.ts';
import { remoteState } from './remote-state.ts';

export async function provider(context: ProviderContext): Promise<Provider> {
  return defineProvider({
    resources: { terraform_data: terraformData },
    dataSources: { terraform_remote_state: remoteState(context) },
    functions: Object.fromEntries(await terraformProviderFunctions()),
  })(context);
}
