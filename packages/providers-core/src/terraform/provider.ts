import { defineProvider, type ProviderFactory } from '@clusterkit/graph/provider';
import { terraformData } from './data.ts';

export const provider: ProviderFactory = defineProvider({ resources: { terraform_data: terraformData } });
