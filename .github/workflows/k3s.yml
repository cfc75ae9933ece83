# Runs a cluster's life against real k3s, on six virtual machines. This job has never been run: see test/lab/k3s/README.md.
name: Real k3s

on:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  cluster:
    runs-on: ubuntu-24.04
    timeout-minutes: 75
    env:
      K3S_USER: ubuntu
      NODES: s1 s2 s3 a1 a2 a3
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
      - name: Install kubectl, helm and the packages
        run: |
          PATH="$RUNNER_TEMP/bin:$PATH" scripts/lab.sh --install-only
          npm ci

      - name: Set up LXD
        run: |
          sudo snap install lxd
          sudo lxd waitready
          sudo lxd init --auto
          # Docker's rules drop whatever other bridges forward.
          sudo iptables -P FORWARD ACCEPT

      - name: Start the machines
        run: |
          key=$RUNNER_TEMP/id
          ssh-keygen -q -t ed25519 -N '' -f "$key"
          user_data=$(printf '#cloud-config\nssh_authorized_keys: ["%s"]\n' "$(cat "$key.pub")")
          for node in $NODES; do
            memory=1GiB
            [[ $node != s* ]] || memory=3GiB
            sudo lxc launch ubuntu:24.04 "$node" --vm -c limits.cpu=2 -c "limits.memory=$memory" \
              -c "cloud-init.user-data=$user_data" </dev/null
          done
          hosts=
          for node in $NODES; do
            timeout 600 sh -c "until sudo lxc exec $node -- test -e /var/lib/cloud/instance/boot-finished; do sleep 5; done"
            hosts+=$(sudo lxc list "^$node\$" --format csv --columns 4 | cut -d ' ' -f 1),
          done
          printf 'K3S_HOSTS=%s\nK3S_KEY=%s\n' "${hosts%,}" "$key" >>"$GITHUB_ENV"

      - name: Test
        run: npx vitest run --project lab --bail=1 test/lab/k3s/cluster.lab.test.ts

      - name: Show the nodes' logs
        if: failure()
        run: |
          for node in $NODES; do
            echo "::group::$node"
            sudo lxc exec "$node" -- journalctl -u k3s -u k3s-agent -n 200 --no-pager || true
            echo "::endgroup::"
          done
