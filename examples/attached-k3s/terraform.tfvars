# Both are required: the cluster's kubeconfig, and the Google account that becomes its administrator.

# kubeconfig = "k3s.yaml"
# admin      = "you@example.com"

# For a real fleet, one with the cluster's minor version, from: gcloud container attached get-server-config --location REGION

# platform_version = "1.34.0-gke.1"
