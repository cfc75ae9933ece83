import type { Environment } from '@clusterkit/artifacts';

/** Base URLs, under the names that Google's provider uses in `NAME_custom_endpoint`. */
export const services = {
  cloud_billing: 'https://cloudbilling.googleapis.com/v1/',
  compute: 'https://compute.googleapis.com/compute/v1/',
  container: 'https://container.googleapis.com/v1/',
  container_attached: 'https://{{location}}-gkemulticloud.googleapis.com/v1/',
  container_registry: 'https://{{location}}gcr.io/',
  deployment_manager: 'https://www.googleapis.com/deploymentmanager/v2/',
  iam: 'https://iam.googleapis.com/v1/',
  iam_credentials: 'https://iamcredentials.googleapis.com/v1/',
  kms: 'https://cloudkms.googleapis.com/v1/',
  os_login: 'https://oslogin.googleapis.com/v1/',
  resource_manager: 'https://cloudresourcemanager.googleapis.com/v1/',
  service_networking: 'https://servicenetworking.googleapis.com/v1/',
  service_usage: 'https://serviceusage.googleapis.com/v1/',
  storage: 'https://storage.googleapis.com/storage/v1/',
  userinfo: 'https://openidconnect.googleapis.com/v1/',
} as const;

export type Service = keyof typeof services;
export type Endpoints = Readonly<Partial<Record<Service, string>>>;

/** Ends in a slash. `location` goes into the host name of a regional service. */
export function endpointOf(service: Service, custom: Endpoints, env: Environment, location: string = ''): string {
  const variable = `GOOGLE_${service.toUpperCase()}_CUSTOM_ENDPOINT`;
  const template = custom[service] || env[variable] || services[service];
  if (template.includes('{{location}}') && !/^(?:[a-z0-9-]+\.?)?$/.test(location)) {
    throw new Error(`"${location}" is not the name of a location. Use one such as us-west1.`);
  }
  const url = template.replace('{{location}}', location);
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
    throw new Error(`${service}_custom_endpoint, or ${variable}, must be an http:// or https:// URL.`);
  }
  return url.endsWith('/') ? url : `${url}/`;
}
