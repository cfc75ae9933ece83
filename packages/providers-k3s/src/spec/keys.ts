// k3s skips a key that it does not know with one line in its log, so the keys are listed here.

const words = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));

export const nodeKeys = words(`
  airgap-extra-registry alsologtostderr bind-address container-runtime-endpoint data-dir debug default-runtime
  disable-apiserver-lb disable-default-registry-endpoint docker enable-pprof flannel-cni-conf flannel-conf
  flannel-iface image-credential-provider-bin-dir image-credential-provider-config image-service-endpoint
  kube-proxy-arg kubelet-arg lb-server-port log node-external-dns node-external-ip node-internal-dns node-ip
  node-label node-taint nonroot-devices pause-image prefer-bundled-bin private-registry protect-kernel-defaults
  resolv-conf selinux snapshotter v vmodule vpn-auth vpn-auth-file`);

/** Every server must have the same value. */
export const criticalKeys = words(`
  cluster-dns disable disable-cloud-controller disable-helm-controller disable-kube-proxy disable-network-policy
  egress-selector-mode embedded-registry flannel-backend flannel-external-ip flannel-ipv6-masq secrets-encryption
  secrets-encryption-provider supervisor-metrics`);

export const serverKeys: ReadonlySet<string> = new Set([
  ...criticalKeys,
  ...words(`
    advertise-address advertise-port apiserver-bind-address apiserver-port default-local-storage-path
    disable-controller-manager disable-scheduler etcd-arg etcd-disable-snapshots etcd-expose-metrics etcd-s3
    etcd-s3-access-key etcd-s3-bucket etcd-s3-bucket-lookup-type etcd-s3-config-secret etcd-s3-endpoint
    etcd-s3-endpoint-ca etcd-s3-folder etcd-s3-insecure etcd-s3-proxy etcd-s3-region etcd-s3-retention
    etcd-s3-secret-key etcd-s3-session-token etcd-s3-skip-ssl-verify etcd-s3-timeout etcd-snapshot-compress
    etcd-snapshot-dir etcd-snapshot-name etcd-snapshot-reconcile-interval etcd-snapshot-retention
    etcd-snapshot-schedule-cron helm-controller-arg helm-job-image https-listen-port kine-tls kube-apiserver-arg
    kube-cloud-controller-arg kube-cloud-controller-manager-arg kube-controller-arg kube-controller-manager-arg
    kube-scheduler-arg service-node-port-range servicelb-namespace system-default-registry tls-san
    tls-san-security write-kubeconfig write-kubeconfig-group write-kubeconfig-mode write-kubeconfig-name`),
]);

/** A running cluster cannot take another value, so these are given with k3s's defaults. */
export const lastingKeys: ReadonlyMap<string, string> = new Map([
  ['cluster-cidr', '10.42.0.0/16'],
  ['service-cidr', '10.43.0.0/16'],
  ['cluster-domain', 'cluster.local'],
  ['cluster-dns', ''],
  ['datastore-endpoint', ''],
  ['secrets-encryption', 'false'],
]);

export function isRepeatable(key: string): boolean {
  return (
    key.endsWith('-arg') ||
    /^(disable|cluster-dns|tls-san|airgap-extra-registry|node-(label|taint|ip|external-ip|(ex|in)ternal-dns))$/.test(
      key,
    )
  );
}

const JOINING = 'clusterkit decides how each node joins. Remove it.';
const WHOLE_SERVERS = 'Every server must run the API server, etcd and a kubelet. Use a taint to keep pods away.';

/** Keys that would work against clusterkit, each with what to do instead. */
export const reservedKeys: ReadonlyMap<string, string> = new Map([
  ...['token', 'token-file'].map((key) => [key, 'Set the token argument.'] as const),
  ...['agent-token', 'agent-token-file'].map((key) => [key, 'Set the agent_token argument.'] as const),
  ...['server', 'cluster-init', 'config'].map((key) => [key, JOINING] as const),
  ...['cluster-reset', 'cluster-reset-restore-path'].map((key) => [key, 'Run clusterkit k3s restore.'] as const),
  ...['node-name', 'with-node-id'].map((key) => [key, "Set the node's name argument."] as const),
  ...['endpoint', 'cafile', 'certfile', 'keyfile'].map(
    (key) => [`datastore-${key}`, 'Use the datastore block.'] as const,
  ),
  ...['agent', 'apiserver', 'etcd'].map((part) => [`disable-${part}`, WHOLE_SERVERS] as const),
  ['supervisor-port', 'Nodes join by the port of the API server. Set https-listen-port.'],
  ['rootless', 'clusterkit runs k3s as a system service.'],
  ['cluster-cidr', 'Set the cluster_cidrs argument.'],
  ['service-cidr', 'Set the service_cidrs argument.'],
  ['cluster-domain', 'Set the cluster_domain argument.'],
]);
