variable "image_file" {
  description = "The Talos disk image for Google Cloud, gcp-amd64.raw.tar.gz, of the release in talos_version."
  type        = string
}

variable "admin_ranges" {
  description = "Who may reach the Talos and Kubernetes APIs. Until a node has its configuration, anyone here can give it one."
  type        = list(string)
}

variable "name" {
  type    = string
  default = "talos"
}

variable "region" {
  type    = string
  default = "us-central1"
}

variable "zone" {
  type    = string
  default = "us-central1-a"
}

variable "control_planes" {
  type    = number
  default = 3
}

variable "workers" {
  type    = number
  default = 2
}

variable "talos_version" {
  type    = string
  default = "v1.12.6"
}

variable "kubernetes_version" {
  type    = string
  default = "1.34.3"
}
