#!/usr/bin/env bash
# Installs the real programs that the lab tests need, then runs those tests with only loopback to talk to.
#   scripts/lab.sh [VITEST ARGUMENTS]
#   scripts/lab.sh --install-only
set -euo pipefail
cd "$(dirname "$0")/.."

debian_packages=(curl fish zsh openssh-server openssh-client iproute2 sudo python3-jinja2 python3-yaml zip unzip bzip2 xz-utils)
debian_packages+=(tmux cmark-gfm)
# Ubuntu has no such package, but its images for CI come with the program.
[ -x /usr/bin/chromium ] || debian_packages+=(chromium)
conda_packages=(
  actionlint=1.7.12
  cni-plugins=1.3.0
  etcd=3.4.16
  kubernetes-client=1.34.3
  kubernetes-helm=4.2.0
  kubernetes-server=1.34.3
  opentofu=1.11.5
  seaweedfs=4.18
  talosctl=1.12.6
  terraform=1.15.5
  terraform-provider-archive=2.8.0
  terraform-provider-cloudinit=2.4.0
  terraform-provider-google=7.33.0
  terraform-provider-helm=3.1.2
  terraform-provider-http=3.6.0
  terraform-provider-kubernetes=3.1.0
  terraform-provider-local=2.9.0
  terraform-provider-null=3.3.0
  terraform-provider-random=3.9.0
  terraform-provider-time=0.14.0
  terraform-provider-tls=4.3.0
)
lab=$PWD/.lab

fail() {
  echo "lab: $*" >&2
  exit 1
}

install_debian_packages() {
  command -v dpkg-query >/dev/null || fail "the lab needs Debian or Ubuntu, with ${debian_packages[*]}."
  local package missing=() as_root=()
  for package in "${debian_packages[@]}"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if [ "$(id -u)" -ne 0 ]; then
    command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

install_conda_packages() {
  local package missing=() verb=create
  for package in "${conda_packages[@]}"; do
    compgen -G "$lab/conda-meta/${package/=/-}-*.json" >/dev/null || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  command -v micromamba >/dev/null ||
    fail "micromamba is needed to install ${missing[*]} from conda-forge. Put it on PATH and run this again;" \
      "see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
  [ ! -d "$lab/conda-meta" ] || verb=install
  micromamba "$verb" --yes --quiet --prefix "$lab" --override-channels --channel conda-forge "${conda_packages[@]}"
}

# The packages file their providers under Terraform's registry, and OpenTofu looks under its own.
mirror_providers() {
  mkdir -p "$lab/plugins/registry.opentofu.org"
  local provider
  for provider in "$lab"/plugins/registry.terraform.io/*; do
    cp -alf "$provider" "$lab/plugins/registry.opentofu.org/"
  done
}

install_debian_packages
install_conda_packages
mirror_providers
[ "${1-}" != --install-only ] || exit 0

node scripts/ensure-installed.mjs
exec scripts/isolated.sh node_modules/.bin/vitest run --project lab "$@"
