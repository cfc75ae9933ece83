# Machines on Compute Engine, and k3s on them over SSH, in one apply.
#
#   GOOGLE_PROJECT=my-project clusterkit apply -var='admin_ranges=["203.0.113.7/32"]'
#   clusterkit k3s kubeconfig
#
# The emulator has no machine to log in to. There you can plan all of this, and apply all but k3s itself:
#
#   clusterkit apply -emulate -exclude=k3s_cluster.main -var='admin_ranges=["203.0.113.7/32"]'

variable "admin_ranges" {
  description = "Who may reach SSH and the Kubernetes API. It must hold the address that you apply from."
  type        = set(string)
}

variable "name" {
  type    = string
  default = "k3s"
}

variable "zone" {
  type    = string
  default = "europe-west4-a"
}

variable "k3s_version" {
  type    = string
  default = "v1.34.3+k3s1"
}

variable "servers" {
  type    = number
  default = 1

  validation {
    condition     = var.servers % 2 == 1
    error_message = "etcd needs an odd number of servers."
  }
}

variable "agents" {
  type    = number
  default = 2
}

provider "google" {
  zone = var.zone
}

locals {
  servers = toset([for number in range(1, var.servers + 1) : "${var.name}-server-${number}"])
  agents  = toset([for index in range(var.agents) : "${var.name}-agent-${index + 1}"])
  user    = "clusterkit"
}

resource "google_compute_network" "main" {
  name                    = var.name
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "nodes" {
  name          = "${var.name}-nodes"
  network       = google_compute_network.main.id
  ip_cidr_range = "10.0.0.0/24"
}

resource "google_compute_firewall" "nodes" {
  name          = "${var.name}-nodes"
  network       = google_compute_network.main.id
  source_ranges = [google_compute_subnetwork.nodes.ip_cidr_range]

  allow {
    protocol = "all"
  }
}

resource "google_compute_firewall" "admin" {
  name          = "${var.name}-admin"
  network       = google_compute_network.main.id
  source_ranges = var.admin_ranges

  allow {
    protocol = "tcp"
    ports    = ["22", "6443"]
  }
}

resource "tls_private_key" "ssh" {
  algorithm = "ED25519"
}

# Reserved, so that a machine keeps its address when it is stopped.
resource "google_compute_address" "node" {
  for_each = setunion(local.servers, local.agents)

  name = each.key
}

resource "google_compute_instance" "node" {
  for_each = setunion(local.servers, local.agents)

  name         = each.key
  machine_type = "e2-medium"

  metadata = {
    enable-oslogin = "FALSE"
    ssh-keys       = "${local.user}:${trimspace(tls_private_key.ssh.public_key_openssh)}"
  }

  boot_disk {
    initialize_params {
      image = "debian-cloud/debian-12"
      size  = 30
    }
  }

  network_interface {
    subnetwork = google_compute_subnetwork.nodes.id

    access_config {
      nat_ip = google_compute_address.node[each.key].address
    }
  }
}

resource "k3s_cluster" "main" {
  name       = var.name
  version    = var.k3s_version
  depends_on = [google_compute_firewall.nodes, google_compute_firewall.admin]

  ssh {
    user        = local.user
    private_key = tls_private_key.ssh.private_key_openssh
  }

  dynamic "server" {
    for_each = local.servers

    content {
      name = server.key
      host = google_compute_address.node[server.key].address
      ips  = [google_compute_instance.node[server.key].network_interface[0].network_ip]
    }
  }

  dynamic "agent" {
    for_each = local.agents

    content {
      name = agent.key
      host = google_compute_address.node[agent.key].address
      ips  = [google_compute_instance.node[agent.key].network_interface[0].network_ip]
    }
  }
}

output "addresses" {
  value = { for name, address in google_compute_address.node : name => address.address }
}
