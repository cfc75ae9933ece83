import type * as compute from '../../discovery/generated/compute.v1.ts';
import { invalid, invalidField } from '../errors.ts';
import { fillDefaults } from '../fields.ts';
import { lease } from './ip.ts';
import { attach } from './networks.ts';
import { quirk, ROOT } from './site.ts';
import type { Quirk, Request } from './site.ts';

const CHECK_TIMES = { checkIntervalSec: 5, timeoutSec: 5, healthyThreshold: 2, unhealthyThreshold: 2 };

const healthChecks = quirk<compute.HealthCheck>({
  required: ['type'],
  defaults: CHECK_TIMES,
  complete(check) {
    if (check.timeoutSec! > check.checkIntervalSec!) {
      throw invalidField('resource.timeoutSec', check.timeoutSec, 'It must not be more than checkIntervalSec.');
    }
    for (const probe of [check.httpHealthCheck, check.httpsHealthCheck, check.http2HealthCheck]) {
      if (probe) fillDefaults(probe, { requestPath: '/', proxyHeader: 'NONE' });
    }
    for (const probe of [check.tcpHealthCheck, check.sslHealthCheck]) if (probe) probe.proxyHeader ??= 'NONE';
  },
});

const backendServices = quirk<compute.BackendService>({
  fixed: ['loadBalancingScheme'],
  defaults: {
    description: '',
    timeoutSec: 30,
    sessionAffinity: 'NONE',
    loadBalancingScheme: 'EXTERNAL',
    connectionDraining: { drainingTimeoutSec: 0 },
  },
  complete(service) {
    const passesThrough = service.loadBalancingScheme === 'INTERNAL';
    service.protocol ??= passesThrough ? 'TCP' : 'HTTP';
    for (const backend of service.backends ?? [])
      backend.balancingMode ??= passesThrough ? 'CONNECTION' : 'UTILIZATION';
  },
});

const forwardingRules = quirk<compute.ForwardingRule>({
  fixed: ['IPAddress', 'IPProtocol', 'loadBalancingScheme', 'network', 'subnetwork'],
  defaults: { description: '', IPProtocol: 'TCP', loadBalancingScheme: 'EXTERNAL', networkTier: 'PREMIUM' },
  complete(rule, site) {
    if (!rule.target === !rule.backendService)
      throw invalid("Exactly one of 'target' and 'backendService' must be specified.");
    if (rule.portRange && !rule.portRange.includes('-')) rule.portRange = `${rule.portRange}-${rule.portRange}`;
    if (rule.IPAddress?.startsWith(ROOT))
      rule.IPAddress = site.cloud.store.get<compute.Address>(rule.IPAddress).address;
    const isInternal = site.region !== undefined && rule.loadBalancingScheme!.startsWith('INTERNAL');
    const { address, reservation } = lease(site, isInternal ? attach(site, rule).selfLink : undefined, rule.IPAddress);
    rule.IPAddress = address;
    return [reservation];
  },
});

type Listed = Request<Record<string, Record<string, string>[] | undefined>>;

/** The pair of methods that add to and remove from one of a target pool's lists. */
function listActions(
  list: 'instances' | 'healthChecks',
  noun: string,
): NonNullable<Quirk<compute.TargetPool>['actions']> {
  const linksOf = ({ body }: Listed): string[] => (body[list] ?? []).flatMap((reference) => Object.values(reference));
  return {
    [`add${noun}`]: (pool, _, request) =>
      void (pool[list] = [...new Set([...(pool[list] ?? []), ...linksOf(request)])]),
    [`remove${noun}`](pool, _, request) {
      const leaving = new Set(linksOf(request));
      pool[list] = pool[list]?.filter((link) => !leaving.has(link));
    },
  };
}

const targetPools = quirk<compute.TargetPool>({
  defaults: { description: '', sessionAffinity: 'NONE' },
  actions: {
    ...listActions('instances', 'Instance'),
    ...listActions('healthChecks', 'HealthCheck'),
    setBackup(pool, _, { body, query }: Request<compute.TargetReference>) {
      pool.backupPool = body.target;
      if (query.has('failoverRatio')) pool.failoverRatio = Number(query.get('failoverRatio'));
    },
  },
});

export const balancingQuirks: Readonly<Record<string, Quirk>> = {
  healthChecks,
  backendServices,
  forwardingRules,
  targetPools,
  httpHealthChecks: { defaults: { ...CHECK_TIMES, port: 80, requestPath: '/' } },
  httpsHealthChecks: { defaults: { ...CHECK_TIMES, port: 443, requestPath: '/' } },
  targetInstances: { required: ['instance'], defaults: { natPolicy: 'NO_NAT' } },
  targetHttpProxies: { required: ['urlMap'] },
  targetHttpsProxies: { required: ['urlMap'] },
  sslCertificates: quirk<compute.SslCertificate>({
    complete: (certificate) => void (certificate.privateKey = undefined),
  }),
};
