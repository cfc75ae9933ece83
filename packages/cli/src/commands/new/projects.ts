// The projects are those of examples/, which the bundle takes in as text.
import attachedMain from '../../../../../examples/attached-k3s/main.tf?raw' with { type: 'text' };
import attachedValues from '../../../../../examples/attached-k3s/terraform.tfvars?raw' with { type: 'text' };
import gkeMain from '../../../../../examples/gke/main.tf?raw' with { type: 'text' };
import gkeValues from '../../../../../examples/gke/terraform.tfvars?raw' with { type: 'text' };
import k3sMain from '../../../../../examples/k3s/main.tf?raw' with { type: 'text' };
import k3sValues from '../../../../../examples/k3s/terraform.tfvars?raw' with { type: 'text' };
import talosCloud from '../../../../../examples/talos-gce/cloud.tf?raw' with { type: 'text' };
import talosMain from '../../../../../examples/talos-gce/main.tf?raw' with { type: 'text' };
import talosValues from '../../../../../examples/talos-gce/terraform.tfvars?raw' with { type: 'text' };
import talosVariables from '../../../../../examples/talos-gce/variables.tf?raw' with { type: 'text' };

export type Kind = 'k3s' | 'gke' | 'talos' | 'attached';

export type Step = readonly [command: string, purpose: string];

export interface Starter {
  readonly files: Readonly<Record<string, string>>;
  /** Besides the state, what this project makes or reads that must stay out of git. */
  readonly ignored: readonly string[];
  readonly steps: readonly Step[];
}

const onGoogle: readonly Step[] = [
  ['gcloud auth application-default login', 'log in to Google Cloud'],
  ['export GOOGLE_PROJECT=YOUR_PROJECT_ID', 'choose the project'],
  ['clusterkit doctor', 'check what the project needs'],
  ['clusterkit apply', 'build it, which Google bills'],
];

export const starters: Readonly<Record<Kind, Starter>> = {
  k3s: {
    files: { 'main.tf': k3sMain, 'terraform.tfvars': k3sValues },
    ignored: ['k3s-snapshots/', '*.db', '*.token'],
    steps: [
      ['edit terraform.tfvars', 'name your machines'],
      ['clusterkit doctor', 'check that each can be used'],
      ['clusterkit apply', 'build the cluster'],
      ['clusterkit k3s kubeconfig', 'let kubectl reach it'],
    ],
  },
  gke: {
    files: { 'main.tf': gkeMain, 'terraform.tfvars': gkeValues },
    ignored: [],
    steps: [
      ['clusterkit apply -emulate', 'try it, with no account'],
      ['edit terraform.tfvars', 'admit your own address'],
      ...onGoogle,
    ],
  },
  talos: {
    files: {
      'main.tf': talosMain,
      'cloud.tf': talosCloud,
      'variables.tf': talosVariables,
      'terraform.tfvars': talosValues,
    },
    ignored: ['kubeconfig', 'talosconfig', '*.raw.tar.gz'],
    steps: [
      ['edit terraform.tfvars', 'name the Talos image and your own address'],
      ['clusterkit plan -emulate', 'see the plan, with no account'],
      ...onGoogle,
    ],
  },
  attached: {
    files: { 'main.tf': attachedMain, 'terraform.tfvars': attachedValues },
    ignored: ['k3s.yaml', 'out/'],
    steps: [['edit terraform.tfvars', "name the cluster's kubeconfig and its administrator"], ...onGoogle],
  },
};
