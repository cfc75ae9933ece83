# Both are required: the cluster's kubeconfig, and the Google account that becomes its administrator.

# kubeconfig = "k3s.yaml"
# admin      = "you@example.com"
