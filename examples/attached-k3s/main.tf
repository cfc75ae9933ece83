# Attaches a running k3s cluster to a Google Cloud fleet: installs Google's agent, then registers the cluster.
#
#   GOOGLE_PROJECT=my-project clusterkit apply -var=kubeconfig=k3s.yaml -var=admin=you@example.com
#
# The project needs these APIs: gkemulticloud, gkeconnect, connectgateway, cloudresourcemanager, anthos, logging,
# monitoring, opsconfigmonitoring and kubernetesmetadata.
#
# With -emulate the fleet is emulated, but the cluster is real: it gets a release with a ServiceAccount and a ConfigMap.

variable "kubeconfig" {
  description = "A file like k3s's own k3s.yaml: one cluster and one user, with their certificates inline."
  type        = string
}

variable "admin" {
  description = "The Google account that becomes an administrator of the cluster."
  type        = string
}

variable "name" {
  type    = string
  default = "k3s"
}

variable "location" {
  type    = string
  default = "europe-west4"
}

variable "platform_version" {
  description = "Its minor version should be the cluster's. The first that Google lists by default."
  type        = string
  default     = null
}

locals {
  kubeconfig       = yamldecode(file(var.kubeconfig))
  cluster          = one(local.kubeconfig.clusters).cluster
  user             = sensitive(one(local.kubeconfig.users).user)
  platform_version = coalesce(var.platform_version, data.google_container_attached_versions.all.valid_versions[0])
  chart            = "${path.module}/out/chart"
}

provider "helm" {
  kubernetes = { config_path = var.kubeconfig }
}

data "google_project" "fleet" {}

data "google_container_attached_versions" "all" {
  project  = data.google_project.fleet.project_id
  location = var.location
}

data "google_container_attached_install_manifest" "agent" {
  project          = data.google_project.fleet.project_id
  location         = var.location
  cluster_id       = var.name
  platform_version = local.platform_version
}

# Google cannot reach a k3s cluster's token issuer, so it is given the issuer's name and public keys.
data "http" "oidc" {
  for_each = { issuer = ".well-known/openid-configuration", keys = "openid/v1/jwks" }

  url             = "${local.cluster.server}/${each.value}"
  ca_cert_pem     = base64decode(local.cluster.certificate-authority-data)
  client_cert_pem = base64decode(local.user.client-certificate-data)
  client_key_pem  = base64decode(local.user.client-key-data)

  lifecycle {
    postcondition {
      condition     = self.status_code == 200
      error_message = "The cluster answered ${self.status_code} for ${each.value}."
    }
  }
}

resource "local_file" "chart" {
  for_each = {
    "Chart.yaml"           = yamlencode({ apiVersion = "v2", name = "fleet-agent", version = "1.0.0" })
    "templates/agent.yaml" = data.google_container_attached_install_manifest.agent.manifest
  }

  filename = "${local.chart}/${each.key}"
  content  = each.value
}

resource "helm_release" "agent" {
  name       = "fleet-agent"
  chart      = local.chart
  depends_on = [local_file.chart]
}

resource "google_container_attached_cluster" "main" {
  name             = var.name
  location         = var.location
  distribution     = "generic"
  platform_version = local.platform_version
  depends_on       = [helm_release.agent]

  oidc_config {
    issuer_url = jsondecode(data.http.oidc["issuer"].response_body).issuer
    jwks       = base64encode(data.http.oidc["keys"].response_body)
  }

  fleet {
    project = "projects/${data.google_project.fleet.number}"
  }

  authorization {
    admin_users = [var.admin]
  }
}

output "membership" {
  value = google_container_attached_cluster.main.fleet[0].membership
}
