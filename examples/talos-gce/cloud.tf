# The project comes from GOOGLE_PROJECT.
provider "google" {
  region = var.region
  zone   = var.zone
}

data "google_client_config" "current" {}

resource "google_storage_bucket" "images" {
  name                        = "${data.google_client_config.current.project}-${var.name}-images"
  location                    = var.region
  uniform_bucket_level_access = true
}

resource "google_storage_bucket_object" "image" {
  bucket = google_storage_bucket.images.name
  name   = "talos.raw.tar.gz"
  source = var.image_file
}

# Only a warning, since the file may be deleted once it is uploaded.
check "image_file" {
  assert {
    condition     = fileexists(var.image_file)
    error_message = "There is no file ${var.image_file}. The first apply needs it: download it from https://factory.talos.dev."
  }
}

resource "google_compute_image" "talos" {
  name = var.name

  raw_disk {
    source = "https://storage.googleapis.com/${google_storage_bucket_object.image.bucket}/${google_storage_bucket_object.image.name}"
  }

  guest_os_features {
    type = "VIRTIO_SCSI_MULTIQUEUE"
  }
}

resource "google_compute_network" "cluster" {
  name                    = var.name
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "nodes" {
  name          = var.name
  network       = google_compute_network.cluster.id
  ip_cidr_range = "10.10.0.0/24"
}

resource "google_compute_firewall" "internal" {
  name          = "${var.name}-internal"
  network       = google_compute_network.cluster.id
  source_ranges = [google_compute_subnetwork.nodes.ip_cidr_range]

  allow {
    protocol = "all"
  }
}

# Nodes reach the cluster's public address from their own public addresses.
resource "google_compute_firewall" "apis" {
  name          = "${var.name}-apis"
  network       = google_compute_network.cluster.id
  source_ranges = concat(var.admin_ranges, [for address in google_compute_address.node : "${address.address}/32"])

  allow {
    protocol = "tcp"
    ports    = ["6443", "50000"]
  }
}

resource "google_compute_address" "node" {
  for_each = local.nodes
  name     = each.key
}

resource "google_compute_instance" "node" {
  for_each     = local.nodes
  name         = each.key
  machine_type = "e2-standard-2"

  boot_disk {
    initialize_params {
      image = google_compute_image.talos.self_link
      size  = 20
    }
  }

  network_interface {
    subnetwork = google_compute_subnetwork.nodes.id

    access_config {
      nat_ip = google_compute_address.node[each.key].address
    }
  }
}

resource "google_compute_address" "api" {
  name = "${var.name}-api"
}

# A target pool can check only plain HTTP, which the API server does not speak, so this one has no health check.
resource "google_compute_target_pool" "api" {
  name      = "${var.name}-api"
  instances = [for name in local.control_planes : google_compute_instance.node[name].self_link]
}

resource "google_compute_forwarding_rule" "api" {
  name       = "${var.name}-api"
  ip_address = google_compute_address.api.address
  port_range = "6443"
  target     = google_compute_target_pool.api.id
}
