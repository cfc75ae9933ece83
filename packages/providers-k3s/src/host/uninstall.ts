import { CONFIG_DIRECTORY } from '../spec/settings.ts';
import type { Machine } from './machine.ts';
import { serviceNames } from './service.ts';

const POD_FOLDERS = '/run/k3s /run/flannel /var/lib/kubelet';

// Containers outlive the service. Their shims run from the data directory, which tells them from any other runtime's.
const killContainers = (dataDirectory: string): string => `killtree() {
  for child in $(cat /proc/"$1"/task/*/children 2>/dev/null); do killtree "$child"; done
  kill -9 "$1" 2>/dev/null || true
}
for pid in $(ls -l /proc/[0-9]*/exe 2>/dev/null | sed -n 's#.* /proc/\\([0-9]*\\)/exe -> ${dataDirectory}/data/[^/]*/bin/containerd-shim.*#\\1#p'); do killtree "$pid"; done`;

// Deleting through a mount would delete the data of a persistent volume.
const unmountPods = (
  dataFolders: string,
): string => `show() { printf '%b\\n' "$(printf %s "$1" | sed 's/\\\\/\\\\0/g')"; }
mounts() {
  while read -r _ point _; do
    for folder in ${POD_FOLDERS}; do case $point in "$folder"/*) show "$point" ;; esac; done
    for folder in ${dataFolders}; do case $point in "$folder" | "$folder"/*) show "$point" ;; esac; done
  done </proc/self/mounts | sort -r
}
mounts | while IFS= read -r point; do umount "$point" 2>/dev/null || umount -l "$point" || true; done
if [ -n "$(mounts)" ]; then echo "No data was deleted, because these are still mounted: $(mounts)" >&2; exit 1; fi`;

const CLEAR_NETWORK = `for space in /run/netns/cni-*; do [ ! -e "$space" ] || ip netns delete "\${space##*/}" || true; done
for link in cni0 flannel.1 flannel-v6.1 flannel-wg flannel-wg-v6 kube-ipvs0; do [ ! -e /sys/class/net/$link ] || ip link delete $link || true; done
for tables in iptables ip6tables; do
  rules=$($tables-save 2>/dev/null) || continue
  case $rules in *KUBE-*) printf '%s\\n' "$rules" | grep -Ev 'KUBE-|CNI-|FLANNEL|flannel' | $tables-restore || true ;; esac
done`;

/**
 * Removes k3s with its data. The mark goes last, so that a failed try can be repeated. Gives the folder of local
 * volumes, if any were kept.
 */
export async function uninstall(machine: Machine, volumes: 'keep' | 'delete'): Promise<string | undefined> {
  const { service, binary, place } = machine;
  const { dataDirectory, role } = place;
  const bin = binary.slice(0, -'/k3s'.length);
  // The data directory may be a folder that holds other things too.
  const names = ['agent', 'data', 'server', 'clusterkit', ...(volumes === 'delete' ? ['storage'] : [])];
  const dataFolders = names.map((name) => `${dataDirectory}/${name}`).join(' ');
  const storage = `${dataDirectory}/storage`;
  machine.serving = false;
  const script = `${service.stop}
${service.disable} 2>/dev/null || true
rm -f ${service.unitPath} ${service.envPath}
${service.reload}
rm -f /etc/logrotate.d/${serviceNames[role]}
${killContainers(dataDirectory)}
${unmountPods(dataFolders)}
${CLEAR_NETWORK}
for folder in ${POD_FOLDERS} /var/lib/cni ${dataFolders}; do
  # One that is itself a mount point can only be emptied.
  rm -rf $folder 2>/dev/null || [ -z "$(ls -A $folder)" ] || rm -rf $folder
done
rmdir ${storage} ${dataDirectory} 2>/dev/null || true
[ -z "$(ls -A ${storage} 2>/dev/null)" ] || echo @volumes
for tool in kubectl crictl ctr; do case $(readlink ${bin}/$tool) in k3s | ${binary}) rm -f ${bin}/$tool ;; esac; done
rm -f ${binary} ${binary}.staged ${bin}/k3s-killall.sh ${bin}/${serviceNames[role]}-uninstall.sh
rm -rf /etc/rancher/node ${CONFIG_DIRECTORY}`;
  return (await machine.run('uninstall k3s from', script)).includes('@volumes') ? storage : undefined;
}
