import { expandDeployment } from '@clusterkit/compat/deployment-manager';

export async function resourceNames(directory: string): Promise<string[]> {
  const { resources } = await expandDeployment({
    directory,
    file: 'a.yaml',
    deployment: 'demo',
    project: 'my-project',
    currentTime: Date.now() / 1000,
  });
  return resources.map(({ name }) => name);
}
