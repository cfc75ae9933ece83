/** The path of each API on the emulator, by the word in `GOOGLE_…_CUSTOM_ENDPOINT`. */
const ENDPOINTS = {
  CLOUD_BILLING: 'cloudbilling/v1/',
  COMPUTE: 'compute/v1/',
  CONTAINER: 'container/v1/',
  CONTAINER_ATTACHED: 'gkemulticloud/v1/',
  CONTAINER_REGISTRY: 'registry/',
  // It serves no document, so an API that it lacks is never looked up at Google.
  DISCOVERY: 'discovery/v1/',
  IAM: 'iam/v1/',
  IAM_BETA: 'iam/v1/',
  IAM_CREDENTIALS: 'iamcredentials/v1/',
  OS_LOGIN: 'oslogin/v1/',
  RESOURCE_MANAGER: 'cloudresourcemanager/v1/',
  SERVICE_NETWORKING: 'servicenetworking/v1/',
  SERVICE_USAGE: 'serviceusage/v1/',
  STORAGE: 'storage/v1/',
  USERINFO: 'openidconnect/v1/',
};

/** The variables that send clusterkit, and Google's own provider, to an emulator. */
export function emulatorEnvironment(url: string, token: string): Record<string, string> {
  const endpoints = Object.entries(ENDPOINTS).map(([word, path]) => [
    `GOOGLE_${word}_CUSTOM_ENDPOINT`,
    `${url}/${path}`,
  ]);
  return { ...Object.fromEntries(endpoints), GOOGLE_OAUTH_ACCESS_TOKEN: token };
}
