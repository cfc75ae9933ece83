# A regional GKE cluster with private nodes, Workload Identity and one autoscaled pool, in a network of its own.
#
#   clusterkit apply -emulate                 # no account, no bill
#   GOOGLE_PROJECT=my-project clusterkit apply

variable "name" {
  type    = string
  default = "demo"
}

variable "region" {
  type    = string
  default = "europe-west4"
}

variable "admin_ranges" {
  description = "Who may reach the Kubernetes API, such as [\"203.0.113.7/32\"]. Nobody outside the network by default."
  type        = set(string)
  default     = []
}

provider "google" {
  region = var.region
}

data "google_project" "this" {}

resource "google_project_service" "apis" {
  for_each = toset(["compute", "container", "iam"])

  service            = "${each.key}.googleapis.com"
  disable_on_destroy = false
}

resource "google_compute_network" "main" {
  name                    = var.name
  auto_create_subnetworks = false
  depends_on              = [google_project_service.apis]
}

resource "google_compute_subnetwork" "nodes" {
  name                     = "${var.name}-nodes"
  network                  = google_compute_network.main.id
  ip_cidr_range            = "10.0.0.0/20"
  private_ip_google_access = true

  secondary_ip_range {
    range_name    = "pods"
    ip_cidr_range = "10.32.0.0/14"
  }

  secondary_ip_range {
    range_name    = "services"
    ip_cidr_range = "10.36.0.0/20"
  }
}

# Private nodes have no address of their own to pull images from.
resource "google_compute_router" "main" {
  name    = var.name
  network = google_compute_network.main.id
}

resource "google_compute_router_nat" "main" {
  name                               = var.name
  router                             = google_compute_router.main.name
  nat_ip_allocate_option             = "AUTO_ONLY"
  source_subnetwork_ip_ranges_to_nat = "ALL_SUBNETWORKS_ALL_IP_RANGES"
}

resource "google_service_account" "nodes" {
  account_id   = "${var.name}-nodes"
  display_name = "Nodes of the cluster ${var.name}"
  depends_on   = [google_project_service.apis]
}

resource "google_project_iam_member" "nodes" {
  project = data.google_project.this.project_id
  role    = "roles/container.defaultNodeServiceAccount"
  member  = "serviceAccount:${google_service_account.nodes.email}"
}

resource "google_container_cluster" "main" {
  name       = var.name
  location   = var.region
  network    = google_compute_network.main.id
  subnetwork = google_compute_subnetwork.nodes.id

  # GKE cannot start without a pool. The one below can be changed without replacing the cluster.
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false

  release_channel {
    channel = "REGULAR"
  }

  ip_allocation_policy {
    cluster_secondary_range_name  = "pods"
    services_secondary_range_name = "services"
  }

  private_cluster_config {
    enable_private_nodes = true
  }

  master_authorized_networks_config {
    dynamic "cidr_blocks" {
      for_each = var.admin_ranges

      content {
        cidr_block = cidr_blocks.value
      }
    }
  }

  workload_identity_config {
    workload_pool = "${data.google_project.this.project_id}.svc.id.goog"
  }
}

resource "google_container_node_pool" "general" {
  name               = "general"
  cluster            = google_container_cluster.main.id
  initial_node_count = 1
  depends_on         = [google_project_iam_member.nodes, google_compute_router_nat.main]

  autoscaling {
    min_node_count = 1
    max_node_count = 3
  }

  node_config {
    machine_type    = "e2-standard-2"
    service_account = google_service_account.nodes.email
    oauth_scopes    = ["https://www.googleapis.com/auth/cloud-platform"]
  }
}

output "cluster" {
  value = google_container_cluster.main.id
}

output "endpoint" {
  value = google_container_cluster.main.endpoint
}

output "version" {
  value = google_container_cluster.main.master_version
}
