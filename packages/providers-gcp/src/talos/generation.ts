// The same settings as `talosctl gen config`, byte for byte; see talosctl.lab.test.ts.
import type { KeyPair, MachineSecrets } from './secrets.ts';
import { treeOf, type Data, type Tree } from './tree.ts';
import { minorOf } from './versions.ts';

export interface MachineSpec {
  readonly type: 'controlplane' | 'worker';
  readonly clusterName: string;
  readonly endpoint: string;
  readonly secrets: MachineSecrets;
  /** 1.11 or 1.12. */
  readonly talosVersion: string;
  readonly kubernetesVersion: string;
}

const podSecurity = {
  name: 'PodSecurity',
  configuration: {
    apiVersion: 'pod-security.admission.config.k8s.io/v1alpha1',
    defaults: {
      audit: 'restricted',
      'audit-version': 'latest',
      enforce: 'baseline',
      'enforce-version': 'latest',
      warn: 'restricted',
      'warn-version': 'latest',
    },
    exemptions: { namespaces: ['kube-system'], runtimeClasses: [], usernames: [] },
    kind: 'PodSecurityConfiguration',
  },
};

export function generateDocuments(spec: MachineSpec): Tree[] {
  const { type, endpoint, talosVersion } = spec;
  const { cluster, secrets, trustdinfo, certs } = spec.secrets;
  const isOld = minorOf(talosVersion) === 11;
  const ifOld = <T>(value: T): T | undefined => (isOld ? value : undefined);
  const ifControlPlane = <T>(value: T): T | undefined => (type === 'controlplane' ? value : undefined);
  const authority = ({ cert, key }: KeyPair): Data => ({ crt: cert, key: ifControlPlane(key) ?? '' });
  const image = (name: string): { image: string } => ({
    image: `${name}:v${spec.kubernetesVersion.replace(/^v/, '')}`,
  });
  const release = talosVersion.replace(/^v/, '').replace(/^\d+\.\d+$/, '$&.0');
  const main = {
    version: 'v1alpha1',
    debug: false,
    persist: true,
    machine: {
      type,
      token: trustdinfo.token,
      ca: authority(certs.os),
      certSANs: [],
      kubelet: {
        ...image('ghcr.io/siderolabs/kubelet'),
        defaultRuntimeSeccompProfileEnabled: true,
        disableManifestsDirectory: true,
      },
      network: {},
      install: {
        disk: '/dev/sda',
        image: `ghcr.io/siderolabs/installer:v${release}`,
        wipe: false,
        grubUseUKICmdline: isOld ? undefined : true,
      },
      features: {
        ...ifOld({ rbac: true, stableHostname: true, apidCheckExtKeyUsage: true }),
        diskQuotaSupport: true,
        kubePrism: { enabled: true, port: 7445 },
        hostDNS: { enabled: true, forwardKubeDNSToHost: true },
      },
      nodeLabels: ifControlPlane({ 'node.kubernetes.io/exclude-from-external-load-balancers': '' }),
    },
    cluster: {
      id: cluster.id,
      secret: cluster.secret,
      controlPlane: { endpoint },
      clusterName: spec.clusterName,
      network: { dnsDomain: 'cluster.local', podSubnets: ['10.244.0.0/16'], serviceSubnets: ['10.96.0.0/12'] },
      token: secrets.bootstrap_token,
      aescbcEncryptionSecret: ifControlPlane(secrets.aescbc_encryption_secret ?? undefined),
      secretboxEncryptionSecret: ifControlPlane(secrets.secretbox_encryption_secret),
      ca: authority(certs.k8s),
      ...ifControlPlane({
        aggregatorCA: authority(certs.k8s_aggregator),
        serviceAccount: { key: certs.k8s_serviceaccount.key },
        apiServer: {
          ...image('registry.k8s.io/kube-apiserver'),
          ...ifOld({ certSANs: [new URL(endpoint).hostname.replace(/^\[|]$/g, '')], disablePodSecurityPolicy: true }),
          admissionControl: [podSecurity],
          auditPolicy: { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules: [{ level: 'Metadata' }] },
        },
        controllerManager: image('registry.k8s.io/kube-controller-manager'),
        proxy: image('registry.k8s.io/kube-proxy'),
        scheduler: image('registry.k8s.io/kube-scheduler'),
      }),
      discovery: { enabled: true, registries: { kubernetes: { disabled: true }, service: {} } },
      etcd: ifControlPlane({ ca: authority(certs.etcd) }),
    },
  };
  const hostname = { apiVersion: 'v1alpha1', kind: 'HostnameConfig', auto: 'stable' };
  return (isOld ? [main] : [main, hostname]).map(treeOf);
}
