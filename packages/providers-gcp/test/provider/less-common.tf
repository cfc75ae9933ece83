# Arguments that the fixtures leave out, with edits that mostly take values away.
variable "edited" { default = false }
provider "google" {
  project        = "demo"
  zone           = "us-central1-a"
  poll_interval  = "50ms"
  default_labels = { env = var.edited ? "b" : "a" }
}
data "google_container_engine_versions" "v" {}
resource "google_container_cluster" "inline" {
  name                        = "inline"
  deletion_protection         = false
  min_master_version          = var.edited ? data.google_container_engine_versions.v.valid_master_versions[0] : reverse(data.google_container_engine_versions.v.valid_master_versions)[0]
  node_locations              = var.edited ? ["us-central1-b", "us-central1-c"] : ["us-central1-b"]
  enable_legacy_abac          = var.edited
  enable_intranode_visibility = var.edited
  master_auth {
    client_certificate_config { issue_client_certificate = false }
  }
  network_policy {
    enabled  = var.edited
    provider = var.edited ? "CALICO" : null
  }
  addons_config {
    network_policy_config { disabled = false }
  }
  logging_config { enable_components = var.edited ? ["SYSTEM_COMPONENTS", "WORKLOADS"] : ["SYSTEM_COMPONENTS"] }
  monitoring_config {
    enable_components = ["SYSTEM_COMPONENTS"]
    managed_prometheus { enabled = var.edited }
  }
  vertical_pod_autoscaling { enabled = var.edited }
  gateway_api_config { channel = var.edited ? "CHANNEL_STANDARD" : "CHANNEL_DISABLED" }
  cost_management_config { enabled = var.edited }
  ip_allocation_policy { cluster_ipv4_cidr_block = "/16" }
  maintenance_policy {
    recurring_window {
      start_time = "2030-01-01T00:00:00Z"
      end_time   = "2030-01-01T08:00:00Z"
      recurrence = var.edited ? "FREQ=DAILY" : "FREQ=WEEKLY;BYDAY=SA,SU"
    }
  }
  node_pool {
    name       = "a"
    node_count = var.edited ? 2 : 1
    upgrade_settings { max_surge = var.edited ? 2 : 1 }
    node_config {
      image_type      = var.edited ? "ubuntu_containerd" : "cos_containerd"
      metadata        = { disable-legacy-endpoints = "true" }
      resource_labels = var.edited ? {} : { a = "b" }
      shielded_instance_config { enable_secure_boot = true }
    }
  }
}
resource "google_container_cluster" "routes" {
  name                     = "routes"
  deletion_protection      = false
  initial_node_count       = 1
  networking_mode          = "ROUTES"
  remove_default_node_pool = var.edited
  release_channel { channel = "UNSPECIFIED" }
}
resource "google_container_node_pool" "p" {
  name_prefix = "p-"
  cluster     = google_container_cluster.routes.id
  dynamic "autoscaling" {
    for_each = var.edited ? [] : [1]
    content { total_max_node_count = 3 }
  }
}
resource "google_compute_instance" "i" {
  name                      = "i"
  machine_type              = "e2-small"
  description               = var.edited ? "x" : null
  can_ip_forward            = var.edited
  desired_status            = var.edited ? "RUNNING" : "TERMINATED"
  allow_stopping_for_update = true
  deletion_protection       = !var.edited
  tags                      = var.edited ? null : ["a"]
  metadata                  = var.edited ? null : { a = "b" }
  boot_disk {
    auto_delete = var.edited
    initialize_params {
      image  = "debian-12"
      size   = var.edited ? 30 : 20
      labels = var.edited ? { a = "b" } : {}
    }
  }
  scratch_disk { interface = "NVME" }
  scheduling { automatic_restart = var.edited }
  shielded_instance_config { enable_secure_boot = var.edited }
  dynamic "service_account" {
    for_each = var.edited ? [] : [1]
    content { scopes = ["cloud-platform"] }
  }
  network_interface {
    network = "default"
    dynamic "access_config" {
      for_each = var.edited ? [] : [1]
      content {}
    }
  }
}
resource "google_compute_network" "n" {
  name                            = "n"
  delete_default_routes_on_create = true
}
resource "google_compute_firewall" "f" {
  name          = "f"
  network       = "default"
  disabled      = var.edited ? null : true
  source_tags   = var.edited ? null : ["a"]
  source_ranges = var.edited ? ["0.0.0.0/0"] : null
  deny { protocol = "TCP" }
  dynamic "log_config" {
    for_each = var.edited ? [] : [1]
    content { metadata = "INCLUDE_ALL_METADATA" }
  }
}
resource "google_storage_bucket" "b" {
  name                     = "demo-b"
  location                 = "EU"
  requester_pays           = var.edited
  public_access_prevention = var.edited ? "enforced" : "inherited"
  soft_delete_policy { retention_duration_seconds = var.edited ? 0 : 700000 }
  dynamic "cors" {
    for_each = var.edited ? [] : [1]
    content { origin = ["*"] }
  }
  dynamic "lifecycle_rule" {
    for_each = var.edited ? [] : [1]
    content {
      action { type = "Delete" }
      condition { with_state = "ARCHIVED" }
    }
  }
}
resource "google_service_account" "s" {
  account_id  = "account"
  disabled    = !var.edited
  description = var.edited ? null : "x"
}
resource "google_compute_instance_template" "t" {
  machine_type = "e2-small"
  disk { source_image = "debian-cloud/debian-12" }
  disk { disk_size_gb = 10 }
  network_interface { network = "default" }
  lifecycle { create_before_destroy = true }
}
resource "google_compute_instance_group_manager" "g" {
  name               = "g"
  base_instance_name = "g"
  wait_for_instances = true
  target_size        = 1
  version { instance_template = google_compute_instance_template.t.id }
  update_policy {
    type              = "PROACTIVE"
    minimal_action    = "REPLACE"
    max_surge_percent = var.edited ? null : 20
    max_surge_fixed   = var.edited ? 2 : null
  }
}
