# Both are required: the Talos disk image for Google Cloud, and the public address that you apply from.
# The image is at https://factory.talos.dev. Take the release that talos_version names in variables.tf.

# image_file   = "gcp-amd64.raw.tar.gz"
# admin_ranges = ["203.0.113.7/32"]
