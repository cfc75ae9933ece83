# A Talos cluster on Compute Engine, in one apply. cloud.tf makes the machines, and this file makes them a cluster.
terraform {
  required_providers {
    google = { source = "hashicorp/google", version = ">= 6.0" }
    talos  = { source = "siderolabs/talos", version = "~> 0.10.0" }
  }
}

locals {
  control_planes = [for index in range(var.control_planes) : "${var.name}-control-${index}"]
  nodes = merge(
    { for name in local.control_planes : name => "controlplane" },
    { for index in range(var.workers) : "${var.name}-worker-${index}" => "worker" },
  )
  private_ips = { for name, node in google_compute_instance.node : name => node.network_interface[0].network_ip }
  public_ips  = { for name, address in google_compute_address.node : name => address.address }
  first       = local.control_planes[0]
}

resource "talos_machine_secrets" "cluster" {
  talos_version = var.talos_version
}

data "talos_machine_configuration" "role" {
  for_each           = toset(["controlplane", "worker"])
  cluster_name       = var.name
  cluster_endpoint   = "https://${google_compute_address.api.address}:6443"
  machine_type       = each.key
  machine_secrets    = talos_machine_secrets.cluster.machine_secrets
  talos_version      = var.talos_version
  kubernetes_version = var.kubernetes_version
}

resource "talos_machine_configuration_apply" "node" {
  for_each                    = local.nodes
  node                        = local.private_ips[each.key]
  endpoint                    = local.public_ips[each.key]
  client_configuration        = talos_machine_secrets.cluster.client_configuration
  machine_configuration_input = data.talos_machine_configuration.role[each.value].machine_configuration
  config_patches = [
    yamlencode({ machine = { certSANs = [local.public_ips[each.key]], network = { hostname = each.key } } }),
  ]
  depends_on = [google_compute_firewall.apis, google_compute_firewall.internal]

  lifecycle {
    replace_triggered_by = [google_compute_instance.node[each.key].instance_id]
  }
}

resource "talos_machine_bootstrap" "cluster" {
  node                 = local.private_ips[local.first]
  endpoint             = local.public_ips[local.first]
  client_configuration = talos_machine_secrets.cluster.client_configuration
  depends_on           = [talos_machine_configuration_apply.node, google_compute_forwarding_rule.api]
}

resource "talos_cluster_kubeconfig" "admin" {
  node                 = talos_machine_bootstrap.cluster.node
  endpoint             = talos_machine_bootstrap.cluster.endpoint
  client_configuration = talos_machine_secrets.cluster.client_configuration
}

data "talos_client_configuration" "admin" {
  cluster_name         = var.name
  client_configuration = talos_machine_secrets.cluster.client_configuration
  endpoints            = [for name in local.control_planes : local.public_ips[name]]
  nodes                = values(local.private_ips)
}

output "kubeconfig" {
  value     = talos_cluster_kubeconfig.admin.kubeconfig_raw
  sensitive = true
}

output "talosconfig" {
  value     = data.talos_client_configuration.admin.talos_config
  sensitive = true
}
