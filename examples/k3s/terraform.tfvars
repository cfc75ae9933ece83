# Your machines. Only servers is required.

# servers  = { server-1 = "192.0.2.10" }
# agents   = { agent-1 = "192.0.2.20" }
# ssh_user = "ubuntu"
