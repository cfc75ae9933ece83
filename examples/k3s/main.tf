# A k3s cluster on machines that you can reach over SSH. Name them in terraform.tfvars, and then:
#
#   clusterkit doctor            # logs in to each host, and changes nothing
#   clusterkit apply
#   clusterkit k3s kubeconfig    # adds the cluster to ~/.kube/config

variable "servers" {
  description = "The address or ~/.ssh/config alias of each server, by node name. Three survive the loss of one."
  type        = map(string)
}

variable "agents" {
  description = "The same for the nodes that only run pods."
  type        = map(string)
  default     = {}
}

variable "ssh_user" {
  description = "From ~/.ssh/config by default, or else root. Any other user needs sudo."
  type        = string
  default     = null
}

resource "k3s_cluster" "main" {
  # Resolved once. To upgrade, put a version in its place, such as version = "v1.34.3+k3s1".
  channel = "stable"

  # Keys of k3s's config.yaml. A change restarts the nodes one at a time.
  # config = { disable = ["traefik"] }

  # The key is your SSH agent's, or the usual one in ~/.ssh.
  ssh {
    user = var.ssh_user
  }

  dynamic "server" {
    for_each = var.servers

    content {
      name = server.key
      host = server.value
    }
  }

  dynamic "agent" {
    for_each = var.agents

    content {
      name = agent.key
      host = agent.value
    }
  }
}

output "api_endpoint" {
  value = k3s_cluster.main.api_endpoint
}
