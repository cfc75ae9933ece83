# What the nodes of a k3s cluster need before their first start: a certificate authority, a join token and a
# configuration file each. Everything is made on this machine, in ./out, and no network is used.

variable "nodes" {
  description = "The role of each node, by name, and its host number in the network."
  type        = map(object({ role = string, host = number }))
  default = {
    server-1 = { role = "server", host = 10 }
    agent-1  = { role = "agent", host = 21 }
    agent-2  = { role = "agent", host = 22 }
  }

  validation {
    condition     = length([for node in var.nodes : node if node.role == "server"]) == 1
    error_message = "Exactly one node must have the role \"server\"."
  }
}

variable "network" {
  type    = string
  default = "10.0.0.0/24"
}

locals {
  addresses  = { for name, node in var.nodes : name => cidrhost(var.network, node.host) }
  server_url = "https://${one([for name, node in var.nodes : local.addresses[name] if node.role == "server"])}:6443"
}

resource "tls_private_key" "ca" {
  algorithm   = "ECDSA"
  ecdsa_curve = "P256"
}

resource "tls_self_signed_cert" "ca" {
  private_key_pem       = tls_private_key.ca.private_key_pem
  is_ca_certificate     = true
  validity_period_hours = 10 * 365 * 24
  allowed_uses          = ["cert_signing", "digital_signature"]

  subject {
    common_name = "example-cluster-ca"
  }
}

resource "random_password" "join_token" {
  length  = 48
  special = false
}

resource "local_file" "ca_certificate" {
  filename        = "${path.module}/out/server-ca.crt"
  content         = tls_self_signed_cert.ca.cert_pem
  file_permission = "0644"
}

resource "local_sensitive_file" "node_config" {
  for_each = var.nodes

  filename        = "${path.module}/out/${each.key}/config.yaml"
  file_permission = "0600"
  content = yamlencode(merge(
    { node-name = each.key, node-ip = local.addresses[each.key], token = random_password.join_token.result },
    each.value.role == "agent" ? { server = local.server_url } : {},
  ))
}

output "server_url" {
  value = local.server_url
}

output "node_configs" {
  value = { for name, file in local_sensitive_file.node_config : name => file.filename }
}

output "join_token" {
  value     = random_password.join_token.result
  sensitive = true
}
