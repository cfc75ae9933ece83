# Who may reach the Kubernetes API. Without your own address here, kubectl gets no answer.

# admin_ranges = ["203.0.113.7/32"]
